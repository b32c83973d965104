"""Times prediction and augmentation, and prints JSON. Run it on a quiet machine.

python tools/benchmark.py [--parts=predict,augment,archive]
"""

import functools
import itertools
import json
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from absl import app, flags
from PIL import Image

import opg
from opg import experiment
from opg.config import Localization
from opg.data import examples, parallel
from opg.data.dataset import read_dataset

_SAMPLES = Path(__file__).parents[1] / "samples"
_PARTS = flags.DEFINE_list("parts", ["predict", "augment"], "What to time.")


def _seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return round(time.perf_counter() - start, 3)


def _command(source: Path, output_dir: Path) -> None:
    arguments = ["predict", str(source), "--output_dir", str(output_dir)]
    subprocess.run([sys.executable, "-m", "opg", *arguments], check=True, capture_output=True)


def _peak_gb() -> float:
    """The most memory that any command so far has held."""
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    return round(peak / (2**30 if sys.platform == "darwin" else 2**20), 2)


def _archive(scratch: Path) -> dict[str, float]:
    """Peak memory for folders of 100 and of 1,000 studies."""
    samples, peaks = sorted((_SAMPLES / "images").iterdir()), {}
    for count in 100, 1000:
        (folder := scratch / f"archive{count}").mkdir()
        for number in range(count):
            shutil.copyfile(samples[number % len(samples)], folder / f"{number}.jpg")
        _command(folder, scratch / f"charts{count}")
        peaks[f"peak_gb_{count}_studies"] = _peak_gb()
    return peaks


def _predict(scratch: Path) -> dict[str, float]:
    """File to chart, through the command and through the API."""
    for path in sorted((_SAMPLES / "images").iterdir()):
        for width in 2000, 8000:
            (scratch / str(width)).mkdir(exist_ok=True)
            Image.open(path).resize((width, width // 2)).save(scratch / str(width) / path.name)
    usual, large = (sorted((scratch / width).iterdir()) for width in ("2000", "8000"))

    one = _seconds(_command, usual[0], scratch / "one")
    ten = _seconds(_command, scratch / "2000", scratch / "ten")
    peak = _peak_gb()
    model = opg.Model()
    model.chart(usual[0])
    return {
        "command_one_radiograph_s": one,
        "command_each_further_s": round((ten - one) / (len(usual) - 1), 3),
        "command_peak_gb": peak,
        "api_warm_2000_wide_s": statistics.median(_seconds(model.chart, path) for path in usual),
        "api_warm_8000_wide_s": statistics.median(_seconds(model.chart, p) for p in large[:3]),
    }


def _augment(scratch: Path) -> dict[str, float]:
    """The detector's examples a second, by experiment and by worker processes."""
    studies, rates = read_dataset(_SAMPLES)[0], {}
    for name, count in ("compact", 400), ("paper", 60):
        config = experiment.load_experiment(name)
        segment = functools.partial(_blank_map, config.localization)
        source = examples.DenseExamples(studies, config, scratch / name, segment, range(10**6))
        for workers in 1, 2:
            with parallel.example_stream(source, workers) as draw:
                stream = draw(itertools.count())
                _take(stream, count // 2)  # The workers are starting.
                rates[f"{name}_{workers}_workers"] = round(
                    count / _seconds(_take, stream, count), 1
                )
    return rates


def _blank_map(settings: Localization, _: np.ndarray) -> np.ndarray:
    """What a map shows does not change the time that it takes to warp."""
    return np.zeros((settings.height, settings.width, 7), np.uint8)


def _take(stream: Iterator[object], count: int) -> None:
    for _ in itertools.islice(stream, count):
        pass


def main(_: list[str]) -> None:
    parts = {"predict": _predict, "augment": _augment, "archive": _archive}
    with tempfile.TemporaryDirectory() as scratch:
        print(json.dumps({name: parts[name](Path(scratch)) for name in _PARTS.value}, indent=2))


if __name__ == "__main__":
    app.run(main)
