"""Reads and writes files so that no reader, and no later run, meets half of one."""

import contextlib
import hashlib
import json
import os
import shutil
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import filelock

from opg.errors import OpgError

SCRATCH_FILES = ".opg-*.partial"
# Windows cannot replace a file that is open, and virus scanners and readers open ours briefly.
_RETRY_SECONDS = (0.02, 0.1, 0.4, 1.0) if os.name == "nt" else ()


@contextlib.contextmanager
def replacing(path: Path, durable: bool = False) -> Iterator[Path]:
    """A scratch file that takes the place of `path` at once, if the block ends well.

    Its name depends on `path` alone, so the next write of `path` clears what a killed run left.
    A `durable` file is on the disk before it replaces the old one, and so outlasts a power cut.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    name_digest = hashlib.sha256(os.fsencode(path.name)).hexdigest()[:12]
    partial = path.with_name(SCRATCH_FILES.replace("*", name_digest))
    try:
        yield partial
        if durable:
            with partial.open("r+b") as file:
                os.fsync(file.fileno())
        _rename(partial, path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        partial.unlink(missing_ok=True)


def _rename(source: Path, target: Path) -> None:
    for seconds in _RETRY_SECONDS:
        with contextlib.suppress(PermissionError):
            source.replace(target)
            return
        time.sleep(seconds)
    source.replace(target)


def write_whole(path: Path, content: str | bytes, durable: bool = False) -> None:
    """Replaces `path` at once, or leaves it as it was."""
    with replacing(path, durable) as partial:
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
    """An empty scratch folder that becomes `path`, if the block ends well.

    `path` must be new or empty. What a killed run left beside it is cleared.
    """
    target = path.resolve()
    if target.is_file() or any(target.glob("*")):
        raise OpgError(f"{path} is not empty, and is left as it is")
    scratch = target.with_name(f".{target.name}.partial")
    partial = scratch / "new"
    with contextlib.ExitStack() as cleanup, exclusive(scratch):
        cleanup.callback(shutil.rmtree, scratch, ignore_errors=True)  # once the lock is closed
        shutil.rmtree(partial, ignore_errors=True)
        partial.mkdir()
        yield partial
        if target.exists():
            target.rmdir()
        _rename(partial, target)


def write_json(path: Path, record: Any, indent: int | None = 2, durable: bool = False) -> None:
    """Writes strict JSON, which has no NaN."""
    write_whole(path, json.dumps(record, indent=indent, allow_nan=False) + "\n", durable)


def file_digest(path: Path) -> str:
    """The SHA-256 of a file's bytes."""
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()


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
