"""A column of dates, as people and spreadsheets spell them."""

import contextlib
import datetime
import re
from collections.abc import Mapping
from pathlib import Path

from opg.errors import OpgError
from opg.summary.cells import folded, is_blank

_MONTH_NAMES = (
    "january february march april may june july august september october november december"
)
_MONTHS = {
    spelling: number
    for number, name in enumerate(_MONTH_NAMES.split(), 1)
    for spelling in (name, name[:3], name[:4])
}
_TIME = re.compile(r"(t|,? )\d\d?:\d\d(:\d\d([.,]\d+)?)? ?([ap]m)? ?(z|utc|[+-]\d\d(:?\d\d)?)?$")
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*,? ")
_ORDERS = ("dmy", "mdy", "ymd")
_ADVICE = "write the dates as 2019-03-07"


def read_dates(path: Path, cells: Mapping[int, str]) -> dict[int, datetime.date]:
    """The dates of the cells that are not blank, by line.

    03/04/2019 is read only if another date of the column, such as 25/04/2019, shows the order.
    """
    choices = {line: readings(text) for line, text in cells.items() if not is_blank(text)}
    orders = set(_ORDERS)
    for line, dates in choices.items():
        where = f"{path}, line {line}: {cells[line]!r}"
        if not dates:
            raise OpgError(f"{where} is not a date; {_ADVICE}")
        orders &= dates.keys()
        if not orders:
            raise OpgError(f"{where} has day and month in another order than above; {_ADVICE}")
    for line, dates in choices.items():
        if len(possible := sorted({str(dates[order]) for order in orders})) > 1:
            raise OpgError(
                f"{path}, line {line}: the date {cells[line]!r} is ambiguous "
                f"({' or '.join(possible)}); {_ADVICE}"
            )
    return {line: dates[min(orders)] for line, dates in choices.items()}


def readings(text: str) -> dict[str, datetime.date]:
    """What a cell means if its column has day, month and year in each order that it allows."""
    text = _WEEKDAY.sub("", _TIME.sub("", folded(text)))
    text = re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", text)  # as in DICOM
    parts = re.split(r"[-/., ]+", re.sub(r"(?<=\d)(st|nd|rd|th)\b", "", text).rstrip("."))
    if len(parts) != 3:
        return {}
    if re.fullmatch(r"\d{4}", parts[0]):
        fixed = "ymd"
    elif parts[0] in _MONTHS:
        fixed = "mdy"
    elif parts[1] in _MONTHS or "." in text:  # Those who write dots put the day first.
        fixed = "dmy"
    else:
        fixed = ""
    dates = {order: _date(**dict(zip(fixed or order, parts, strict=True))) for order in _ORDERS}
    return {order: date for order, date in dates.items() if date}


def _date(y: str, m: str, d: str) -> datetime.date | None:
    with contextlib.suppress(ValueError, OverflowError):
        year = int(y)
        if len(y) == 2:  # A radiograph is from the past.
            year += 2000 if 2000 + year <= datetime.date.today().year else 1900
        if year >= 1900:
            return datetime.date(year, _MONTHS.get(m) or int(m), int(d))
    return None
