"""Times each part of opg, and prints a line of JSON for it. Run it on a quiet machine.

python tools/benchmark.py [--part=command --part=api ...] [--peer="COMMAND"]

`--peer` is a command that prints the seconds of a peer's networks as JSON: `yolov8m_seg` and
`deeplab_trunk`. It runs before and after the part `command`, whose times are set against it.
"""

import collections
import contextlib
import cProfile
import functools
import itertools
import json
import pstats
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import psutil
from absl import app, flags
from PIL import Image

import opg
from opg import experiment
from opg.config import Localization
from opg.data.dataset import read_dataset
from opg.reading.radiograph import read_radiograph
from opg.reporting import study_files
from opg.training import examples
from opg.training.distribution import parallel

_SAMPLES = Path(__file__).parents[1] / "samples"
_BATCH = 101
_PLAIN = "--formats=csv,json"
# Each stage, by the functions that make it up.
_STAGES = {
    "reading": ["read_radiograph"],
    "screen": ["objection"],
    "unet": ["segment"],
    "detector_candidates": ["propose"],
    "masks_and_numbering": ["_numbered"],
    "decoding_and_findings": ["decode", "assemble", "site_scores", "functional_map"],
    "overlay": ["crop_to_jaws", "draw_overlay", "encode_overlay"],
    "report": ["render_report"],
}

Figures = dict[str, float]


def _seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def _opg(*arguments: object) -> tuple[float, float]:
    """A command's seconds, and the most GB that it and its readers held together."""
    start, peak = time.perf_counter(), 0
    process = psutil.Popen(
        [sys.executable, "-m", "opg", *map(str, arguments)], stderr=subprocess.PIPE
    )
    while True:
        try:
            stderr = process.communicate(timeout=0.5)[1]
            break
        except subprocess.TimeoutExpired:
            with contextlib.suppress(psutil.NoSuchProcess):
                peak = max(peak, sum(p.memory_info().rss for p in (process, *process.children())))
    if process.returncode:
        sys.exit(stderr.decode())
    return time.perf_counter() - start, peak / 1e9


def _predict(scratch: Path, source: Path, *more: str) -> tuple[float, float]:
    return _opg("predict", source, "--output_dir", tempfile.mkdtemp(dir=scratch), *more)


