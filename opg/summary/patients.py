"""The `--patients` table: whose each radiograph is, of which day, and what else is known."""

import collections
import dataclasses
import datetime
import re
from collections.abc import Mapping, Sequence
from decimal import Decimal
from pathlib import Path

from opg.batch.chart_folder import ChartFolder, Study
from opg.errors import OpgError
from opg.reading.radiograph import IMAGE_SUFFIXES
from opg.summary import dates
from opg.summary.cells import folded, is_blank, number
from opg.summary.matching import Match, StudyIndex
from opg.summary.omissions import Omission
from opg.tables import read_table

# The headings that each column may have, the usual one first.
_HEADINGS = {
    "study": ("study",),
    "path": ("path", "file", "filename", "file_name", "filepath", "file_path"),
    "patient": ("patient", "patient_id", "patientid"),
    "date": ("date", "study_date", "studydate", "visit_date", "exam_date"),
}
_KEY_COLUMNS = {"study", "path", "patient", "date", "age", "sex"}  # of `opg predict --key`
_PRIVATE_HEADING = re.compile(
    r"(\b|_)(date|dob|birthdate|birthday|path|file|filename|folder)(\b|_)"
    r"|^((patient|first|last|full|family|given)_?)?(sur|fore)?name$"
)
_PRIVATE_TEXT = re.compile(r"\d+[-/.]\d+[-/.]\d+|\\|^~?/|\w\w/.+/")


@dataclasses.dataclass(frozen=True)
class Row:
    """One file's row."""

    line: int
    patient: str  # the same for every spelling of one patient; empty if not known
    date: datetime.date | None
    cells: dict[str, str]  # as they are passed on


@dataclasses.dataclass(frozen=True)
class Patients:
    """The table, matched to the charts."""

    path: Path
    columns: list[str]  # those that are passed on
    rows: dict[str, Row]  # by the name of the study that counts for the radiograph
    omissions: list[Omission]


def read_patients(path: Path, folder: ChartFolder) -> Patients:
    """Of a key, and of any table for charts with pseudonyms, no path and no date is passed on."""
    required = [_HEADINGS["study"] + _HEADINGS["path"]]
    table = {line: _renamed(cells) for line, cells in read_table(path, required)}
    if not table:
        raise OpgError(f"{path}: it has no row below its header")
    header = list(next(iter(table.values())))
    private = folder.keyed or set(header) >= _KEY_COLUMNS
    columns = [name for name in header if name not in ("study", "path", "")]
    withheld = [name for name in columns if private and _is_private(name, table)]
    columns = [name for name in columns if name not in withheld]

    matched, unmatched = _match_rows(path, table, folder)
    if not matched:
        advice = "; these charts have pseudonyms, so give their key" if folder.keyed else ""
        raise OpgError(
            f"{path}: no row names a study or file that is charted in {folder.path}{advice}"
        )
    rows = _rows(path, table, columns)
    chosen, differing = _one_row_a_radiograph(
        path, {s: [rows[n] for n in matched[s]] for s in matched}
    )
    labels = [f"line {n} ({_label(table[n], private)})" for n in unmatched]
    omissions = [
        Omission("rows of the patients table that match no chart", labels, private),
        Omission("rows of repeats that contradict the radiograph's other row", differing),
        Omission(
            "further columns of the key that hold names, paths or dates",
            [n for n in withheld if n != "date"],
        ),
    ]
    return Patients(path, columns, chosen, omissions)


def _renamed(cells: dict[str, str]) -> dict[str, str]:
    usual = {
        next((h for h in headings if h in cells), ""): name for name, headings in _HEADINGS.items()
    }
    return {usual.get(heading, heading): text for heading, text in cells.items() if heading}


def _is_private(name: str, table: Mapping[int, dict[str, str]]) -> bool:
    """A user may have added a name, a date of birth or a folder to the key."""
    texts = {cells[name] for cells in table.values()}
    return name != "patient" and any(
        _PRIVATE_HEADING.search(name)
        or _PRIVATE_TEXT.search(text)
        or text.lower().endswith(tuple(IMAGE_SUFFIXES))
        or dates.readings(text)
        for text in texts
    )


def _label(cells: dict[str, str], private: bool) -> str:
    return cells.get("study") or (not private and cells.get("path")) or "no study"


