"""Each study's errors, as numbers and in words."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from opg import dentition
from opg.evaluation.matching import NO_OBJECT
from opg.evaluation.outcomes import Outcome
from opg.tables import write_table

_HEADER = (
    *("study", "empty_chart", "matched_by", "teeth", "right", "wrong_number", "missed", "false"),
    *("fa", "iou", "findings_missed", "findings_false", "errors"),
)


@dataclasses.dataclass(frozen=True)
class StudyErrors:
    """What was wrong in one study. Teeth are FDI numbers, and a finding is a site with a name."""

    wrong_numbers: list[tuple[int, int]]  # labelled and predicted
    missed_teeth: list[int]
    false_teeth: list[int]
    missed_findings: list[tuple[int, str]]
    false_findings: list[tuple[int, str]]

    @classmethod
    def of(cls, outcome: Outcome) -> "StudyErrors":
        pairs = sorted(
            (_fdi(true), _fdi(predicted))
            for true, predicted in (outcome.numbering.tooth_pairs() if outcome.numbering else ())
            if true != predicted
        )
        return cls(
            [(true, predicted) for true, predicted in pairs if true and predicted],
            [true for true, predicted in pairs if not predicted],
            [predicted for true, predicted in pairs if not true],
            _wrong_findings(outcome, label=1),
            _wrong_findings(outcome, label=0),
        )

    @property
    def count(self) -> int:
        return sum(map(len, vars(self).values()))

    def __str__(self) -> str:
        lists: dict[str, Sequence[object]] = {
            "wrong numbers": [f"{true} as {predicted}" for true, predicted in self.wrong_numbers],
            "missed teeth": self.missed_teeth,
            "false teeth": self.false_teeth,
            "false negatives": [f"{fdi} {finding}" for fdi, finding in self.missed_findings],
            "false positives": [f"{fdi} {finding}" for fdi, finding in self.false_findings],
        }
        return "; ".join(f"{k}: {', '.join(map(str, v))}" for k, v in lists.items() if v)


def write_per_study(path: Path, outcomes: Sequence[Outcome]) -> None:
    """One row a study. What its labels cannot test is blank."""
    cells = (_cells(outcome) for outcome in outcomes)
    write_table(path, _HEADER, ([each.get(column, "") for column in _HEADER] for each in cells))


def number_confusion(outcomes: Sequence[Outcome]) -> np.ndarray:
    """int [33 labelled, 33 predicted] teeth by class, in which `NO_OBJECT` stands for none."""
    counts = np.zeros((1 + len(dentition.SITES),) * 2, int)
    for outcome in outcomes:
        for pair in outcome.numbering.tooth_pairs() if outcome.numbering else ():
            counts[pair] += 1
    return counts


def _cells(outcome: Outcome) -> dict[str, object]:
    errors = StudyErrors.of(outcome)
    cells = {"study": outcome.study, "empty_chart": int(outcome.refused), "errors": str(errors)}
    if outcome.numbering:
        wrong, missed, false = (
            len(errors.wrong_numbers),
            len(errors.missed_teeth),
            len(errors.false_teeth),
        )
        right = len(outcome.numbering.tooth_pairs()) - wrong - missed - false
        cells |= {"matched_by": "mask" if outcome.masks else "box", "teeth": right + wrong + missed}
        cells |= {"right": right, "wrong_number": wrong, "missed": missed, "false": false}
        # A wrong number is both a false positive and a false negative.
        if total := right + 2 * wrong + missed + false:
            cells["fa"] = round(100 * right / total, 2)
    if outcome.masks and not np.isnan(outcome.masks.image_iou):
        cells["iou"] = round(100 * float(outcome.masks.image_iou), 2)
    if outcome.truth is not None:
        cells["findings_missed"] = len(errors.missed_findings)
        cells["findings_false"] = len(errors.false_findings)
    return cells


def _fdi(class_: int) -> int:
    """0 for no tooth."""
    return 0 if class_ == NO_OBJECT else dentition.SITES[class_ - 1]


def _wrong_findings(outcome: Outcome, label: int) -> list[tuple[int, str]]:
    if outcome.truth is None:
        return []
    cells = np.argwhere((outcome.truth == label) & (outcome.positive != label))
    return [(dentition.SITES[site], dentition.FINDINGS[finding]) for site, finding in cells]
