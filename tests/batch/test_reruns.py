"""What a second run makes of files that were added, changed, moved or removed."""

import io
import json
import shutil

import numpy as np
import pytest
from PIL import ImageOps

import opg
from opg.batch import identity
from opg.batch.chart_folder import ChartFolder
from opg.batch.discovery import find_inputs
from opg.batch.entry import Entry
from opg.errors import OpgError
from tests.batch.archives import charted, encoded, picture, predict, put, record, status
from tests.reading.dicom_files import write_dicom

pytestmark = pytest.mark.usefixtures("quick")


def test_a_second_run_adds_to_the_first(model, scans, out, tmp_path):
    predict(model, scans, out)
    tally = predict(model, [put(tmp_path / "more/a.png", "361").parent, scans], out)
    assert (tally.charted, tally.already_charted) == (1, 1)
    assert charted(out) == {"a", "a.png"}
    assert set(status(out, "opg_version").values()) == {opg.__version__}


@pytest.mark.parametrize("content", [b"", encoded("51")[:999]], ids=["empty", "truncated"])
def test_a_file_that_became_unreadable_keeps_its_chart(model, scans, out, content):
    predict(model, scans, out)
    before = record(out, "a")
    put(scans / "a.png", content)
    assert predict(model, scans, out).refused == 1
    assert charted(out) == {"a"} and record(out, "a") == before
    assert "kept this chart" in status(out, "cause")["a"]
    put(scans / "a.png", "51")
    assert predict(model, scans, out).already_charted == 1 and status(out, "cause") == {"a": ""}


def test_chart_anyway_marks_the_chart_and_is_remembered(model, scans, out):
    negative = io.BytesIO()
    ImageOps.invert(picture("51")).save(negative, "PNG")
    put(scans / "a.png", negative.getvalue())
    assert predict(model, scans, out).refused == 1
    assert predict(model, scans, out, chart_anyway=True).charted == 1
    assert predict(model, scans, out).already_charted == 1
    assert predict(model, scans, out, ("html",)).charted == 1
    for name in "a.json", "a.html", "status.csv", "index.html":
        assert "negative" in (out / name).read_text(encoding="utf-8")


def test_mirrored_holds_until_nomirrored(scans, out, opg_command):
    def mirrored_after(*flags):
        assert opg_command("predict", scans, "--output_dir", out, *flags)[0] == 0
        return record(out, "a")["orientation"]["mirrored"]

    assert mirrored_after("--formats=json", "--mirrored")
    assert mirrored_after("--formats=json")
    (scans / "a.png").rename(scans / "b.png")
    assert mirrored_after("--formats=png")
    assert not mirrored_after("--formats=csv", "--nomirrored")  # The JSON is brought up to date.


@pytest.mark.parametrize("transfer", [shutil.copytree, shutil.move])
def test_a_copied_or_moved_project_has_each_study_once(model, scans, out, tmp_path, transfer):
    put(scans / "2019/empty.png", b"")
    put(scans / "2019/a.png", "51")
    predict(model, scans, out)
    transfer(tmp_path / "project", tmp_path / "new")
    tally = predict(model, tmp_path / "new/scans", tmp_path / "new/charts")
    assert (tally.charted, tally.already_charted, tally.refused) == (0, 2, 1)
    assert status(tmp_path / "new/charts", "path") == {
        study: str(tmp_path / f"new/scans/{study}.png") for study in ("a", "2019/a", "2019/empty")
    }


@pytest.mark.parametrize("name", ["a.png", "2020/b.bmp"])
@pytest.mark.parametrize("kind", ["PNG", "BMP"])
def test_a_renamed_or_reencoded_file_is_the_same_study(model, scans, out, name, kind):
    predict(model, scans, out)
    (scans / "a.png").unlink()
    put(scans / name, encoded("51", kind))
    predict(model, scans, out)
    assert status(out, "path") == {"a": str(scans / name)} and status(out, "cause") == {"a": ""}


def test_two_files_that_swap_names_keep_their_studies(model, scans, out):
    put(scans / "b.png", "361")
    predict(model, scans, out)
    put(scans / "a.png", "361")
    put(scans / "b.png", "51")
    assert predict(model, scans, out).already_charted == 2
    assert status(out, "path") == {"a": str(scans / "b.png"), "b": str(scans / "a.png")}


