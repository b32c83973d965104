"""Removes studies from a chart folder wholly, as when a patient withdraws consent."""

import contextlib
import logging
from collections.abc import Collection, Sequence
from pathlib import Path

from opg.batch import layout, run_files
from opg.batch.discovery import exists
from opg.batch.entry import Entry
from opg.batch.key import Key, check_key
from opg.batch.output_folder import OutputFolder, open_output_folder
from opg.data.reviews import read_review
from opg.errors import OpgError

_log = logging.getLogger(__name__)


def remove_studies(
    output_dir: Path, studies: Collection[str], key_path: Path | None, with_reviews: bool
) -> None:
    """From the folder, its shards, their tables and journals, and the key if it is given.

    Nothing is removed if a study is unknown, or has reviews and `with_reviews` is false.
    """
    key = Key(key_path, output_dir) if key_path else None
    if not (paths := layout.journal_dirs(output_dir)):
        raise OpgError(f"{output_dir}: not a folder of charts (it has no {layout.JOURNAL_FILE})")
    with contextlib.ExitStack() as stack:
        folders = [stack.enter_context(open_output_folder(path)) for path in paths]
        entries = [entry for folder in folders for entry in folder.entries.values()]
        if key:
            check_key(output_dir, entries, key)
        # This also completes a removal that was interrupted after the journal had changed.
        for folder in folders:
            stack.callback(_rewrite, folder)
        leaving = [entry for entry in entries if entry.study in studies]
        staying = [entry for entry in entries if entry.study not in studies]
        sources = key.paths() if key else {entry.study: entry.path for entry in entries}
        if unknown := set(studies) - sources.keys() - {entry.study for entry in leaving}:
            raise OpgError(f"{output_dir} has no study named {min(unknown)!r}; see its status.csv")
        _remove_reviews(output_dir, leaving, staying, with_reviews)
        for folder in folders:
            for study in folder.entries.keys() & set(studies):
                folder.remove(study)
        if key:
            key.remove(studies)
    for entry in {entry.study: entry for entry in leaving}.values():
        _say_what_is_left(entry, sources.get(entry.study, ""), staying, bool(key))


def _remove_reviews(
    output_dir: Path, leaving: Sequence[Entry], staying: Sequence[Entry], allowed: bool
) -> None:
    """A review belongs to its pixels, so it stays as long as any study has them."""
    digests = {digest for entry in leaving for digest in entry.pixel_digests}
    digests -= {digest for entry in staying for digest in entry.pixel_digests}
    saved = sorted((output_dir / layout.REVIEWS_DIR).rglob("*.json"))
    reviews = (read_review(f) for f in saved if f.is_file() and not f.name.startswith("._"))
    files = [review.path for review in reviews if review and review.pixel_digest in digests]
    if files and not allowed:
        raise OpgError(
            f"nothing is removed, since that would orphan {len(files)} saved review(s), such as "
            f"{files[0]}; add --remove_reviews to delete them too"
        )
    for file in files:
        file.unlink()


def _rewrite(folder: OutputFolder) -> None:
    folder.journal.compact()
    run_files.write_run_files(folder, formats=())


def _say_what_is_left(entry: Entry, source: str, staying: Sequence[Entry], has_key: bool) -> None:
    if exists(source):
        _log.warning("%s: its input file is still there, and a run would chart it", entry.study)
    if not entry.path and not has_key:
        _log.warning("%s: its row stays in the key, since --key was not given", entry.study)
    repeats = {e.study for e in staying if e.has_chart and e.pixel_digest in entry.pixel_digests}
    if repeats:
        shown = ", ".join(sorted(repeats))
        _log.warning("%s: the same radiograph stays, with any reviews, as %s", entry.study, shown)
