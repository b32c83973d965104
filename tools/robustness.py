"""Prints how a model's charts change on altered copies of a split, and its errors with braces.

python tools/robustness.py DATA [--split val] [--model DIR] [--alterations shifted closed]

Each study is charted once, and once more for each alteration.
"""

import argparse
from pathlib import Path

import tqdm

from opg.charting.model import Model
from opg.data.checks import read_verified
from opg.evaluation.robustness.alterations import ALTERATIONS
from opg.evaluation.robustness.measurement import Table, measure


def markdown(table: Table) -> str:
    columns = list(dict.fromkeys(column for row in table.values() for column in row))
    lines = [["", *columns], ["---"] * (len(columns) + 1)]
    for name, row in table.items():
        lines.append([name, *(f"{round(row[c], 2):g}" if c in row else "" for c in columns)])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("data_dir", type=Path)
    parser.add_argument("--split", default="val")
    parser.add_argument("--model", help="A run's folder. The default is the bundled model.")
    parser.add_argument("--alterations", nargs="*", choices=ALTERATIONS, default=list(ALTERATIONS))
    parser.add_argument("--threads", type=int)
    given = parser.parse_args()
    studies = [
        study
        for study in read_verified(given.data_dir)
        if study.split == given.split and study.numbering_is_sound
    ]
    if not studies:
        parser.error(f"{given.data_dir} has no study with sound numbers in `{given.split}`")
    model = Model(given.model, threads=given.threads)
    tables = measure(model, tqdm.tqdm(studies, "charting", disable=None), given.alterations)
    print("\n\n".join(markdown(table) for table in tables if table))


if __name__ == "__main__":
    main()
