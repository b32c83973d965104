import json
import shutil

import pytest
from PIL import Image

from opg.batch.batch import chart_files
from opg.errors import OpgError
from tests.support import SAMPLE, SAMPLES, rows

OTHER = SAMPLES / "images/361.jpg"


@pytest.fixture
def scans(tmp_path):
    (tmp_path / "scans").mkdir()
    shutil.copy(SAMPLE, tmp_path / "scans/a.jpg")
    return tmp_path / "scans"


def missing(folder, study):
    found = rows(folder / "findings.csv")
    return [
        int(r["fdi"])
        for r in found
        if (r["study"], r["finding"], r["positive"]) == (study, "missing", "1")
    ]


def test_the_files_say_what_the_api_says(model, chart, scans, tmp_path):
    chart_files(model, [scans], tmp_path / "out")
    table = rows(tmp_path / "out/findings.csv")
    assert list(table[0]) == ["study", "fdi", "finding", "score", "positive", "area"]
    assert [float(row["score"]) for row in table] == chart.scores.ravel().tolist()
    record = json.loads((tmp_path / "out/a.json").read_text())
    assert (record["format_version"], record["decoder"]) == (
        1,
        {"name": "coherence", "optimal": True},
    )
    assert [each["outline"] for each in record["objects"]] == [
        o.outline.tolist() for o in chart.objects
    ]
    assert Image.open(tmp_path / "out/a.png").mode == "RGB"


def test_a_second_run_adds_to_the_first_and_redoes_only_what_changed(model, chart, scans, tmp_path):
    out = tmp_path / "out"
    chart_files(model, [scans], out)
    (tmp_path / "more").mkdir()
    shutil.copy(OTHER, tmp_path / "more/a.jpg")
    tally = chart_files(model, [tmp_path / "more", scans], out)
    assert (tally.charted, tally.already_charted) == (1, 1)
    assert missing(out, "a") == chart.sites("missing") != missing(out, "a.jpg")
    shutil.copy(OTHER, scans / "a.jpg")
    assert chart_files(model, [scans], out).charted == 1
    assert missing(out, "a") == missing(out, "a.jpg")
    assert [row["repeat_of"] for row in rows(out / "status.csv")] == ["", "a"]


def test_a_moved_archive_is_not_charted_twice(model, scans, tmp_path):
    chart_files(model, [scans], tmp_path / "out")
    moved = scans.rename(tmp_path / "moved")
    assert chart_files(model, [moved], tmp_path / "out").already_charted == 1
    assert [row["path"] for row in rows(tmp_path / "out/status.csv")] == [str(moved / "a.jpg")]


def test_a_file_that_went_bad_loses_its_old_chart(model, scans, tmp_path):
    chart_files(model, [scans], tmp_path / "out")
    (scans / "a.jpg").write_bytes(b"")
    assert chart_files(model, [scans], tmp_path / "out").refused == 1
    assert rows(tmp_path / "out/findings.csv") == [] and not any((tmp_path / "out").glob("a.*"))


def test_outputs_never_overwrite_an_input_and_are_never_read_back(model, scans):
    Image.open(SAMPLE).save(scans / "b.png")
    before = (scans / "b.png").read_bytes()
    for _ in range(2):
        chart_files(model, [scans], scans)
        assert [(r["study"], r["status"]) for r in rows(scans / "status.csv")] == [
            ("a", "charted"),
            ("b", "refused"),
        ]
    assert (scans / "b.png").read_bytes() == before


@pytest.mark.parametrize("name", ["studies.csv", "findings.csv"])
def test_someone_elses_tables_are_not_overwritten(model, scans, tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(OpgError, match="overwritten"):
        chart_files(model, [scans], tmp_path)
    assert (tmp_path / name).read_text() == "mine"
