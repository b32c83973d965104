"""A trained model on disk: `model.json` beside two weight files and their conversions."""

import dataclasses
import functools
import hashlib
import json
from pathlib import Path

import opg
from opg.charting.calibration import Calibration
from opg.config import Config
from opg.errors import OpgError
from opg.files import read_versioned, write_json, write_whole
from opg.runtimes.litert import CONVERTED_DIR

BUNDLED_DIR = Path(__file__).parents[1] / "weights"
DESCRIPTION_FILE = "model.json"
FORMAT_VERSION = 3  # Version 2 has fewer settings, and only the decoders `coherence` and `nms`.

_MODEL_FILES = ("*.safetensors", f"{CONVERTED_DIR}/*.tflite", "seen_images.json")


@dataclasses.dataclass(frozen=True)
class ModelDescription:
    """The content of `model.json`."""

    name: str
    weights_digest: str
    steps: dict[str, int]  # made in each stage
    config: Config
    calibration: Calibration

    @functools.cached_property
    def id(self) -> str:
        """Changes with anything that could change a chart."""
        parts = self.weights_digest, self.calibration.record(), self.config.charting
        return hashlib.sha256(json.dumps(parts, default=vars).encode()).hexdigest()[:12]


def find_model(model: str | Path | None) -> Path:
    """The folder that a `--model` or `--init_from` names."""
    return BUNDLED_DIR if model in (None, "bundled") else Path(str(model))


def copy_model(folder: Path, target_dir: Path) -> None:
    """Copies all that `--model` needs, and none of a run's checkpoints."""
    for path in (path for pattern in _MODEL_FILES for path in folder.glob(pattern)):
        write_whole(target_dir / path.relative_to(folder), path.read_bytes())
    write_description(target_dir, read_description(folder))


def write_description(folder: Path, description: ModelDescription) -> None:
    record = {
        "opg_version": opg.__version__,
        "name": description.name,
        "weights_digest": description.weights_digest,
        "steps": description.steps,
        "config": description.config.flat(),
        "calibration": description.calibration.record(),
    }
    write_json(folder / DESCRIPTION_FILE, {"format_version": FORMAT_VERSION, **record})


def read_description(folder: Path) -> ModelDescription:
    path = folder / DESCRIPTION_FILE
    if not path.is_file():
        raise OpgError(f"{folder}: not a finished run or an export (it has no {DESCRIPTION_FILE})")
    record = read_versioned(path, FORMAT_VERSION)
    try:
        config = Config().override(record["config"])
        calibration = Calibration.from_record(record["calibration"], config)
        return ModelDescription(
            record["name"], record["weights_digest"], record["steps"], config, calibration
        )
    except (KeyError, TypeError, OpgError) as error:
        raise OpgError(f"{path}: damaged: {error!r}") from error
