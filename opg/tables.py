"""CSV files that pass through spreadsheets."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path

from opg.errors import OpgError
from opg.files import replacing

# A spreadsheet would run a cell that starts so. A leading apostrophe keeps it text.
_FORMULA = re.compile(r"'*\s*[=+\-@]")
_UNREADABLE = 'cannot be read; save it as "CSV UTF-8"'

# The columns that a table must have. Of a tuple, any one will do.
Required = Collection[str | tuple[str, ...]]


def write_table(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Writes UTF-8 with commas, all at once or not at all."""
    with (
        replacing(path) as partial,
        partial.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
    ):
        writer = csv.writer(file)
        writer.writerow(map(_as_text, header))
        writer.writerows([_as_text(cell) for cell in row] for row in rows)


def read_table(path: Path, required: Required) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row that is not empty, with its line number, by `column_name`."""
    lines = read_lines(path)
    try:
        start, delimiter, header = find_header(path, lines, required)
        reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True)
        for cells in reader:
            line, cells = start + reader.line_num, [_from_text(cell.strip()) for cell in cells]
            if any(cells[len(header) :]):
                raise OpgError(f"{path}, line {line}: more cells than the header has columns")
            if any(cells):
                yield line, dict.fromkeys(header, "") | dict(zip(header, cells, strict=False))
    except csv.Error as error:
        raise OpgError(f"{path}: {_UNREADABLE} ({error})") from error


def read_lines(path: Path) -> list[str]:
    """A table's lines, each with the line end that it has in the file."""
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            return file.readlines()
    except UnicodeDecodeError as error:
        raise OpgError(f"{path}: {_UNREADABLE} ({error})") from error


def find_header(path: Path, lines: list[str], required: Required) -> tuple[int, str, list[str]]:
    """The number, delimiter and column names of the first line that names the `required` columns.

    The delimiter is a comma, a semicolon or a tab.
    """
    choices = [(each,) if isinstance(each, str) else each for each in required]
    for number, line in enumerate(lines, 1):
        for delimiter in ",;\t":
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            header = [column_name(_from_text(cell)) for cell in cells]
            if all(set(names) & set(header) for names in choices):
                if repeated := [name for name, n in Counter(header).items() if name and n > 1]:
                    raise OpgError(f"{path}, line {number}: two columns are named {min(repeated)}")
                return number, delimiter, header
    raise OpgError(f"{path}: no line names the columns {', '.join(map(' or '.join, choices))}")


def column_name(text: str) -> str:
    """In lower case, with underscores for spaces and hyphens."""
    return re.sub(r"[\s-]+", "_", text.strip().lower())


def _as_text(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def _from_text(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
