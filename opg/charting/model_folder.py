"""A trained model on disk: `model.json` beside two weight files and their conversions."""

import dataclasses
import functools
import hashlib
import json
from pathlib import Path

from opg.config import Config
from opg.errors import OpgError
from opg.files import read_versioned, write_json, write_whole

BUNDLED_DIR = Path(__file__).parents[1] / "weights"
DESCRIPTION_FILE = "model.json"
CONVERTED_DIR = "litert"
FORMAT_VERSION = 2  # Version 1 has no converted networks, and none of the later settings.


@dataclasses.dataclass(frozen=True)
class OperatingPoint:
    """What was chosen on `val` for one decoder."""

    # A tooth's probability must exceed this: the cost of an assignment, or NMS's score threshold.
    # With anatomy it is the probability of being a tooth at all.
    cutoff: float
    nms_iou: float | None
    thresholds: dict[str, float]  # by finding
    # By finding, those of `inference.probabilities`, if the scores are probabilities.
    weights: dict[str, list[float]] = dataclasses.field(default_factory=dict)


@dataclasses.dataclass(frozen=True)
class Calibration:
    """All that charting needs beyond the networks."""

    operating_points: dict[str, OperatingPoint]  # by decoder
    site_places: list[list[float]]  # [32 sites][x, y]: the mean tooth's centre, from 0 to 1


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
        parts = self.weights_digest, dataclasses.asdict(self.calibration), self.config.charting
        return hashlib.sha256(json.dumps(parts, default=vars).encode()).hexdigest()[:12]


def find_model(model: str | Path | None) -> Path:
    """The folder that a `--model` or `--init_from` names."""
    return BUNDLED_DIR if model in (None, "bundled") else Path(str(model))


def copy_model(folder: Path, target_dir: Path) -> None:
    """Copies all that `--model` needs, and none of a run's checkpoints."""
    for path in (*folder.glob("*.safetensors"), *folder.glob(f"{CONVERTED_DIR}/*.tflite")):
        write_whole(target_dir / path.relative_to(folder), path.read_bytes())
    write_description(target_dir, read_description(folder))


def write_description(folder: Path, description: ModelDescription) -> None:
    record = dataclasses.asdict(description) | {"config": description.config.flat()}
    write_json(folder / DESCRIPTION_FILE, {"format_version": FORMAT_VERSION, **record})


def read_description(folder: Path) -> ModelDescription:
    path = folder / DESCRIPTION_FILE
    if not path.is_file():
        raise OpgError(f"{folder}: not a finished run or an export (it has no {DESCRIPTION_FILE})")
    record = read_versioned(path, FORMAT_VERSION)
    try:
        points = record["calibration"]["operating_points"]
        return ModelDescription(
            record["name"],
            record["weights_digest"],
            record["steps"],
            Config().override(record["config"]),
            Calibration(
                {decoder: OperatingPoint(**point) for decoder, point in points.items()},
                record["calibration"]["site_places"],
            ),
        )
    except (KeyError, TypeError, OpgError) as error:
        raise OpgError(f"{path}: damaged: {error!r}") from error
