import pytest

from opg.charting.compact.probabilities import Evidence
from opg.dentition import Function
from tests.charting.compact.scenes import drawn
from tests.support import SAMPLES

TEETH = [("tooth", 25, (100, 100, 150, 200)), ("tooth", 26, (138, 100, 200, 200))]


@pytest.mark.parametrize("function", [Function.RESTORATION, Function.CROWN_BRIDGE])
@pytest.mark.parametrize(
    "pieces, owners, contested",
    [
        ([(136, 170, 180, 190)], [False, True], False),  # Its edge is in the neighbour's mask.
        ([(110, 170, 148, 190)], [True, False], False),
        ([(126, 170, 180, 190)], [True, True], False),  # It reaches well into both.
        ([(136, 170, 180, 190), (110, 170, 118, 178)], [True, True], False),
        ([(140, 170, 153, 190)], [False, True], True),  # It lies where the masks overlap.
    ],
)
def test_a_piece_belongs_to_one_tooth_unless_it_spans_two(function, pieces, owners, contested):
    outputs, objects = drawn(TEETH, [(function, piece) for piece in pieces])
    evidence = Evidence.of(outputs, objects)
    assert (outputs.shares[:, function, 1] > 0.9).all()
    assert (evidence.shares[:, function, 1] > 0.5).tolist() == owners
    assert evidence.contested.tolist() == [contested] * 2


def test_a_tooth_that_is_not_charted_takes_nothing_away():
    outputs, objects = drawn(TEETH, [(Function.RESTORATION, (136, 170, 180, 190))])
    assert Evidence.of(outputs, objects[:1]).shares[0, Function.RESTORATION, 1] > 0.9


def test_a_crowned_tooth_does_not_get_the_filling_that_touches_it(model):
    chart = model.chart(SAMPLES / "images/361.jpg")
    assert 27 in chart.sites("restoration") and 26 not in chart.sites("restoration")
