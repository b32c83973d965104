"""Reads and writes files so that no reader, and no later run, meets half of one."""

import contextlib
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import filelock

from opg.errors import OpgError


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A scratch file that takes the place of `path` at once, if the block ends well."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{os.getpid()}.partial")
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


def write_json(path: Path, record: Any, indent: int | None = 2) -> None:
    """Writes strict JSON, which has no NaN."""
    write_whole(path, json.dumps(record, indent=indent, allow_nan=False) + "\n")


def read_json(path: Path) -> Any:
    """The content of a JSON file, or an error that names it."""
    try:
        return json.loads(path.read_bytes())
    except ValueError as error:
        raise OpgError(f"{path}: not valid JSON: {error}") from error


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
