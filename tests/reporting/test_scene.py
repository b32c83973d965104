"""A report's drawing can be read back, from either release."""

import pytest

from opg.errors import OpgError
from opg.reading.radiograph import read_radiograph
from opg.reporting.scene import draw_scene, read_scene
from opg.reporting.study_files import RENDERERS, ChartedStudy
from tests.support import ROOT, SAMPLE


def test_a_scene_is_read_back_as_it_was_drawn(chart, tmp_path):
    study = ChartedStudy("<path data-site=1 d=M0Z>", read_radiograph(SAMPLE), chart)
    (tmp_path / "a.html").write_bytes(RENDERERS["html"](study))
    assert read_scene(tmp_path / "a.html") == draw_scene(study.picture)
    (tmp_path / "a.html").write_bytes(bytes(range(256)))
    with pytest.raises(OpgError, match=r"a\.html: a damaged report"):
        read_scene(tmp_path / "a.html")


def test_a_report_of_the_first_release_is_read():
    """The file is its report of study 361 to the end of the drawing, with the JPEG cut short."""
    scene = read_scene(ROOT / "tests/released/report_start.html")
    assert scene.size == (1400, 724) and scene.jpeg.startswith(b"\xff\xd8")
    assert len(scene.outlines) == 20
    drawn = [name for name, path in scene.layers.items() if path]
    assert drawn == ["impaction", "crown_bridge", "restoration", "root_filling"]
