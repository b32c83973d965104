import json
import os
import shutil
import signal
import sqlite3
import threading
import time

import pytest
from PIL import Image

from opg.batch.batch import Request, chart_files
from opg.batch.reader import Reader
from opg.errors import RefusalError
from opg.reading.radiograph import read_radiograph
from tests.reading.dicom_files import PATIENT, write_dicom
from tests.support import SAMPLE, SAMPLES, rows, start_python

CLEAN = read_radiograph(SAMPLE).pixels


@pytest.fixture
def scans(tmp_path):
    (tmp_path / "scans").mkdir()
    for name in "51", "361", "306":
        shutil.copy(SAMPLES / f"images/{name}.jpg", tmp_path / "scans")
    return tmp_path / "scans"


def test_a_mirrored_dicom_gives_the_clean_chart_and_none_of_its_header(model, chart, tmp_path):
    (tmp_path / "in").mkdir()
    write_dicom(tmp_path / "in/IM0001", CLEAN[:, ::-1], PatientOrientation=["R", "F"])
    write_dicom(tmp_path / "in/DICOMDIR", CLEAN)
    (tmp_path / "in/Thumbs.db").write_bytes(b"\xd0\xcf\x11\xe0\0\0")
    (tmp_path / "in/README").write_text("Exported on Monday")
    tally = chart_files(
        model, [tmp_path / "in"], tmp_path / "out", Request(("csv", "json", "png", "html", "coco"))
    )
    assert (tally.charted, tally.refused, tally.skipped) == (1, 0, 3)
    record = json.loads((tmp_path / "out/IM0001.json").read_text())
    assert record["orientation"] == {"mirrored": True, "source": "file"}
    assert [each["score"] for each in record["findings"]] == chart.scores.ravel().tolist()
    assert record["objects"][0]["outline"][0][0] == pytest.approx(
        1280 - chart.objects[0].outline[0, 0], abs=0.11
    )
    written = b"".join(path.read_bytes() for path in (tmp_path / "out").iterdir())
    assert not any(value.encode() in written for value in PATIENT.values())


def test_chart_anyway_marks_the_chart_and_is_not_remembered(model, tmp_path):
    Image.fromarray(255 - CLEAN).save(tmp_path / "a.png")
    out = tmp_path / "out"
    assert chart_files(model, [tmp_path / "a.png"], out, Request(chart_anyway=True)).charted == 1
    assert all(
        "negative" in (out / name).read_text()
        for name in ("a.json", "a.html", "status.csv", "index.html")
    )
    assert chart_files(model, [tmp_path / "a.png"], out).refused == 1
    assert rows(out / "findings.csv") == []


def test_shards_are_gathered_without_charting_again(model, scans, tmp_path):
    out = tmp_path / "out"
    assert [chart_files(model, [scans], out, Request(shard=(i, 2))).charted for i in (1, 2)] == [
        1,
        2,
    ]
    tally = chart_files(model, [scans], out)
    assert (tally.gathered_from_shards, tally.charted) == (3, 0)
    assert len(rows(out / "findings.csv")) == 3 * 192 and (out / "361.html").exists()


def test_a_killed_run_goes_on_where_it_stopped(model, scans, tmp_path):
    out = tmp_path / "out"
    for name in "7", "8", "9":  # so that work is left, however late the kill comes
        shutil.copy(SAMPLE, scans / f"{name}.jpg")
    process = start_python("-m", "opg", "predict", scans, "--output_dir", out)
    try:
        while not (out / "361.json").exists():  # The second study's files are being written.
            assert process.poll() is None, process.communicate()
            time.sleep(0.002)
    finally:
        process.kill()
        process.communicate()
    tally = chart_files(model, [scans], out)
    assert tally.already_charted >= 1 and tally.charted >= 1 and not tally.refused
    table = rows(out / "findings.csv")
    assert len(table) == len({(r["study"], r["fdi"], r["finding"]) for r in table}) == 6 * 192


def test_another_way_of_charting_replaces_the_chart(model, tmp_path, opg_command):
    chart_files(model, [SAMPLE], tmp_path)
    assert opg_command("predict", SAMPLE, "--output_dir", tmp_path, "--mirrored", "--formats=csv")[
        1
    ].startswith("1 charted")
    assert not (tmp_path / "51.json").exists()  # It told of the other chart.


def test_a_decoder_that_crashes_costs_only_its_own_file(tmp_path):
    reader = Reader()
    reader.read(SAMPLE)
    os.mkfifo(tmp_path / "stuck.dcm")  # Reading it waits, until the decoder is killed.
    threading.Timer(0.2, os.kill, (reader.pid, signal.SIGKILL)).start()
    with pytest.raises(RefusalError, match=r"stuck\.dcm: it crashed its decoder"):
        reader.read(tmp_path / "stuck.dcm")
    assert reader.read(SAMPLE).pixels.shape == (640, 1280)
    reader.close()


def test_a_folder_that_cannot_be_written_is_a_clear_error(tmp_path, opg_command):
    (tmp_path / "file").touch()
    code, stderr = opg_command("predict", SAMPLE, "--output_dir", tmp_path / "file/out")
    assert code == 1 and stderr == f"opg: {tmp_path / 'file/out'}: Not a directory\n"


def test_charts_of_a_later_format_are_left_alone(tmp_path, opg_command):
    journal = sqlite3.connect(tmp_path / ".opg-journal.sqlite")
    journal.execute("PRAGMA user_version = 99")
    journal.close()
    assert "later version" in opg_command("predict", SAMPLE, "--output_dir", tmp_path)[1]
