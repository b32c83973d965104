"""Reads and writes files so that no reader, and no later run, meets half of one."""

import contextlib
import json
import os
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import filelock

from opg.errors import OpgError


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A scratch file that takes the place of `path` at once, if the block ends well.

    It has one name a folder, so what a killed run leaves is gone at the next write there.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(".opg.partial")
    try:
        yield partial
        partial.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        partial.unlink(missing_ok=True)


def write_whole(path: Path, content: str | bytes) -> None:
    """Replaces `path` at once, or leaves it as it was."""
    with replacing(path) as partial:
        partial.write_bytes(content.encode() if isinstance(content, str) else content)


def write_parts(path: Path, parts: Iterable[str]) -> None:
    """As `write_whole`, for text that is too long to hold."""
    with (
        replacing(path) as partial,
        partial.open("w", encoding="utf-8", errors="backslashreplace") as file,
    ):
        file.writelines(parts)


@contextlib.contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """A scratch folder that becomes `path`, which must be new or empty, if the block ends well."""
    target = path.resolve()
    if target.is_file() or any(target.glob("*")):
        raise OpgError(f"{path} is not empty, and is left as it is")
    partial = target.with_name(f".{target.name}.{os.getpid()}.partial")
    partial.mkdir(parents=True)
    try:
        yield partial
        if target.exists():
            target.rmdir()
        partial.rename(target)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def write_json(path: Path, record: Any, indent: int | None = 2) -> None:
    """Writes strict JSON, which has no NaN."""
    write_whole(path, json.dumps(record, indent=indent, allow_nan=False) + "\n")


def read_json(path: Path) -> Any:
    """The content of a JSON file, or an error that names it."""
    try:
        return json.loads(path.read_bytes())
    except ValueError as error:
        raise OpgError(f"{path}: not valid JSON: {error}") from error
    except RecursionError as error:
        raise OpgError(f"{path}: its JSON is nested too deeply") from error


def read_versioned(path: Path, newest: int) -> dict[str, Any]:
    """A JSON file of ours, whose `format_version` is `newest` or earlier."""
    record = read_json(path)
    version = record.get("format_version") if isinstance(record, dict) else None
    if not isinstance(version, int):
        raise OpgError(f"{path}: not written by opg (it has no format_version)")
    if version > newest:
        raise OpgError(f"{path}: format {version} needs a later version of opg")
    return record


@contextlib.contextmanager
def exclusive(folder: Path) -> Iterator[None]:
    """Keeps a second opg process out of `folder`. A killed process leaves no lock behind."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = filelock.FileLock(folder / ".lock").acquire(blocking=False)
    except filelock.Timeout as error:
        raise OpgError(f"{folder} is in use by another opg process") from error
    with lock:
        yield
