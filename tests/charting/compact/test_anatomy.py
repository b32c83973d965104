import numpy as np

from opg import dentition
from opg.charting.compact.anatomy import Anatomy
from opg.charting.model_folder import BUNDLED_DIR, read_description
from opg.charting.outputs import NetworkOutputs
from opg.charting.paper.coherence import Coherence
from opg.dentition import Function
from tests.support import box_candidates

PLACES = np.array(read_description(BUNDLED_DIR).calibration.site_places)


def numbers(teeth, anatomy=True, function=Function.TOOTH):
    """`teeth` gives each one's x, and its probabilities by FDI number."""
    candidates = box_candidates(
        [(0.3, x - 0.012, 0.5, x + 0.012) for x in teeth],
        [
            {dentition.detection_class("tooth", n): p for n, p in ps.items()}
            for ps in teeth.values()
        ],
    )
    outputs = NetworkOutputs(candidates, 9 * np.eye(7)[np.full((200, 400), function)])
    decoded = Anatomy(0.2).decode(outputs, PLACES) if anatomy else Coherence(0.2).decode(outputs)
    return [dentition.SITES[d.class_ - 1] for d in sorted(decoded.detections)]


SWAPPED = {0.59: {24: 0.6, 23: 0.4}, 0.62: {23: 0.6, 24: 0.4}}


def test_teeth_keep_their_order():
    assert numbers(SWAPPED, anatomy=False) == [24, 23]
    assert numbers(SWAPPED) == [23, 24]


def test_transposed_and_impacted_teeth_escape_it():
    assert numbers({0.59: {24: 0.95, 23: 0.05}, 0.62: {23: 0.95, 24: 0.05}}) == [24, 23]
    assert numbers(SWAPPED, function=Function.IMPACTION) == [24, 23]


def test_a_wide_gap_means_a_missing_tooth():
    assert numbers({0.59: {23: 1}, 0.62: {24: 0.6, 25: 0.4}}) == [23, 24]
    assert numbers({0.59: {23: 1}, 0.66: {24: 0.6, 25: 0.4}}) == [23, 25]


def test_a_sure_tooth_is_kept_under_its_second_number_and_an_unlikely_one_is_not():
    teeth = {0.59: {23: 1}, 0.62: {23: 0.9, 24: 0.1}, 0.7: {26: 0.1}}
    assert numbers(teeth, anatomy=False) == [23]
    assert numbers(teeth) == [23, 24]
