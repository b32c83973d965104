"""A run's folder: the settings that it was begun with, and the stages that it may share."""

import itertools
import logging
import os
import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from opg.config import Config
from opg.errors import OpgError
from opg.files import new_folder, read_versioned, write_json, write_whole

SETTINGS_FILE = "settings.json"
FORMAT_VERSION = 1
POOL = "pool"

_AFTER_TRAINING = ("start_share", "charting")
# The folders that runs can share, each with the groups of settings that do not affect it.
_UNAFFECTED_BY = {
    "segmentation": ("localization", "weak_supervision", *_AFTER_TRAINING),
    "localization": ("weak_supervision", *_AFTER_TRAINING),
    POOL: ("weak_supervision", *_AFTER_TRAINING),
    "weak_supervision": _AFTER_TRAINING,
}
# These only choose the training studies, and the data's digest tells which were chosen.
_CHOOSE_STUDIES = ("weak_supervision.withheld_studies", "weak_supervision.dense_studies")
_START_FILE = "start.txt"

_log = logging.getLogger(__name__)


def saved_step(stage_dir: Path) -> int:
    """The steps that the last whole checkpoint in `stage_dir` has made."""
    state = stage_dir / "checkpoint"  # TensorFlow replaces it once a checkpoint is whole.
    found = state.exists() and re.match(rb'model_checkpoint_path: ".*-(\d+)"', state.read_bytes())
    return int(found[1]) if found else 0


def begin_from(stage_dir: Path, start: str) -> None:
    """Records the digest of a stage's starting weights. Checkpoints from others are set aside."""
    record = stage_dir / _START_FILE
    if record.exists() and record.read_text() == start:
        return
    if stage_dir.exists():
        names = (stage_dir.with_name(f"{stage_dir.name}.superseded{n}") for n in itertools.count(1))
        kept = stage_dir.rename(next(name for name in names if not name.exists()))
        _log.info("%s: starts again; what it learnt before is kept in %s", stage_dir.name, kept)
    write_whole(record, start)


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


def share_stages(runs: Sequence[Path], model_dir: Path, config: Config, data_digest: str) -> None:
    """Takes each stage that one of `runs` has trained just as ours would, from the furthest."""
    differing = {
        run: {name.partition(".")[0] for name in _differences(run, config, data_digest)}
        for run in runs
    }
    for name, unaffected_by in _UNAFFECTED_BY.items():
        alike = [run / name for run in runs if differing[run].issubset(unaffected_by)]
        sources = [folder for folder in alike if folder.exists()]
        if sources and not (model_dir / name).exists():
            source = max(sources, key=lambda each: (saved_step(each), len([*each.rglob("*")])))
            with new_folder(model_dir / name) as folder:
                shutil.copytree(source, folder, copy_function=_link_or_copy, dirs_exist_ok=True)
            _log.info("%s: taken from %s", name, source.parent)


def _link_or_copy(source: str, target: str) -> None:
    """A hard link takes no space, and is safe since no run changes a file in place."""
    try:
        os.link(source, target)
    except OSError:  # on another disk, or on one without links
        shutil.copy2(source, target)


def _differences(model_dir: Path, config: Config, data_digest: str) -> dict[str, str]:
    """How the run in `model_dir` differs from ours, in words, by the setting's name."""
    record = read_versioned(model_dir / SETTINGS_FILE, FORMAT_VERSION)
    theirs, same_data = Config().override(record["settings"]), record["data"] == data_digest
    differences = {
        name: f"--{name} was {theirs.flat()[name]}, not {value}"
        for name, value in config.changes_from(theirs).items()
        if not (same_data and name in _CHOOSE_STUDIES)
    }
    if not same_data:
        differences["data"] = "its training studies, their labels or its --init_from were others"
    return differences
