"""CSV files that pass through spreadsheets."""

import csv
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path

from opg.errors import OpgError
from opg.files import replacing

# A spreadsheet would run a cell that starts so. A leading apostrophe keeps it text.
_FORMULA = re.compile(r"'*\s*[=+\-@]")


def write_table(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Writes UTF-8 with commas, all at once or not at all."""
    with (
        replacing(path) as partial,
        partial.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
    ):
        writer = csv.writer(file)
        writer.writerow(header)
        writer.writerows([_as_text(cell) for cell in row] for row in rows)


def read_table(path: Path, required: Collection[str]) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row that is not empty, with its line number, by lower-case column name.

    The header is the first line that names the `required` columns, between commas, semicolons or
    tabs.
    """
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines(keepends=True)
        start, delimiter, header = _find_header(path, lines, required)
        reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True)
        for cells in reader:
            line, cells = start + reader.line_num, [_from_text(cell.strip()) for cell in cells]
            if any(cells[len(header) :]):
                raise OpgError(f"{path}, line {line}: more cells than the header has columns")
            if any(cells):
                yield line, dict.fromkeys(header, "") | dict(zip(header, cells, strict=False))
    except (UnicodeDecodeError, csv.Error) as error:
        raise OpgError(f'{path}: cannot be read; save it as "CSV UTF-8" ({error})') from error


def _find_header(
    path: Path, lines: list[str], required: Collection[str]
) -> tuple[int, str, list[str]]:
    for number, line in enumerate(lines, 1):
        for delimiter in ",;\t":
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            header = [re.sub(r"[\s-]+", "_", cell.strip().lower()) for cell in cells]
            if set(required) <= set(header):
                if repeated := {name for name in header if name and header.count(name) > 1}:
                    raise OpgError(f"{path}, line {number}: two columns are named {min(repeated)}")
                return number, delimiter, header
    raise OpgError(f"{path}: no line names the columns {', '.join(required)}")


def _as_text(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def _from_text(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