def _folder(scratch: Path, count: int, width: int = 2000) -> Path:
    """Of `count` JPEG files, which are the samples in turn."""
    folder, samples = scratch / f"{count}x{width}", sorted((_SAMPLES / "images").iterdir())
    folder.mkdir(exist_ok=True)
    for number in range(count):
        path = folder / f"{number}.jpg"
        if number < len(samples):
            Image.open(samples[number]).resize((width, width // 2)).save(path, quality=92)
        else:
            path.write_bytes((folder / f"{number % len(samples)}.jpg").read_bytes())
    return folder


def _peer() -> Figures:
    return json.loads(subprocess.check_output(shlex.split(_PEER.value)))


def _command(scratch: Path) -> Figures:
    """File to chart through `opg predict`, on radiographs of 2000 x 1000."""
    one, many = _folder(scratch, 1), _folder(scratch, _BATCH)
    peers = [_peer()] if _PEER.value else []
    figures = {}
    for name, formats in ("plain", [_PLAIN]), ("with_pictures", []):
        first = statistics.median(_predict(scratch, one, *formats)[0] for _ in range(5))
        batch, figures[f"{name}_peak_gb"] = _predict(scratch, many, *formats)
        figures[f"{name}_one_radiograph_s"] = first
        figures[f"{name}_each_further_s"] = (batch - first) / (_BATCH - 1)
    if peers:
        peers.append(_peer())
        yolo, deeplab = (min(p[name] for p in peers) for name in ("yolov8m_seg", "deeplab_trunk"))
        figures |= {
            "peer_yolo_s": yolo,
            "peer_both_s": yolo + deeplab,
            "each_further_over_yolo": figures["plain_each_further_s"] / yolo,
            "one_radiograph_over_both": figures["plain_one_radiograph_s"] / (yolo + deeplab),
        }
    return figures


def _archive(scratch: Path) -> Figures:
    """`opg predict` on 1,000 studies, and on ten of 8000 x 4000."""
    figures = {}
    for name, folder in ("1000", _folder(scratch, 1000)), ("10_large", _folder(scratch, 10, 8000)):
        figures[f"{name}_s"], figures[f"{name}_peak_gb"] = _predict(scratch, folder, _PLAIN)
    return figures


def _api(scratch: Path) -> Figures:
    """`Model.chart` on one file at a time, once the networks are loaded."""
    figures = {}
    for runtime, widths in ("litert", (512, 2000, 8000)), ("tensorflow", (2000,)):
        model = opg.Model(runtime=runtime)
        for width in widths:
            paths = sorted(_folder(scratch, 10, width).iterdir())
            times = [_seconds(model.chart, path) for path in paths]
            figures[f"{runtime}_{width}_wide_s"] = statistics.median(times[1:])
    return figures


def _stages(scratch: Path) -> Figures:
    """Each stage on one thread, under the profiler."""
    model, paths = opg.Model(threads=1), sorted(_folder(scratch, 10).iterdir())
    model.chart(paths[0])
    with cProfile.Profile() as profile:
        for path in paths:
            radiograph = read_radiograph(path)
            charted = study_files.ChartedStudy(path.stem, radiograph, model.chart(radiograph))
            for render in study_files.RENDERERS.values():
                render(charted)
    spent: dict[str, float] = collections.defaultdict(float)
    for (file, _, name), (*_, total, _) in vars(pstats.Stats(profile))["stats"].items():
        spent[name] += total / len(paths) * Path(file).is_relative_to(Path(opg.__file__).parent)
    return {f"{stage}_s": sum(spent[name] for name in names) for stage, names in _STAGES.items()}


def _datasets(scratch: Path) -> Figures:
    """`opg import` and `opg evaluate`, from start to exit, on the ten samples."""
    labels = "--format=coco", "--annotations", _SAMPLES / "teeth.json", "--split=test"
    data = "--data_dir", scratch / "imported"
    return {
        "import_s": _opg("import", *labels, "--images", _SAMPLES / "images", *data)[0],
        "evaluate_s": _opg("evaluate", *data, "--output_dir", scratch / "results")[0],
    }


def _training(scratch: Path) -> Figures:
    """A step of each stage of `compact`, from the times in a short run's summaries."""
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    folders = "--data_dir", _SAMPLES, "--model_dir", scratch / "run"
    unfactored = "--segmentation.kept_work=1", "--localization.kept_work=1"
    _opg("train", "--experiment=compact", "--noimagenet", "--max_steps=60", *unfactored, *folders)
    figures = {}
    for stage in "segmentation", "localization":
        _, first, *_, last = (
            EventAccumulator(str(scratch / "run" / stage)).Reload().Tensors("total_loss")
        )
        figures[f"{stage}_step_s"] = (last.wall_time - first.wall_time) / (last.step - first.step)
    return figures


def _augment(scratch: Path) -> Figures:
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
                rates[f"{name}_{workers}_workers"] = count / _seconds(_take, stream, count)
    return rates


def _blank_map(settings: Localization, _: np.ndarray) -> np.ndarray:
    """What a map shows does not change the time that it takes to warp."""
    return np.zeros((settings.height, settings.width, 7), np.uint8)


def _take(stream: Iterator[object], count: int) -> None:
    for _ in itertools.islice(stream, count):
        pass


_EVERY_PART = {
    part.__name__[1:]: part
    for part in (_command, _archive, _stages, _api, _datasets, _training, _augment)
}
_PARTS = flags.DEFINE_multi_enum("part", list(_EVERY_PART), list(_EVERY_PART), "What to time.")
_PEER = flags.DEFINE_string("peer", None, "A command that times the peer's networks.")


def main(_: list[str]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        for name in _PARTS.value:
            figures = _EVERY_PART[name](Path(scratch))
            print(json.dumps({name: {k: round(v, 3) for k, v in figures.items()}}), flush=True)


if __name__ == "__main__":
    app.run(main)
