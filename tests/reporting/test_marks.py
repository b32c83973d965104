"""Marks and pontics reach the files."""

import dataclasses
import json

import numpy as np
from PIL import ImageColor

from opg.marks import REASONS, Mark, texts_by_site
from opg.reading.radiograph import read_radiograph
from opg.reporting import overlay, records
from opg.reporting.picture import OUTLINE_COLOURS
from opg.reporting.scene import read_scene
from opg.reporting.study_files import RENDERERS, ChartedStudy
from tests.support import ROOT, SAMPLES, rows


def test_every_file_says_why_a_site_is_marked(opg_command, tmp_path):
    assert opg_command("predict", SAMPLES / "images/306.jpg", "--output_dir", tmp_path)[0] == 0
    record = json.loads((tmp_path / "306.json").read_text())
    marks, page = record["marks"], (tmp_path / "306.html").read_text(encoding="utf-8")
    assert marks and record["doubtful"] == sorted({each["fdi"] for each in marks})
    assert {each["reason"] for each in marks} <= REASONS.keys() - {"unsure"}
    assert rows(tmp_path / "marks.csv") == [
        {"study": "306"} | {key: str(value or "") for key, value in each.items()} for each in marks
    ]
    assert all(json.dumps(text) in page for text in texts_by_site(record).values())


def test_a_site_has_all_its_reasons(chart):
    marks = Mark(36, "number"), Mark(11, "presence", "missing"), Mark(36, "finding", "root_filled")
    record = records.chart_record("a", dataclasses.replace(chart, marks=marks))
    assert record["doubtful"] == [11, 36]
    assert texts_by_site(record)[36] == 'The number is uncertain. "Root filled" is uncertain.'


def test_a_chart_of_the_first_release_keeps_its_marks():
    record = json.loads((ROOT / "tests/released/chart_folder/a.json").read_text())
    listed = [row[1:3] for row in records.marks_rows(record)]
    assert listed and listed == [[fdi, "unsure"] for fdi in record["doubtful"]]


def test_a_pontic_is_listed_and_drawn(model, tmp_path):
    radiograph = read_radiograph(SAMPLES / "images/360.jpg")
    study = ChartedStudy("360", radiograph, model.chart(radiograph))
    pontics = study.record["pontics"]
    assert {16, 22, 24} <= set(pontics) <= {16, 22, 24, 26}  # The labels have all four.
    jaws = np.asarray(overlay.draw_overlay(study.picture, study.chart))[: study.picture.size[1]]
    _, x = np.nonzero((jaws == ImageColor.getrgb(OUTLINE_COLOURS["pontic"])).all(axis=2))
    drawn = np.concatenate([study.picture.pontics[fdi][:, 0] for fdi in pontics])
    assert len(x) > 100 and np.allclose([x.min(), x.max()], [drawn.min(), drawn.max()], atol=10)
    (tmp_path / "360.html").write_bytes(RENDERERS["html"](study))
    assert read_scene(tmp_path / "360.html").layers["pontic"].count("M") == len(pontics)
