"""The key of `opg predict --key`: the one file that links pseudonyms to paths and patients."""

import codecs
import contextlib
import csv
import functools
import hmac
import io
import itertools
import json
import os
import re
import secrets
import shutil
from collections.abc import Collection, Container, Iterable, Iterator, Mapping
from pathlib import Path

import filelock

from opg.batch.dicom_header import Visit
from opg.batch.entry import Entry
from opg.errors import OpgError, UsageError
from opg.files import replacing
from opg.tables import find_header, read_lines, read_table

COLUMNS = ("study", "path", "patient", "date", "age", "sex")
_REQUIRED = COLUMNS[:2]
_PSEUDONYM_DIGITS = 12


class Key:
    """A CSV file that the user may add to, and that the shards of a run share.

    Pseudonyms are keyed hashes (HMAC). Their secret is a file beside the key, so they are the same
    in every run, and nobody without it can test a guess at a patient's number or a file's name.
    """

    def __init__(self, path: Path, output_dir: Path) -> None:
        self.path = Path(os.path.realpath(path))
        if self.path.is_relative_to(os.path.realpath(output_dir)):
            raise UsageError(f"--key must lie outside --output_dir, and {path} does not")
        if self.path.is_dir():
            raise UsageError(f"--key takes a CSV file, and {path} is a folder")

    def paths(self) -> dict[str, str]:
        """By study."""
        rows = read_table(self.path, _REQUIRED) if self._has_content() else ()
        return {row["study"]: row["path"] for _, row in rows}

    def study_pseudonym(self, name: str, file_digest: str, taken: Container[str]) -> str:
        """From the name that the study would have without a key."""
        choices = (self._pseudonym("s", [name, file_digest, n]) for n in itertools.count())
        return next(choice for choice in choices if choice not in taken)

    def visit_cells(self, visit: Visit) -> dict[str, str]:
        """None for a blank visit, so that what the user has typed in its place stays."""
        if visit == Visit():
            return {}
        patient = visit.identity and self._pseudonym("p", visit.identity)
        return {"patient": patient, "date": visit.date, "age": visit.age, "sex": visit.sex}

    def update(self, cells: Mapping[str, Mapping[str, str]]) -> None:
        """Sets these cells, by study and column, and adds the rows that are new."""
        with self._editing() as (header, rows):
            study_column = header.index("study")
            listed = {row[study_column].strip() for row in rows}
            for study in cells:
                if study not in listed:
                    rows.append([study if name == "study" else "" for name in header])
            for row in rows:
                for name, cell in cells.get(row[study_column].strip(), {}).items():
                    if name in header:
                        row[header.index(name)] = cell

    def remove(self, studies: Collection[str]) -> None:
        with self._editing() as (header, rows):
            rows[:] = [row for row in rows if row[header.index("study")].strip() not in studies]

    @contextlib.contextmanager
    def _editing(self) -> Iterator[tuple[list[str], list[list[str]]]]:
        """The column names, and rows to change in place. All else stays as the user saved it."""
        with self._lock():
            lines = read_lines(self.path) if self._has_content() else [",".join(COLUMNS)]
            start, delimiter, header = find_header(self.path, lines, _REQUIRED)
            read = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True)
            rows = [row + [""] * (len(header) - len(row)) for row in read]
            before = [row.copy() for row in rows]
            yield header, rows
            if rows != before:
                text = io.StringIO()
                text.write("".join(lines[:start]).rstrip("\r\n") + "\r\n")
                csv.writer(text, delimiter=delimiter).writerows(rows)
                # Excel reads a file as UTF-8 only while it has the mark that Excel gave it.
                marked = self.path.exists() and self.path.read_bytes().startswith(codecs.BOM_UTF8)
                _write_private(self.path, "\ufeff" * marked + text.getvalue())

    def _pseudonym(self, letter: str, subject: object) -> str:
        """The letter keeps a spreadsheet from reading it as a number."""
        digest = hmac.new(self._secret, json.dumps(subject).encode(), "sha256").hexdigest()
        return letter + digest[:_PSEUDONYM_DIGITS]

    @functools.cached_property
    def _secret(self) -> bytes:
        file = self.path.with_name(f"{self.path.name}.secret")
        with self._lock():
            if secret := file.exists() and file.read_bytes().strip():
                return secret
            if self.paths():
                raise OpgError(
                    f"{self.path} needs its secret, {file.name}, beside it to give new files "
                    "pseudonyms; put that back, or name a key that does not exist yet"
                )
            _write_private(file, secrets.token_hex(32))
            return file.read_bytes()

    def _has_content(self) -> bool:
        return self.path.exists() and self.path.stat().st_size > 0

    def _lock(self) -> filelock.BaseFileLock:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        return filelock.FileLock(self.path.with_name(f".{self.path.name}.lock"))


def is_pseudonym(study: str) -> bool:
    """Whether a study's name is one that `Key.study_pseudonym` gives."""
    return bool(re.fullmatch(rf"s[0-9a-f]{{{_PSEUDONYM_DIGITS}}}", study))


def check_key(folder: Path, entries: Iterable[Entry], key: Key | None) -> None:
    """All of a folder's studies have pseudonyms, from one key, or none has."""
    keyed = {entry.study: not entry.path for entry in entries}
    if not key and any(keyed.values()):
        raise OpgError(f"the studies in {folder} have pseudonyms; give their key with --key")
    if key and not all(keyed.values()):
        raise OpgError(
            f"{folder} holds studies under their files' names; choose a new --output_dir for --key"
        )
    if key and keyed and keyed.keys().isdisjoint(key.paths()):
        raise OpgError(f"{key.path} is not the key of {folder}: it lists none of its studies")


def _write_private(path: Path, text: str) -> None:
    """Only its owner may read a new file. An existing one keeps its permissions."""
    with replacing(path, durable=True) as partial:
        partial.touch(0o600)
        partial.write_bytes(text.encode(errors="backslashreplace"))
        if path.exists():
            shutil.copymode(path, partial)
