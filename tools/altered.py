"""Writes altered copies of a set's `val` as a dataset, on which `opg evaluate` can measure.

python tools/altered.py DATA NEW_DIR
"""

import sys
from pathlib import Path

from opg.data.checks import read_verified
from opg.data.importing.writer import Imported, write_dataset
from opg.evaluation.altered import altered_copies


def main(data_dir: Path, new_dir: Path) -> None:
    val = [study for study in read_verified(data_dir) if study.split == "val"]
    copies = (
        Imported(study.name, radiograph, sorted(study.flags), study.objects, study.findings)
        for study, radiograph in altered_copies(val)
    )
    write_dataset(new_dir, copies, {"val": 1}, seed=0)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
