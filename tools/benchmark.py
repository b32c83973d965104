"""Times each part of opg, and prints a line of JSON for it. Run it on a quiet machine.

python tools/benchmark.py [--part=command --part=api ...] [--studies=100,10000] [--peer="COMMAND"]

The parts `summarize`, `review` and `scoring` run no network, and are timed at each of `--studies`.
The parts `api`, `training` and `augment` need the extra `train`, and `cores` Linux or Windows.

`--peer` is a command that prints the seconds of a peer's networks as JSON: `yolov8m_seg` and
`deeplab_trunk`. It runs within the part `command`, whose times are set against it.
"""

import collections
import contextlib
import cProfile
import functools
import itertools
import json
import pstats
import re
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Callable, Iterator
from pathlib import Path

import benchmark_inputs as inputs
import numpy as np
import psutil
from absl import app, flags

import opg
from opg import experiment
from opg.batch.chart_folder import ChartFolder
from opg.config import Localization
from opg.data.dataset import read_dataset
from opg.files import write_json
from opg.reading.radiograph import read_radiograph
from opg.reporting import study_files

_BATCH = 101
_PLAIN = "--formats=csv,json"
# Each stage, by the functions that make it up.
_STAGES = {
    "reading": ["read_radiograph"],
    "input_check": ["objection"],
    "unet": ["segment"],
    "detector_candidates": ["propose"],
    "masks_and_numbering": ["_merged", "_merge_and_number"],
    "decoding_and_findings": [
        *("decode", "measure", "assign_dental_work", "score"),
        *("find_pontics", "functional_map"),
    ],
    "overlay": ["crop_to_jaws", "draw_overlay", "encode_overlay"],
    "report": ["draw_scene", "render_report", "encode_jaws"],
}

Figures = dict[str, float]


def _seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def _start(*arguments: object) -> psutil.Popen:
    return psutil.Popen([sys.executable, "-m", "opg", *map(str, arguments)], stderr=subprocess.PIPE)


def _opg(*arguments: object) -> tuple[float, float]:
    """A command's seconds, and the most GB that it and its readers held together."""
    start, peak = time.perf_counter(), 0
    process = _start(*arguments)
    while True:
        try:
            stderr = process.communicate(timeout=0.1)[1]
            break
        except subprocess.TimeoutExpired:
            with contextlib.suppress(psutil.NoSuchProcess):
                peak = max(peak, sum(p.memory_info().rss for p in (process, *process.children())))
    if process.returncode:
        sys.exit(stderr.decode())
    return time.perf_counter() - start, peak / 1e9


def _predict(scratch: Path, source: Path, *more: str) -> tuple[float, float]:
    return _opg("predict", source, "--output_dir", tempfile.mkdtemp(dir=scratch), *more)


def _command(scratch: Path) -> Figures:
    """File to chart through `opg predict`, on radiographs of 2000 x 1000."""
    one, many = inputs.radiographs(scratch, 1), inputs.radiographs(scratch, _BATCH)
    figures = {}
    for name, formats in ("plain", [_PLAIN]), ("with_pictures", []):
        first = statistics.median(_predict(scratch, one, *formats)[0] for _ in range(5))
        batch, figures[f"{name}_peak_gb"] = _predict(scratch, many, *formats)
        figures[f"{name}_one_radiograph_s"] = first
        figures[f"{name}_each_further_s"] = (batch - first) / (_BATCH - 1)
    if _PEER.value:
        peer = json.loads(subprocess.check_output(shlex.split(_PEER.value)))
        yolo, deeplab = peer["yolov8m_seg"], peer["deeplab_trunk"]
        figures |= {
            "peer_yolo_s": yolo,
            "peer_both_s": yolo + deeplab,
            "each_further_speedup": yolo / figures["plain_each_further_s"],
            "one_radiograph_speedup": (yolo + deeplab) / figures["plain_one_radiograph_s"],
        }
    return figures


