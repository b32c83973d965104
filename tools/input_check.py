"""Trains the bundled input check on split `train`, or measures it on all other splits.

python tools/input_check.py --data_dir DATA --model_dir runs/check     # trains, and bundles it
python tools/input_check.py --data_dir DATA                            # measures
"""

import json
from pathlib import Path

from absl import app, flags

from opg.charting.input_check import NETWORK_FILE, InputCheck
from opg.data.checks import read_verified
from opg.files import write_whole
from opg.training.input_check.measurement import measure_input_check
from opg.training.launch import Launch

_DATA_DIR = flags.DEFINE_string("data_dir", None, "A dataset that flags `mixed`.", required=True)
_MODEL_DIR = flags.DEFINE_string("model_dir", None, "Where checkpoints go. Without it, measures.")


def main(_: list[str]) -> None:
    studies = read_verified(Path(_DATA_DIR.value))
    if _MODEL_DIR.value:
        from opg.training.input_check.training import train_input_check

        train = [study for study in studies if study.split == "train"]
        write_whole(NETWORK_FILE, train_input_check(train, Path(_MODEL_DIR.value), Launch()))
    else:
        unseen = [study for study in studies if study.split != "train"]
        print(json.dumps(measure_input_check(InputCheck(), unseen), indent=2))


if __name__ == "__main__":
    app.run(main)
