"""A run's folder: the settings that it was begun with, and the stages that it may share."""

import itertools
import logging
import shutil
from pathlib import Path

from opg.config import Config
from opg.errors import OpgError
from opg.files import read_versioned, write_json

SETTINGS_FILE = "settings.json"
FORMAT_VERSION = 1
STAGES = ("segmentation", "localization", "weak_supervision")

_log = logging.getLogger(__name__)


def set_aside(stage_dir: Path) -> None:
    """Keeps a stage's checkpoints under another name, once those it built on are superseded."""
    if stage_dir.exists():
        names = (stage_dir.with_name(f"{stage_dir.name}.superseded{n}") for n in itertools.count(1))
        stage_dir.rename(next(name for name in names if not name.exists()))
        _log.info("%s: starts again, since the stage before it goes further", stage_dir.name)


def claim(model_dir: Path, config: Config, data_digest: str) -> None:
    """Records a new run's settings, or checks that they are those of the run being resumed."""
    path = model_dir / SETTINGS_FILE
    if path.exists():
        if differences := _differences(model_dir, config, data_digest):
            raise OpgError(
                f"{model_dir} holds a run with other settings, and is left as it is: "
                f"{'; '.join(differences.values())}. Choose another --model_dir"
            )
    elif any(not entry.name.startswith(".") for entry in model_dir.glob("*")):
        raise OpgError(f"{model_dir} is not empty and holds no run. Choose another --model_dir")
    else:
        record = {"format_version": FORMAT_VERSION, "data": data_digest, "settings": config.flat()}
        write_json(path, record)


def share_stages(source_dir: Path, model_dir: Path, config: Config, data_digest: str) -> None:
    """Copies the checkpoints of each first stage that another run trained just as ours would."""
    differing = _differences(source_dir, config, data_digest).keys()
    for place, stage in enumerate(STAGES):
        later = (*STAGES[place + 1 :], "charting")
        if any(name.partition(".")[0] not in later for name in differing):
            return
        if (source_dir / stage).exists() and not (model_dir / stage).exists():
            partial = model_dir / f".{stage}.partial"
            shutil.rmtree(partial, ignore_errors=True)
            shutil.copytree(source_dir / stage, partial)
            partial.rename(model_dir / stage)
            _log.info("%s: taken from %s", stage, source_dir)


def _differences(model_dir: Path, config: Config, data_digest: str) -> dict[str, str]:
    """How the run in `model_dir` differs from ours, in words, by the setting's name."""
    record = read_versioned(model_dir / SETTINGS_FILE, FORMAT_VERSION)
    theirs = Config().override(record["settings"])
    differences = {
        name: f"--{name} was {theirs.flat()[name]}, not {value}"
        for name, value in config.changes_from(theirs).items()
    }
    if record["data"] != data_digest:
        differences["data"] = "its training studies, their labels or its --init_from were others"
    return differences