def _cores(scratch: Path) -> Figures:
    """`opg predict` from start to exit, when it may use one core, two, four and so on."""
    process, figures = psutil.Process(), {}
    every, folder = process.cpu_affinity(), inputs.radiographs(scratch, _BATCH)
    for count in (2**power for power in range(len(every).bit_length())):
        process.cpu_affinity(every[:count])
        figures[f"{count}_cores_s"] = _predict(scratch, folder, _PLAIN)[0]
    process.cpu_affinity(every)
    return figures


def _archive(scratch: Path) -> Figures:
    """`opg predict` on 1,000 studies."""
    seconds, peak = _predict(scratch, inputs.radiographs(scratch, 1000), _PLAIN)
    return {"s": seconds, "peak_gb": peak}


def _large(scratch: Path) -> Figures:
    """`opg predict` on ten radiographs of 8000 x 4000."""
    seconds, peak = _predict(scratch, inputs.radiographs(scratch, 10, 8000), _PLAIN)
    return {"s": seconds, "peak_gb": peak}


def _api(scratch: Path) -> Figures:
    """`Model.chart` on one file at a time, once the networks are loaded."""
    figures = {}
    for runtime, widths in ("litert", (512, 2000, 8000)), ("tensorflow", (2000,)):
        model = opg.Model(runtime=runtime)
        for width in widths:
            paths = sorted(inputs.radiographs(scratch, 10, width).iterdir())
            times = [_seconds(model.chart, path) for path in paths]
            figures[f"{runtime}_{width}_wide_s"] = statistics.median(times[1:])
    return figures


def _stages(scratch: Path) -> Figures:
    """Each stage on one thread, under the profiler."""
    model, paths = opg.Model(threads=1), sorted(inputs.radiographs(scratch, 10).iterdir())

    def render(path: Path) -> None:
        radiograph = read_radiograph(path)
        charted = study_files.ChartedStudy(path.stem, radiograph, model.chart(radiograph))
        for renderer in study_files.RENDERERS.values():
            renderer(charted)

    render(paths[0])
    with cProfile.Profile() as profile:
        for path in paths:
            render(path)
    spent: dict[str, float] = collections.defaultdict(float)
    for (file, _, name), (*_, total, _) in vars(pstats.Stats(profile))["stats"].items():
        if Path(file).is_relative_to(Path(opg.__file__).parent):
            spent[name] = max(spent[name], total / len(paths))  # It may call one of its own name.
    if never_run := [name for names in _STAGES.values() for name in names if name not in spent]:
        sys.exit(f"_STAGES names functions that did not run: {', '.join(never_run)}")
    return {f"{stage}_s": sum(spent[name] for name in names) for stage, names in _STAGES.items()}


def _datasets(scratch: Path) -> Figures:
    """`opg import` and `opg evaluate`, from start to exit, on the ten samples."""
    labels = "--format=coco", "--annotations", inputs.SAMPLES / "teeth.json", "--split=test"
    data = "--data_dir", scratch / "imported"
    return {
        "import_s": _opg("import", *labels, "--images", inputs.SAMPLES / "images", *data)[0],
        "evaluate_s": _opg("evaluate", *data, "--output_dir", scratch / "results")[0],
    }