def _rows(path: Path, table: Mapping[int, dict[str, str]], columns: list[str]) -> dict[int, Row]:
    days = dates.read_dates(path, {line: cells.get("date", "") for line, cells in table.items()})
    patients = _patients(path, {line: cells.get("patient", "") for line, cells in table.items()})
    rows = {}
    for line, cells in table.items():
        cells = cells | {"date": str(days.get(line, ""))}
        rows[line] = Row(line, patients[line], days.get(line), {n: cells[n] for n in columns})
    return rows


def _patients(path: Path, cells: Mapping[int, str]) -> dict[int, str]:
    """Refuses what a spreadsheet has done that would join two patients, or split one."""
    patients: dict[int, str] = {}
    first_line: dict[Decimal | None, int] = {}
    for line, text in cells.items():
        where = f"{path}, line {line}: the patient {text!r}"
        patient = patients[line] = (
            "" if is_blank(text) else re.sub(r"^(\d+)[.,]0$", r"\1", folded(text))
        )
        if re.fullmatch(r"\d([.,]\d+)?e\+\d+", patient):
            raise OpgError(f"{where} is a long number that was rounded; format the column as text")
        if (
            patient.isdecimal()
            and patients[other := first_line.setdefault(number(patient), line)] != patient
        ):
            raise OpgError(
                f"{where} may be {cells[other]!r} of line {other}; spell them alike, "
                "or add a letter to one of them"
            )
    return patients


def _match_rows(
    path: Path, table: Mapping[int, dict[str, str]], folder: ChartFolder
) -> tuple[dict[Study, list[int]], list[int]]:
    """The lines of each charted study, and those that are no charted study's."""
    index = StudyIndex(folder.studies.values())
    found = collections.defaultdict(list)
    for line, cells in table.items():
        match = _match(f"{path}, line {line}", cells, index)
        if match and match.studies[0].status == "charted":
            found[match.studies[0]].append((match.closeness, line))
    matched = {}
    for study, candidates in found.items():
        closest = max(candidates)[0]
        # The same file may be listed by name and again by path. A looser fit is another file's.
        matched[study] = [n for c, n in candidates if c >= min(closest, (2,))]
    return matched, sorted(table.keys() - {line for lines in matched.values() for line in lines})


def _match(where: str, cells: dict[str, str], index: StudyIndex) -> Match | None:
    name, path = cells.get("study", ""), cells.get("path", "")
    by_name, by_path = index.by_name(name), index.by_path(path)
    if by_name and by_path:
        both = [s for s in by_name.studies if s in by_path.studies or s.path is None]
        if not both:
            raise OpgError(f"{where}: its study and its path are two different files")
        by_name = by_name._replace(studies=both)
    match = by_name or by_path
    if match and len(match.studies) > 1:
        first, second = (study.name for study in match.studies[:2])
        raise OpgError(f"{where}: it may be {first} or {second}; name the study as status.csv does")
    return match


def _one_row_a_radiograph(
    path: Path, rows: Mapping[Study, Sequence[Row]]
) -> tuple[dict[str, Row], list[str]]:
    """Of the rows of a radiograph and its repeats the fullest counts, or else the first."""
    copies: dict[str, list[Row]] = collections.defaultdict(list)
    for study in sorted(rows, key=lambda study: bool(study.repeat_of)):
        first, *others = rows[study]
        for other in others:
            if _contradict(first, other):
                raise OpgError(
                    f"{path}: lines {first.line} and {other.line} are both about {study.name}, "
                    "and differ"
                )
        copies[study.repeat_of or study.name] += rows[study]
    chosen = {name: max(each, key=_fullness) for name, each in copies.items()}
    differing = [
        f"line {row.line} ({name})"
        for name, each in copies.items()
        for row in each
        if _contradict(row, chosen[name])
    ]
    return chosen, differing


def _fullness(row: Row) -> tuple[int, ...]:
    return bool(row.patient), bool(row.date), sum(not is_blank(text) for text in row.cells.values())


def _contradict(one: Row, other: Row) -> bool:
    if one is other:
        return False
    ours, theirs = ([str(row.date or ""), *row.cells.values()] for row in (one, other))
    return any(
        folded(a) != folded(b) and not is_blank(a) and not is_blank(b)
        for a, b in zip(ours, theirs, strict=True)
    )
