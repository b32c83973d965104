"""An evaluation's numbers in a folder."""

import gzip
import json
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from opg.errors import OpgError
from opg.evaluation import outcomes
from opg.evaluation.metrics import FORMAT_VERSION, HEADER_KEYS, Evaluation
from opg.files import read_versioned, write_json, write_whole

METRICS_FILE = "metrics.json"
_OUTCOMES_FILE = "outcomes.json.gz"
_RESAMPLES_FILE = "resamples.json"  # of version 1


def write_numbers(folder: Path, evaluation: Evaluation) -> None:
    """All that `opg compare` needs. A folder that has `metrics.json` is whole."""
    records = [outcomes.to_record(each) for each in evaluation.outcomes]
    text = json.dumps(records, separators=(",", ":"), allow_nan=False)
    if (folder / METRICS_FILE).exists():
        (folder / METRICS_FILE).unlink()
        (folder / _RESAMPLES_FILE).unlink(missing_ok=True)
    write_whole(folder / _OUTCOMES_FILE, gzip.compress(text.encode(), mtime=0))
    write_json(folder / METRICS_FILE, evaluation.metrics)


def read_numbers(folder: Path) -> Evaluation:
    """The results in a folder of any version."""
    if not (folder / METRICS_FILE).is_file():
        raise OpgError(
            f"{folder}: not a folder that `opg evaluate` wrote (it has no {METRICS_FILE})"
        )
    metrics = read_versioned(folder / METRICS_FILE, FORMAT_VERSION)
    try:
        evaluation = (
            _read_version_1(folder, metrics)
            if metrics["format_version"] == 1
            else Evaluation(metrics, _read_outcomes(folder, metrics["counts"]["studies"]))
        )
        if absent := {*HEADER_KEYS, "standard_error", "counts"} - evaluation.metrics.keys():
            raise KeyError(min(absent))
    except (KeyError, TypeError, ValueError, EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise OpgError(f"{folder}: the results are damaged ({error!r})") from error
    return evaluation


def _read_outcomes(folder: Path, count: int) -> list[outcomes.Outcome]:
    records = json.loads(gzip.decompress((folder / _OUTCOMES_FILE).read_bytes()))
    if len(records) != count:
        raise ValueError(f"{_OUTCOMES_FILE} is of other studies than {METRICS_FILE}")
    return [outcomes.from_record(record) for record in records]


def _read_version_1(folder: Path, metrics: dict[str, Any]) -> Evaluation:
    run = dict.fromkeys(["seed", "steps", "settings", "training_digest"])
    unknown = dict.fromkeys(["opg_version", "fold", "data_digest", "runtime"])
    stored = read_versioned(folder / _RESAMPLES_FILE, 1)["values"]
    resamples = {name: np.array(values, float) for name, values in stored.items()}
    run["name"] = metrics["model"]["name"]
    return Evaluation(unknown | metrics | {"run": run}, [], resamples)
