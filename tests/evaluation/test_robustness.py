import dataclasses

import numpy as np
import pytest

from opg import dentition
from opg.data.study import LabelledObject
from opg.evaluation.robustness import measurement
from opg.evaluation.robustness.alterations import ALTERATIONS
from opg.reading.radiograph import read_radiograph


def flipped(chart, *cells):
    scores = chart.scores.copy()
    for fdi, finding in cells:
        cell = dentition.SITE_INDEX[fdi], dentition.FINDING_INDEX[finding]
        scores[cell] = not chart.positive[cell]
    return dataclasses.replace(chart, scores=scores)


@pytest.mark.parametrize("name", ALTERATIONS)
def test_a_copy_differs_a_little_and_repeats(studies, name):
    study = studies["51"]
    pixels = read_radiograph(study.image_path).pixels
    first, second = (
        ALTERATIONS[name](np.random.default_rng(0), pixels, study.objects) for _ in range(2)
    )
    assert np.array_equal(first.pixels, second.pixels)
    control = pixels if first.control is None else first.control
    assert 0 < np.abs(np.atleast_3d(first.pixels).astype(int) - np.atleast_3d(control)).mean() < 20


def test_changed_cells_are_counted_a_study(chart):
    filled = chart.sites("restoration")
    sound = [fdi for fdi in dentition.SITES if fdi not in filled]
    copy = flipped(chart, *((fdi, "restoration") for fdi in (filled[0], *sound[:2])))
    figures = measurement.summarize_changes([measurement.compare(chart, c) for c in (chart, copy)])
    assert figures["changed cells"] == 1.5
    assert (figures["fillings gained"], figures["fillings lost"]) == (1, 0.5)


def test_a_moved_tooth_must_be_charted_at_its_new_place(chart):
    outline = next(each.outline for each in chart.objects if each.fdi == 13)
    there, elsewhere = (LabelledObject("tooth", 13, (outline - (0, up),)) for up in (0, 60))
    impacted = flipped(chart, (13, "impacted"))
    assert measurement.compare(chart, chart, there).moved == (True, False)
    assert measurement.compare(chart, impacted, elsewhere).moved == (False, False)
    change = measurement.compare(chart, impacted, there)
    assert change.moved == (True, True) and not change.gained.any()


def test_unsure_labels_count_for_nothing():
    truth, positive = np.zeros((1, 32, 6)), np.zeros((1, 32, 6), bool)
    column = dentition.FINDING_INDEX["restoration"]
    truth[0, :12, column] = [1] * 2 + [np.nan] * 10
    positive[0, 1:14, column] = True
    figures = measurement.summarize_errors(truth, positive)
    assert figures["false fillings a study"] == 2
    assert (figures["filling specificity %"], figures["filling sensitivity %"]) == (90, 50)


def test_studies_with_braces_are_measured_apart(model, studies):
    study = dataclasses.replace(studies["51"], flags=frozenset({"braces"}))
    changes, errors = measurement.measure(model, [study], ["resaved"])
    assert list(errors) == ["with braces"] and errors["with braces"]["filling specificity %"] > 80
    assert 0 < changes["resaved"]["score change"] < 4