@functools.cache
def _reviewed_charts(scratch: Path, count: int) -> Path:
    """A chart folder of `count` studies, a tenth of which two readers have reviewed."""
    charts = scratch / f"charts_{count}"
    _opg("predict", inputs.radiographs(scratch, min(count, 10)), "--output_dir", charts)
    inputs.grow_charts(charts, count)
    inputs.add_reviews(charts, max(2, count // 10))
    return charts


def _at_each_size(part: Callable[[Path, int], Figures]) -> Callable[[Path], Figures]:
    @functools.wraps(part)
    def run(scratch: Path) -> Figures:
        sizes = map(int, _STUDIES.value)
        return {f"{n}_{name}": value for n in sizes for name, value in part(scratch, n).items()}

    return run


@_at_each_size
def _summarize(scratch: Path, count: int) -> Figures:
    """`opg summarize` with patients and groups, from start to exit."""
    charts, table = _reviewed_charts(scratch, count), scratch / "patients.csv"
    inputs.write_patients(charts, table)
    grouped = "--patients", table, "--by=sex,age"
    seconds, peak = _opg("summarize", charts, "--output_dir", scratch / "summary", *grouped)
    return {"s": seconds, "peak_gb": peak}


@_at_each_size
def _review(scratch: Path, count: int) -> Figures:
    """`opg review`: its start, and the server's answer with the list, a study, and to one save."""
    charts = _reviewed_charts(scratch, count)
    review = inputs.finished_review(ChartFolder(charts), "0")
    start, process = time.perf_counter(), _start("review", charts, "--reader=third", "--nobrowser")
    try:
        line = process.stderr.readline().decode()
        address = re.search(r"(http://\S+/)\?(\S+)", line) or sys.exit(line)
        figures = {"start_s": time.perf_counter() - start}
        for name, route, body in (
            ("list", "", None),
            ("study", "study", None),
            ("save", "review", {"review": review}),
        ):
            figures[f"{name}_s"] = _seconds(_ask, f"{address[1]}{route}?{address[2]}&study=0", body)
        return figures | {"gb": process.memory_info().rss / 1e9}
    finally:
        process.kill()
        process.communicate()


def _ask(address: str, body: object) -> None:
    data = None if body is None else json.dumps(body).encode()
    request = urllib.request.Request(address, data, {"Content-Type": "application/json"})
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as answer:
        answer.read()


@_at_each_size
def _scoring(scratch: Path, count: int) -> Figures:
    """`opg evaluate --predictions`, and `opg compare` on two copies of its results."""
    folder, figures = scratch / f"scoring_{count}", {}
    data_dir, file, results = folder / "data", folder / "found.json", [folder / "a", folder / "b"]
    inputs.write_dataset(data_dir, count)
    write_json(file, list(inputs.predictions(data_dir)), indent=None)
    figures["evaluate_s"], figures["evaluate_peak_gb"] = _opg(
        "evaluate", "--data_dir", data_dir, "--predictions", file, "--output_dir", results[0]
    )
    shutil.copytree(results[0], results[1])
    figures["compare_s"], figures["compare_peak_gb"] = _opg(
        "compare", *results, "--output_dir", folder / "comparison"
    )
    return figures


def _training(scratch: Path) -> Figures:
    """A step of each stage of `compact`, from the times in a short run's summaries."""
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    folders = "--data_dir", inputs.SAMPLES, "--model_dir", scratch / "run"
    uncompressed = "--segmentation.kept_work=1", "--localization.kept_work=1"
    _opg("train", "--experiment=compact", "--noimagenet", "--max_steps=60", *uncompressed, *folders)
    figures = {}
    for stage in "segmentation", "localization":
        _, first, *_, last = (
            EventAccumulator(str(scratch / "run" / stage)).Reload().Tensors("total_loss")
        )
        figures[f"{stage}_step_s"] = (last.wall_time - first.wall_time) / (last.step - first.step)
    return figures


def _augment(scratch: Path) -> Figures:
    """The detector's examples a second, by experiment and by worker processes."""
    from opg.training import examples
    from opg.training.distribution import parallel

    studies, rates = read_dataset(inputs.SAMPLES)[0], {}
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
    for part in (
        *(_command, _cores, _archive, _large, _stages, _api, _datasets),
        *(_summarize, _review, _scoring, _training, _augment),
    )
}
_PARTS = flags.DEFINE_multi_enum("part", list(_EVERY_PART), list(_EVERY_PART), "What to time.")
_STUDIES = flags.DEFINE_list("studies", "100,10000", "The sizes of the parts without a network.")
_PEER = flags.DEFINE_string("peer", None, "A command that times the peer's networks.")


def main(_: list[str]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        for name in _PARTS.value:
            figures = _EVERY_PART[name](Path(scratch))
            print(json.dumps({name: {k: round(v, 3) for k, v in figures.items()}}), flush=True)


if __name__ == "__main__":
    app.run(main)
