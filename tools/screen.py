"""Trains the bundled screen on split `train`, or measures it on all other splits.

python tools/screen.py --data_dir DATA --model_dir runs/screen    # trains, and bundles it
python tools/screen.py --data_dir DATA                            # measures
"""

import json
from pathlib import Path

from absl import app, flags

from opg.data.checks import read_verified
from opg.files import write_whole
from opg.inference.screen import SCREEN_FILE, Screen
from opg.screening.measurement import measure_screen
from opg.training.launch import Launch

_DATA_DIR = flags.DEFINE_string("data_dir", None, "A dataset that flags `mixed`.", required=True)
_MODEL_DIR = flags.DEFINE_string("model_dir", None, "Where checkpoints go. Without it, measures.")


def main(_: list[str]) -> None:
    studies = read_verified(Path(_DATA_DIR.value))
    if _MODEL_DIR.value:
        from opg.screening.training import train_screen

        train = [study for study in studies if study.split == "train"]
        write_whole(SCREEN_FILE, train_screen(train, Path(_MODEL_DIR.value), Launch()))
    else:
        unseen = [study for study in studies if study.split != "train"]
        print(json.dumps(measure_screen(Screen(), unseen), indent=2))


if __name__ == "__main__":
    app.run(main)
