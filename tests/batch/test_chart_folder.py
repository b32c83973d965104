"""The read-only view, and a folder of journal format 1.

Version 0.1.0 wrote tests/released/chart_folder from `write_released_scans`: first with
`--formats=csv,json --mirrored`, and then, for the empty file alone, with `--formats=html`. Only the
start of the stored paths was changed afterwards, to /clinic.
"""

import contextlib
import json
import shutil
import sqlite3

import numpy as np
import pytest

from opg.batch import journal
from opg.batch.chart_folder import ChartFolder
from opg.batch.layout import JOURNAL_FILE
from opg.batch.output_folder import open_output_folder
from opg.errors import OpgError
from opg.reading.radiograph import read_radiograph
from tests.batch.archives import charted, everything_in, predict, put, record, status
from tests.reading.dicom_files import write_dicom
from tests.support import ROOT, SAMPLE, SAMPLES

pytestmark = pytest.mark.usefixtures("quick")


@pytest.fixture
def released(tmp_path):
    return shutil.copytree(ROOT / "tests/released/chart_folder", tmp_path / "released")


def write_released_scans(folder):
    """The files that the released folder was charted from."""
    put(folder / "a.jpg", SAMPLE.read_bytes())
    put(folder / "2019/empty.jpg", b"")
    pixels = read_radiograph(SAMPLES / "images/361.jpg").pixels[::2, ::2].astype(np.uint16) * 16
    write_dicom(folder / "2019/IM0001", pixels, bits=12, WindowCenter=2000, WindowWidth=3000)
    return folder


def test_a_released_folder_is_read_whole_and_left_unchanged(released):
    before, folder = everything_in(released), ChartFolder(released)
    assert {name: study.status for name, study in folder.studies.items()} == status(released)
    assert folder.studies["2019/empty"].cause == "the file is empty"
    for study in folder.charted():
        assert folder.record(study.name) == record(released, study.name)
        assert study.opg_version == "0.1.0" and folder.file(study.name, "json")
    assert folder.studies["2019/IM0001"].relative_path == "2019/IM0001"
    assert folder.overviews()["a"].positive["impacted"] == [48]
    assert everything_in(released) == before


def test_the_migration_changes_nothing_that_a_reader_sees(released):
    def seen():
        folder = ChartFolder(released)
        return folder.studies, folder.overviews(), [folder.record(s.name) for s in folder.charted()]

    before = seen()
    with open_output_folder(released):
        pass
    with contextlib.closing(sqlite3.connect(released / JOURNAL_FILE)) as db:
        assert db.execute("PRAGMA user_version").fetchone() == (journal.FORMAT_VERSION,)
    assert seen() == before


def test_an_interrupted_migration_leaves_the_old_journal(released, monkeypatch):
    before = ChartFolder(released).studies
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(journal.journal_v1, "run_files", lambda folder: 1 / 0)
        with open_output_folder(released):
            pass
    with open_output_folder(released):
        assert ChartFolder(released).studies == before


def test_a_released_folder_is_not_charted_twice_and_reviews_find_it(model, released, tmp_path):
    before, scans = ChartFolder(released).studies, write_released_scans(tmp_path / "moved")
    put(released / "predictions.coco.json", b"mine")
    predict(model, scans, released, ("csv", "html"))
    after = ChartFolder(released).studies
    assert after.keys() == before.keys() and charted(released) == {"a", "2019/IM0001"}
    assert record(released, "a")["orientation"] == {"mirrored": True, "source": "user"}
    old, new = before["2019/IM0001"], after["2019/IM0001"]
    assert new.pixel_digest != old.pixel_digest and old.pixel_digest in new.pixel_digests
    assert (released / "predictions.coco.json").read_bytes() == b"mine"
    assert not list(released.glob("*edited*"))
    assert predict(model, scans, released).already_charted == 2


def test_the_view_follows_a_run_and_parses_no_chart_to_list_it(model, scans, out, monkeypatch):
    predict(model, scans, out)
    view = ChartFolder(out)
    assert view.refreshed() is view and view.file("../a", "json") is None
    predict(model, put(scans / "b.png", "361"), out)
    parsed, loads = [], json.loads
    monkeypatch.setattr(json, "loads", lambda text: parsed.append(text) or loads(text))
    with open_output_folder(out):  # as a run holds it
        assert list(view.refreshed().overviews()) == ["a", "b"]
    assert parsed and not any("outline" in text for text in parsed)


def test_other_folders_are_refused_and_left_alone(scans, out, opg_command):
    with pytest.raises(OpgError, match="not a folder of charts"):
        ChartFolder(scans)
    out.mkdir()
    with contextlib.closing(sqlite3.connect(out / JOURNAL_FILE)) as db:
        db.execute("PRAGMA user_version = 99")
    assert "later version" in opg_command("predict", scans, "--output_dir", out)[1]
    assert [path.name for path in out.iterdir()] == [JOURNAL_FILE]
