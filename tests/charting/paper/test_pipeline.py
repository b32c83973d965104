import numpy as np
import pytest

from opg import dentition
from opg.charting import findings, implant_sites
from opg.charting.decoding import Detection
from opg.charting.model_folder import BUNDLED_DIR, read_description
from opg.charting.outputs import NetworkOutputs
from opg.charting.paper.pipeline import PaperPipeline
from opg.config import Config
from opg.dentition import Function
from opg.geometry import Box
from tests.support import box_candidates

PLACES = np.array(read_description(BUNDLED_DIR).calibration.site_places)
PIPELINE = PaperPipeline(Config(), PLACES)
SIZE = np.array([1280, 640])


def test_findings_are_shares_of_the_mask():
    classes = np.zeros((100, 200), int)
    classes[20:40, 60:70] = Function.TOOTH
    classes[35:40, 60:70] = Function.CROWN_BRIDGE
    classes[20:22, 60:70] = Function.BACKGROUND
    classes[60:80, 130:140] = Function.IMPLANT
    classes[60:65, 130:140] = Function.CROWN_BRIDGE
    candidates = box_candidates([(0.2, 0.3, 0.4, 0.35), (0.6, 0.65, 0.8, 0.7)], [{6: 1}, {33: 1}])
    outputs = NetworkOutputs(candidates, np.eye(7)[classes])
    measured = PIPELINE.measure(outputs, [Detection(0, 6, 0.9)])
    (tooth, implant), areas = (each.charted for each in measured), findings.site_table(measured)
    assert (tooth.fdi, implant.kind, implant.fdi // 10) == (16, "implant", 3)
    assert tooth.outline.min(axis=0) == pytest.approx([0.3, 0.2], abs=0.002)
    assert tooth.outline.max(axis=0) == pytest.approx([0.35, 0.4], abs=0.002)
    assert areas[dentition.SITE_INDEX[16]].tolist() == [0.1, 0, 0.25, 0, 0, 0]
    # An implant's crown is no finding of a natural tooth, and its site is missing one.
    assert areas[dentition.SITE_INDEX[implant.fdi]].tolist() == [1, 0, 0, 0, 0, 0.75]
    assert areas[dentition.SITE_INDEX[21]].tolist() == [1, 0, 0, 0, 0, 0]


def test_a_box_puts_outlines_and_the_map_where_they_are_in_the_view():
    candidates = box_candidates([(0.5, 0.5, 1, 1)], [{6: 1}])
    logits = np.eye(7)[np.ones((100, 200), int)]
    outputs = NetworkOutputs(candidates, logits, Box(0.25, 0.1, 0.75, 0.9))
    (tooth,) = (each.charted for each in PIPELINE.measure(outputs, [Detection(0, 6, 1)]))
    assert tooth.outline.min(axis=0) == pytest.approx([0.5, 0.5], abs=0.005)
    assert tooth.outline.max(axis=0) == pytest.approx([0.9, 0.75], abs=0.005)
    whole = outputs.functional_map()
    assert whole.shape == (200, 250) and whole[50:150, 25:225].sum() == whole.sum() == 100 * 200


def placed(study, keep=lambda fdi: True):
    teeth = {o.fdi: o.centre / SIZE for o in study.objects if o.kind == "tooth" and keep(o.fdi)}
    implants = [o for o in study.objects if o.kind == "implant"]
    costs = implant_sites.distance_costs(
        PLACES, teeth, np.array([o.centre / SIZE for o in implants])
    )
    found = implant_sites.assign_sites(costs, list(teeth))
    return list(zip(found, (o.fdi for o in implants), strict=True))


def steps_apart(a, b):
    (arch,) = (arch for arch in dentition.ARCHES if a in arch)
    return abs(arch.index(a) - arch.index(b))


def test_labelled_implants_get_their_labelled_sites(studies):
    pairs = [pair for name in ("360", "399", "405", "410") for pair in placed(studies[name])]
    assert np.mean([ours == theirs for ours, theirs in pairs]) >= 0.7
    assert max(steps_apart(*pair) for pair in pairs) <= 1


@pytest.mark.parametrize("keep", [lambda fdi: fdi > 30, lambda fdi: False], ids=["jaw", "mouth"])
def test_implants_get_sites_without_neighbouring_teeth(studies, keep):
    pairs = placed(studies["72"], keep)
    assert len({ours for ours, _ in pairs}) == 10
    assert max(steps_apart(*pair) for pair in pairs) <= 1
