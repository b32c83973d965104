"""Trains the bundled input check on split `train`, or measures what is refused and marked.

python tools/input_check.py --data_dir DATA --model_dir runs/check     # trains, and bundles it
python tools/input_check.py --data_dir DATA                            # measures

The measurement `studies` charts all splits but `train`, `copies` makes unfit copies of those, and
`intake` makes screenshots, photos, pages, sheets and cut copies of the first studies of `--split`.
"""

import json
from pathlib import Path

from absl import app, flags

from opg.charting.input_check import NETWORK_FILE
from opg.charting.model import Model
from opg.data.checks import read_verified
from opg.evaluation.robustness.intake import measure_intake
from opg.files import write_whole
from opg.training.input_check.measurement import measure_copies, measure_studies
from opg.training.launch import Launch

_DATA_DIR = flags.DEFINE_string("data_dir", None, "A dataset that flags `mixed`.", required=True)
_MODEL_DIR = flags.DEFINE_string("model_dir", None, "Where checkpoints go. Without it, measures.")
_MEASURE = flags.DEFINE_multi_enum(
    "measure", None, ["studies", "copies", "intake"], "Default: all."
)
_SPLIT = flags.DEFINE_string("split", "test", "The split that `intake` makes copies of.")
_STUDIES = flags.DEFINE_integer("studies", 24, "How many of its studies.", lower_bound=2)
_THREADS = flags.DEFINE_integer("threads", None, "How many the networks may use.")


def main(_: list[str]) -> None:
    studies = read_verified(Path(_DATA_DIR.value))
    if _MODEL_DIR.value:
        from opg.training.input_check.training import train_input_check

        train = [study for study in studies if study.split == "train"]
        write_whole(NETWORK_FILE, train_input_check(train, Path(_MODEL_DIR.value), Launch()))
        return
    unseen = [study for study in studies if study.split != "train"]
    sound = [s for s in studies if s.split == _SPLIT.value and s.numbering_is_sound]
    measurements = {
        "studies": (measure_studies, unseen),
        "copies": (measure_copies, unseen),
        "intake": (measure_intake, sound[: _STUDIES.value]),
    }
    model = Model(threads=_THREADS.value)
    for name in _MEASURE.value or measurements:
        measure, chosen = measurements[name]
        print(json.dumps({name: measure(model, chosen)}, indent=2), flush=True)


if __name__ == "__main__":
    app.run(main)
