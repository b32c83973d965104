"""What several test modules need, other than fixtures."""

import csv
import os
import subprocess
import sys
from pathlib import Path

import numpy as np

from opg.charting.candidates import Candidates

ROOT = Path(__file__).parents[1]
SAMPLES = ROOT / "samples"
SAMPLE = SAMPLES / "images/51.jpg"
# Operations that run side by side may be summed in either order, which changes the last bits.
REPEATABLE = {"TF_NUM_INTEROP_THREADS": "1"}


def start_python(*arguments, env=None):
    return subprocess.Popen(
        [sys.executable, *map(str, arguments)],
        env={k: v for k, v in os.environ.items() if k != "TF_CPP_MIN_LOG_LEVEL"}
        | {"PYTHONIOENCODING": "utf-8"}
        | (env or {}),
        cwd=ROOT,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
    )


def finish(process):
    try:
        stdout, stderr = process.communicate(timeout=600)
    finally:
        process.kill()
    return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)


def run_opg(*arguments, env=None):
    return finish(start_python("-m", "opg", *arguments, env=env))


def rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def box_candidates(boxes, probabilities):
    """Candidates whose masks fill their boxes; `probabilities` is a {class: p} for each."""
    table = np.zeros((len(boxes), 34), np.float32)
    for row, each in zip(table, probabilities, strict=True):
        row[list(each)] = list(each.values())
        row[0] += 1 - row.sum()
    return Candidates(
        table, np.array(boxes, np.float32), np.ones((len(boxes), 28, 28, 1), np.float32)
    )


def rectangle(left, top, right, bottom):
    return np.array([[left, top], [right, top], [right, bottom], [left, bottom]], float)
