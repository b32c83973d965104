"""The groups that `--by` makes of the patients."""

import bisect
import collections
import dataclasses
from collections.abc import Sequence
from decimal import Decimal

import numpy as np

from opg.errors import OpgError, UsageError
from opg.summary.cells import folded, is_blank, number
from opg.summary.patients import Patients, Row
from opg.tables import column_name

MAX_GROUPS = 200
_MAX_CATEGORIES = 20  # A column of more numbers than this is a measurement, and is cut into bands.
_AGE_BAND = 10  # years

# What sorts a group among its column's others, and its label.
_Level = tuple[tuple[int, Decimal | int, str], str]
_UNKNOWN: _Level = (2, 0, ""), "unknown"


@dataclasses.dataclass(frozen=True)
class Grouping:
    """One item of `--by`: `sex`, `age:35:65` or `clinic:each`."""

    column: str
    cuts: tuple[Decimal, ...] = ()  # where each band but the lowest begins
    each: bool = False  # a group a value, even if they are numbers

    @classmethod
    def parse(cls, text: str) -> "Grouping":
        column, *options = text.split(":")
        if options == ["each"]:
            return cls(column_name(column), each=True)
        cuts = [cut for cut in map(number, options) if cut is not None]
        if len(cuts) < len(options):
            raise UsageError(
                f"--by takes a column, or one with cut points (age:35:65), not {text!r}"
            )
        return cls(column_name(column), tuple(sorted(set(cuts))))

    @property
    def is_age(self) -> bool:
        words = set(self.column.replace("(", "_").replace(",", "_").split("_"))
        return "age" in words and not words & {"group", "band", "class", "category"}


def group_rows(
    patients: Patients, rows: Sequence[Row], by: Sequence[Grouping]
) -> dict[str, np.ndarray]:
    """The indices into `rows` of each group, by a label such as "sex=F, age=20 to 29"."""
    members = collections.defaultdict(list)
    columns = [_levels(patients, rows, grouping) for grouping in by]
    for index, levels in enumerate(zip(*columns, strict=True)):
        members[levels].append(index)
    if len(members) > MAX_GROUPS:
        raise UsageError(f"--by makes {len(members)} groups, and the limit is {MAX_GROUPS}")
    return {
        ", ".join(
            f"{g.column}={label}" for g, (_, label) in zip(by, levels, strict=True)
        ): np.array(members[levels])
        for levels in sorted(members)
    }


def _levels(patients: Patients, rows: Sequence[Row], grouping: Grouping) -> list[_Level]:
    if grouping.column not in patients.columns:
        raise UsageError(
            f"--by takes columns of {patients.path} ({', '.join(patients.columns)}), "
            f"not {grouping.column!r}"
        )
    texts = [row.cells[grouping.column] for row in rows]
    known = {row.line: text for row, text in zip(rows, texts, strict=True) if not is_blank(text)}
    numbers = {line: value for line, text in known.items() if (value := number(text)) is not None}
    is_measurement = 2 * len(numbers) >= len(known) > 0 and (
        grouping.is_age or len(set(numbers.values())) > _MAX_CATEGORIES
    )
    if grouping.each or not (grouping.cuts or is_measurement):
        return _categories(texts)
    if others := known.keys() - numbers.keys():
        raise OpgError(
            f"{patients.path}, line {min(others)}: {grouping.column} is {known[min(others)]!r}, "
            "which is no plain number, and so fits no band"
        )
    cuts = grouping.cuts or (() if grouping.is_age else _quartiles(list(numbers.values())))
    whole = all(
        value == int(value) for value in (*cuts, *(() if grouping.is_age else numbers.values()))
    )
    return [
        _band(numbers[row.line], cuts, whole) if row.line in numbers else _UNKNOWN for row in rows
    ]


def _categories(texts: Sequence[str]) -> list[_Level]:
    """F and f are one group, as are 2 and 2.0. Each takes its commonest spelling."""
    labels: dict[tuple[int, Decimal | int, str], str] = {}
    levels = {}
    for text, _ in collections.Counter(texts).most_common():
        value = number(text)
        order = (1, 0, folded(text)) if value is None else (0, value, "")
        levels[text] = _UNKNOWN if is_blank(text) else (order, labels.setdefault(order, text))
    return [levels[text] for text in texts]


def _quartiles(values: list[Decimal]) -> tuple[Decimal, ...]:
    ordered = sorted(values)
    return tuple(sorted({ordered[len(ordered) * quarter // 4] for quarter in (1, 2, 3)}))


def _band(value: Decimal, cuts: Sequence[Decimal], whole: bool) -> _Level:
    """Decades, if there are no `cuts`. A label says "to", since 10-19 would pass for a date."""
    if not cuts:
        start = Decimal(int(value) // _AGE_BAND * _AGE_BAND)
        cuts = start, start + _AGE_BAND
    place = bisect.bisect_right(cuts, value)
    if place == 0:
        return (-1, 0, ""), f"under {_plain(cuts[0])}"
    if place == len(cuts):
        end = "and over"
    else:
        end = f"to {_plain(cuts[place] - 1)}" if whole else f"to under {_plain(cuts[place])}"
    return (0, cuts[place - 1], ""), f"{_plain(cuts[place - 1])} {end}"


def _plain(value: Decimal) -> str:
    return f"{value.normalize():f}"