def test_a_second_copy_is_charted_as_a_repeat_of_the_earlier_study(model, scans, out):
    predict(model, scans, out)
    assert predict(model, put(scans / "0.png", "51"), out).charted == 1
    assert status(out, "repeat_of") == {"0": "a", "a": ""}


def test_another_patient_at_the_same_path_replaces_no_chart(model, scans, out, log):
    predict(model, scans, out)
    first = record(out, "a")
    put(scans / "a.png", "361")
    predict(model, scans, out, ("csv", "json", "coco"))
    assert "a: its file now holds another radiograph, which becomes the study a~2" in log.text
    assert record(out, "a") == first and record(out, "a~2")["findings"] != first["findings"]
    assert status(out, "path") == {"a": "", "a~2": str(scans / "a.png")}
    assert len(json.loads((out / "predictions.coco.json").read_text())["images"]) == 1
    put(scans / "a.png", "51")
    assert predict(model, scans, out).already_charted == 1
    assert status(out, "path") == {"a": str(scans / "a.png"), "a~2": ""}


def test_a_file_that_changes_during_the_run_replaces_no_chart(model, scans, out, monkeypatch):
    predict(model, scans, out)
    first = record(out, "a")
    put(scans / "a.png", "361")
    monkeypatch.setattr("opg.batch.registration.read_pixel_digests", lambda path: [])
    assert predict(model, scans, out).refused == 1 and record(out, "a") == first


def test_a_chart_whose_files_were_removed_is_named_and_has_no_dead_link(model, scans, out, log):
    put(scans / "empty.png", b"")
    predict(model, scans, out, ("csv", "html"))
    assert "./a.html" in (out / "index.html").read_text(encoding="utf-8")
    for file in scans / "a.png", scans / "empty.png", out / "a.html":
        file.unlink()
    with pytest.raises(OpgError, match="no radiograph found"):
        predict(model, scans, out)
    assert "charts whose file is gone: 1 (a)" in log.text and "--remove" in log.text
    assert status(out, "cause") == {"a": "its file is gone"} and charted(out) == {"a"}
    assert "./a.html" not in (out / "index.html").read_text(encoding="utf-8")


def test_a_summary_names_the_charts_that_lost_their_file(model, scans, out, tmp_path, opg_command):
    put(scans / "b.png", "361")
    put(scans / "c.png", "306")
    predict(model, scans, out)
    (scans / "a.png").unlink()
    (scans / "b.png").write_bytes(b"")  # Its chart is still that of its file.
    predict(model, scans, out)
    code, stderr = opg_command("summarize", out, "--output_dir", tmp_path / "tables")
    assert code == 0 and "gone or holds another radiograph: a. " in stderr


def test_files_that_an_old_window_left_blank_alike_are_not_repeats(model, scans, out):
    for patient in "51", "361":
        pixels = np.asarray(picture(patient)).astype(np.uint16)
        write_dicom(scans / patient, pixels, WindowCenter=4000, WindowWidth=10)
    predict(model, [scans / "51", scans / "361"], out)
    first, second = ChartFolder(out).charted()
    assert first.pixel_digest != second.pixel_digest and not first.repeat_of + second.repeat_of


def test_nothing_is_decoded_to_match_unchanged_moved_or_added_files(scans):
    put(scans / "new.png", "361")
    inputs = find_inputs([scans]).inputs
    entry = Entry("old", "/gone/old.png", 1, "charted", file_digest=inputs[0].digest)
    decoded = []
    pairs = identity.match_studies(inputs, [entry], lambda files: decoded.extend(files) or [])
    assert pairs == {scans / "a.png": entry} and decoded == []


def test_shards_are_gathered_without_charting_again(model, scans, out):
    put(scans / "a.bmp", "361")
    put(scans / "c.png", "306")
    assert [predict(model, scans, out, shard=(i, 2)).charted for i in (1, 2)] == [1, 2]
    tally = predict(model, scans, out)
    assert (tally.gathered_from_shards, tally.charted) == (3, 0)
    assert charted(out) == {"a.png", "a.bmp", "c"} and record(out, "c")["study"] == "c"


def test_shards_and_their_folder_share_names_and_what_was_said(model, scans, out):
    predict(model, scans, out, shard=(0, 1), mirrored=True)
    assert predict(model, scans, out).gathered_from_shards == 1
    (scans / "a.png").rename(scans / "b.png")
    predict(model, scans, out, shard=(0, 2))
    assert record(out / "shard-0-of-2", "a")["orientation"]["mirrored"]
