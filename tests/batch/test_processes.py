"""Runs as a user makes them: with real processes, and the model at every file."""

import json
import os
import shutil
import signal
import sys
import time

import numpy as np
import pytest
from PIL import Image

import opg
from opg.batch.isolation import IsolatedProcess
from opg.batch.run import FORMATS
from opg.batch.worker_pool import default_workers
from opg.errors import RefusalError
from opg.reading.radiograph import read_radiograph
from tests.batch.archives import charted, everything_in, predict, put, record, status
from tests.reading.dicom_files import PATIENT, write_dicom
from tests.support import SAMPLE, finish, rows, start_python


def test_the_files_say_what_the_api_says_and_nothing_of_the_header(model, chart, tmp_path, out):
    put(tmp_path / "in/Thumbs.db", b"\xd0\xcf\x11\xe0\0\0")
    put(tmp_path / "in/README", b"Exported on Monday")
    flipped = read_radiograph(SAMPLE).pixels[:, ::-1]
    write_dicom(tmp_path / "in/IM0001", flipped, PatientOrientation=["R", "F"])
    write_dicom(tmp_path / "in/DICOMDIR", flipped)
    tally = predict(model, tmp_path / "in", out, FORMATS, workers=None)
    assert (tally.charted, tally.refused, tally.skipped) == (1, 0, 3)
    table, written = rows(out / "findings.csv"), record(out, "IM0001")
    assert list(table[0]) == ["study", "fdi", "finding", "score", "positive", "area"]
    assert [float(row["score"]) for row in table] == chart.scores.ravel().tolist()
    assert [each["score"] for each in written["findings"]] == chart.scores.ravel().tolist()
    assert written["orientation"] == {"mirrored": True, "source": "file"}
    assert written["decoder"] == {"name": "coherence", "optimal": True}
    for each, found in zip(written["objects"], chart.objects, strict=True):
        assert np.allclose(each["outline"], found.outline * [-1, 1] + [1280, 0], atol=0.11)
    assert Image.open(out / "IM0001.png").mode == "RGB"
    coco = json.loads((out / "predictions.coco.json").read_text())
    assert coco["images"][0]["width"] == 1280
    assert coco["info"]["opg_version"] == written["opg_version"] == opg.__version__
    assert not any(value.encode() in everything_in(out) for value in PATIENT.values())


def test_worker_processes_give_the_same_chart(model, chart, tmp_path, out):
    put(tmp_path / "in/empty.png", b"")
    shutil.copy(SAMPLE, tmp_path / "in")
    predict(model, [tmp_path / "in", tmp_path / "absent.png"], out, workers=3)
    assert status(out) == {"51": "charted", "absent": "refused", "empty": "refused"}
    scores = [each["score"] for each in record(out, "51")["findings"]]
    assert scores == pytest.approx(chart.scores.ravel().tolist(), abs=1e-4)


@pytest.mark.parametrize(
    "files, cores, gigabytes, expected",
    [(1000, 32, 64, 32), (1000, 16, 4, 5), (1000, 8, 0.1, 1), (5, 32, 64, 2), (20, 32, 64, 5)],
)
def test_default_workers_fit_the_cores_files_and_memory(files, cores, gigabytes, expected):
    assert default_workers(files, cores, gigabytes * 10**9) == expected


@pytest.mark.skipif(sys.platform == "win32", reason="Ctrl-C cannot be sent to one process there")
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_stopped_run_goes_on_where_it_stopped(model, scans, out, stop, quick):
    for name in "bcdefgh":  # so that work is left, however late the signal comes
        put(scans / f"{name}.png", "51")
    # A shell that starts the tests in the background has them ignore Ctrl-C.
    script = "import signal, sys; from opg.cli.main import main\n"
    script += "signal.signal(signal.SIGINT, signal.default_int_handler); sys.exit(main())"
    flags = "--output_dir", out, "--formats=csv,json", "--workers=1"
    process = start_python("-c", script, "predict", scans, *flags)
    while not (out / "b.json").exists() and process.poll() is None:
        time.sleep(0.01)
    process.send_signal(stop)
    done = finish(process)
    if stop == signal.SIGINT:
        assert done.returncode == 130 and "Traceback" not in done.stderr
        assert (status(out)["a"], status(out)["h"]) == ("charted", "unfinished")
    tally = predict(model, scans, out)
    assert tally.already_charted >= 1 and tally.charted >= 1 and not tally.refused
    assert charted(out) == set("abcdefgh")


def test_a_decoder_that_crashes_costs_only_its_own_file():
    process = IsolatedProcess()
    with pytest.raises(RefusalError, match="it crashed its decoder"):
        process.call(os._exit, 1)
    assert process.call(read_radiograph, SAMPLE).pixels.shape == (640, 1280)
    process.close()
