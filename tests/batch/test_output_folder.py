"""A run destroys no file of the user's, and no odd name stops it."""

import json
import os
import sys

import pytest

from opg.errors import OpgError
from tests.batch.archives import charted, encoded, predict, put, status

pytestmark = pytest.mark.usefixtures("quick")


@pytest.mark.parametrize("name", ["studies.csv", "findings.csv", "status.csv"])
def test_someone_elses_tables_are_not_overwritten(model, scans, out, name):
    put(out / name, b"mine")
    with pytest.raises(OpgError, match="overwritten"):
        predict(model, scans, out)
    assert [(path.name, path.read_bytes()) for path in out.iterdir()] == [(name, b"mine")]


def test_a_table_added_after_a_run_without_it_is_not_overwritten(model, scans, out):
    predict(model, scans, out, ("json",))
    put(out / "findings.csv", b"mine")
    predict(model, scans, out, ("json",))
    with pytest.raises(OpgError, match=r"findings\.csv would be overwritten"):
        predict(model, scans, out)
    assert (out / "findings.csv").read_bytes() == b"mine"


def test_an_edited_table_is_set_aside(model, scans, out):
    for edit in b"first", b"second":
        predict(model, scans, out)
        put(out / "findings.csv", edit)
    predict(model, scans, out)
    assert [p.read_bytes() for p in sorted(out.glob("findings.edited-*"))] == [b"first", b"second"]
    assert charted(out) == {"a"}


def test_an_edited_file_of_a_study_is_not_overwritten(model, scans, out):
    predict(model, scans, out)
    put(out / "a.json", b"mine")
    assert predict(model, scans, out, mirrored=True).refused == 1
    assert (out / "a.json").read_bytes() == b"mine" and charted(out) == {"a"}


def test_outputs_never_overwrite_an_input_and_are_never_read_back(model, scans):
    put(scans / "b.bmp", "51")
    for _ in range(2):
        predict(model, scans, scans, ("png", "html"))
        assert status(scans) == {"a": "refused", "b": "charted"}
    assert (scans / "a.png").read_bytes() == encoded("51")


def test_no_study_takes_a_name_that_the_folder_needs(model, scans, out):
    names = "a.json/x", "index", "predictions.labels", "reviews/ana/x", "status.csv/x"
    for name in names:
        put(scans / f"{name}.png", "51")
    assert predict(model, scans, out, ("csv", "json", "coco")).charted == 6
    assert not (out / "reviews").exists()
    assert json.loads((out / "predictions.labels.json").read_text())[0]["name"]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems do not allow these names")
def test_odd_names_do_not_stop_the_run(model, scans, out):
    put(scans / os.fsdecode(b"\xe9" * 200) / "b.png", "51")
    put(scans / ("x" * 251 + ".png"), "51")
    for name in "loop.png", "loop":
        (scans / name).symlink_to(name)
    (scans / "up").symlink_to(scans)
    os.mkfifo(scans / "pipe.png")
    for _ in range(2):
        assert predict(model, scans, out).refused == 2
        assert len(charted(out)) == 3 and len(status(out)) == 5


def test_a_chart_that_cannot_be_written_costs_only_its_own_file(model, scans, out):
    put(scans / "2019/b.png", "51")
    put(out / "2019", b"a file where the folder would go")
    predict(model, scans, out)
    assert status(out) == {"2019/b": "refused", "a": "charted"}


def test_a_zip_or_pdf_is_listed_as_not_read(scans, out, opg_command):
    put(scans / "old.ZIP", b"PK\3\4")
    put(scans / "a.pdf", b"%PDF-1.7")
    code, stderr = opg_command("predict", scans, "--output_dir", out, "--formats=csv")
    assert code == 0 and "1 charted, 2 not read" in stderr
    assert status(out) == {"a": "charted", "a.pdf": "not read", "old.ZIP": "not read"}
    assert "unpack it" in status(out, "cause")["old.ZIP"]


def test_a_folder_that_cannot_be_written_is_a_clear_error(scans, tmp_path, opg_command):
    (tmp_path / "file").touch()
    code, stderr = opg_command("predict", scans, "--output_dir", tmp_path / "file/out")
    assert code == 1 and stderr.startswith(f"opg: {tmp_path / 'file'}") and stderr.count("\n") == 1
