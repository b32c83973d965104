"""Whatever a user does between runs, each file is charted once and nothing is destroyed."""

import collections
import contextlib
import hashlib
import itertools
import shutil
import tempfile
from pathlib import Path
from unittest import mock

import hypothesis
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    precondition,
    rule,
    run_state_machine_as_test,
)

from opg import files
from opg.batch.chart_folder import ChartFolder
from opg.batch.journal import Journal
from opg.errors import OpgError
from tests.batch.archives import PATIENTS, encoded, picture, predict, put, record
from tests.reviewing.saves import write_review
from tests.support import rows

NAMES = st.sampled_from(["a.png", "a.bmp", "b.png", "a.json/a.png", "reviews/ana/1.png"])
CONTENTS = st.tuples(st.sampled_from(PATIENTS), st.sampled_from(["PNG", "BMP"]))
PICKS = st.integers(0, 4)


def digest_of(patient):
    return hashlib.sha256(picture(patient).tobytes()).hexdigest()


@contextlib.contextmanager
def interrupted_at(step):
    """Ctrl-C comes just before the run's `step`-th change to a file or to the journal."""
    steps = itertools.count()

    def guarded(function):
        def call(*arguments):
            if next(steps) == step:
                raise KeyboardInterrupt
            return function(*arguments)

        return call

    with (
        mock.patch.object(files, "_rename", guarded(files._rename)),
        mock.patch.object(Journal, "put_chart", guarded(Journal.put_chart)),
        mock.patch.object(Journal, "put_entries", guarded(Journal.put_entries)),
        contextlib.suppress(KeyboardInterrupt),
    ):
        yield


class Archive(RuleBasedStateMachine):
    def __init__(self, model, parent):
        super().__init__()
        self.model, self.base = model, Path(tempfile.mkdtemp(dir=parent))
        self.root, self.copies = self.base / "0", itertools.count(1)
        self.scans = {}  # each file's patient, or None if it is damaged
        self.charts = {}  # the pixel digest of every study that has ever had a chart
        self.mine = {}  # the user's files in the chart folder
        self.most_copies = collections.Counter()  # of each patient that a run has seen at once
        self.pseudonyms = set()

    @initialize(keyed=st.booleans(), name=NAMES, content=CONTENTS)
    def begin(self, keyed, name, content):
        self.key = self.base / "key.csv" if keyed else None
        self.add_or_change(name, content)
        self.rerun(("json",))

    @rule(name=NAMES, content=CONTENTS)
    def add_or_change(self, name, content):
        put(self.root / "scans" / name, encoded(*content))
        self.scans[name] = content[0]

    @rule(pick=PICKS)
    def damage(self, pick):
        put(self.root / "scans" / self.picked(pick), b"")
        self.scans[self.picked(pick)] = None

    @rule(pick=PICKS, name=NAMES, keep=st.booleans())
    def rename_or_copy(self, pick, name, keep):
        source = self.picked(pick)
        put(self.root / "scans" / name, (self.root / "scans" / source).read_bytes())
        self.scans[name] = self.scans[source]
        if not keep and source != name:
            (self.root / "scans" / source).unlink()
            del self.scans[source]

    @precondition(lambda self: len(self.scans) > 1)
    @rule(pick=PICKS)
    def remove(self, pick):
        (self.root / "scans" / self.picked(pick)).unlink()
        del self.scans[self.picked(pick)]

    @rule(transfer=st.sampled_from([shutil.move, shutil.copytree]))
    def transfer_the_project(self, transfer):
        if transfer is shutil.copytree:
            self.rerun(("json",))  # A file renamed in the copy alone would be a true second copy.
        source, self.root = self.root, self.base / str(next(self.copies))
        transfer(source, self.root)
        if transfer is shutil.copytree:
            self.rerun(("json",))
            shutil.rmtree(source)

    @rule(name=st.sampled_from(["findings.csv", "index.html", "notes.txt", "b.json"]))
    def add_a_file_of_my_own(self, name):
        if not (self.out / name).exists():
            self.mine[name] = put(self.out / name, b"mine").read_bytes()

    @rule(pick=PICKS)
    def review(self, pick):
        digest = sorted(self.charts.values())[pick % len(self.charts)]
        name = f"reviews/ana/{pick}.json"
        self.mine[name] = write_review(self.out / name, digest=digest).read_bytes()

    @rule(step=st.integers(0, 7), mirrored=st.none() | st.booleans())
    def interrupt(self, step, mirrored):
        with interrupted_at(step):
            self.run(("json",), mirrored=mirrored)
        self.check_nothing_is_destroyed()

    @rule(index=st.integers(0, 1))
    def chart_a_shard(self, index):
        self.run(("json",), shard=(index, 2))
        self.check_nothing_is_destroyed()

    @rule(formats=st.sampled_from([("json",), ("csv", "json")]))
    def rerun(self, formats):
        try:
            self.run(formats)
        except OpgError:
            assert "csv" in formats and "findings.csv" in self.mine
            return
        self.check_nothing_is_destroyed()
        self.check_each_file_is_charted_once()

    def teardown(self):
        if self.scans:
            self.rerun(("json",))
        shutil.rmtree(self.base)

    @property
    def out(self):
        return self.root / "charts"

    def picked(self, pick):
        return sorted(self.scans)[pick % len(self.scans)]

    def run(self, formats, **request):
        self.most_copies |= collections.Counter(self.scans.values())
        predict(self.model, self.root / "scans", self.out, formats, key=self.key, **request)

    def check_nothing_is_destroyed(self):
        now = {study.name: study.pixel_digest for study in ChartFolder(self.out).charted()}
        assert self.charts.items() <= now.items()
        assert all((self.out / f"{study}.json").exists() for study in now)
        assert all((self.out / name).read_bytes() == data for name, data in self.mine.items())
        self.charts = now
        if self.key:
            listed = [row["study"] for row in rows(self.key)]
            assert len(listed) == len(set(listed)) and self.pseudonyms <= set(listed)
            self.pseudonyms = set(listed)

    def check_each_file_is_charted_once(self):
        folder = ChartFolder(self.out)
        paths = {row["study"]: row["path"] for row in rows(self.key or self.out / "status.csv")}
        current = [study for study in folder.studies.values() if not study.replaced]
        for name, patient in self.scans.items():
            (study,) = (s for s in current if paths[s.name] == str(self.root / "scans" / name))
            if patient and "b.json" not in study.cause:
                assert (study.status, study.cause) == ("charted", "")
                assert study.pixel_digest == digest_of(patient)
                assert record(self.out, study.name) == folder.record(study.name)
        for patient in PATIENTS:
            studies = [s for s in folder.charted() if s.pixel_digest == digest_of(patient)]
            assert len(studies) <= self.most_copies[patient]
            assert sum(not study.repeat_of for study in studies) == bool(studies)


def test_any_order_of_changes_and_runs(model, tmp_path, quick):
    settings = hypothesis.settings(max_examples=15, stateful_step_count=12)
    run_state_machine_as_test(lambda: Archive(model, tmp_path), settings=settings)
