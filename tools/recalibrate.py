"""Fits a model's calibration again on `val`, as the end of `opg train` does, and rewrites it.

python tools/recalibrate.py DATA MODEL_DIR

This is for a change to a pipeline that leaves the networks as they are.
"""

import dataclasses
import sys
from pathlib import Path

from opg.charting import model_folder
from opg.charting.model import Model
from opg.data.checks import read_verified
from opg.training.calibration.calibrate import calibrate


def main(data_dir: Path, model_dir: Path) -> None:
    model = Model(model_dir)
    before = model.description
    val = [study for study in read_verified(data_dir) if study.split == "val"]
    decoders = list(before.calibration.operating_points)
    fitted = calibrate(model.networks, before.config, (), val, before.calibration, 1, decoders)
    model_folder.write_description(model_dir, dataclasses.replace(before, calibration=fitted))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
