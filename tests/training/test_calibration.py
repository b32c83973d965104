import dataclasses

import cv2
import numpy as np
import pytest
import sklearn.metrics

import opg
from opg import dentition
from opg.charting.calibration import Calibration, choose_pipeline
from opg.charting.compact.anatomy import Anatomy
from opg.charting.compact.review_marks import MARK
from opg.charting.paper.coherence import Coherence
from opg.config import DECODERS, Config
from opg.errors import UsageError
from opg.geometry import Box
from opg.reading.radiograph import read_radiograph
from opg.training.calibration.calibrate import FEW_CASES, _fitted, calibrate
from opg.training.calibration.fitting import fit_mark_risk, fit_threshold
from opg.training.calibration.refit import refit
from opg.training.calibration.site_places import mean_site_places
from opg.training.calibration.trials import Trial, run_trials

SIZES = {"height": 128, "width": 256}
PAPER = Config().override(
    {
        f"{network}.{side}": n
        for network in ("segmentation", "localization")
        for side, n in SIZES.items()
    }
    | {"segmentation.crop": 64}
)


class LabelsAsNetworks:
    """Proposes a study's labelled teeth at one probability, and a stray tooth 38 at another."""

    def __init__(self, study, true, stray):
        framing = read_radiograph(study.image_path).framing
        teeth = study.objects
        outlines = [framing.to_relative(tooth.polygons[0]) for tooth in teeth]
        outlines.append(np.array([[0.05, 0.05], [0.1, 0.05], [0.1, 0.2], [0.05, 0.2]]))
        classes = [dentition.detection_class("tooth", n) for n in [*(t.fdi for t in teeth), 38]]
        self.probabilities = np.eye(34)[classes] * np.c_[[true] * len(teeth) + [stray]]
        self.probabilities[:, 0] = 1 - self.probabilities.sum(axis=1)
        boxes = list(map(Box.around, outlines))
        self.boxes = np.array([dataclasses.astuple(box)[:4] for box in boxes])
        self.masks = np.zeros((len(boxes), 28, 28, 1), np.float32)
        for mask, box, outline in zip(self.masks, boxes, outlines, strict=True):
            cv2.fillPoly(mask, [(box.to_relative(outline) * 28).astype(np.int32)], 1)
        self.runs = 0

    def segment(self, pixels):
        self.runs += 1
        return np.eye(7)[np.full(pixels.shape, dentition.Function.TOOTH)]

    def propose(self, pixels, functional):
        return None, self.probabilities, self.boxes

    def outline(self, features, boxes):
        return self.masks


@pytest.fixture
def study(studies):
    """With three teeth whose masks do not touch, so that Eq. 1 has no reason to drop one."""
    teeth = tuple(each for each in studies["51"].objects if each.fdi in (13, 23, 35))
    assert len(teeth) == 3
    return dataclasses.replace(studies["51"], objects=teeth)


@pytest.fixture
def bundled(model):
    return model.description.calibration


@pytest.mark.parametrize("true, stray, runs", [(0.28, 0.15, 1), (0.06, 0.015, 2), (0.9, 0.65, 1)])
def test_every_decoder_is_set_between_the_true_teeth_and_a_stray_one(
    study, bundled, true, stray, runs
):
    networks = LabelsAsNetworks(study, true, stray)
    fitted = calibrate(networks, PAPER, (), [study], bundled)
    assert networks.runs == runs and tuple(fitted.operating_points) == DECODERS
    for point in fitted.record()["operating_points"].values():
        assert stray < point["cutoff"] < true
    assert Calibration.from_record(fitted.record(), PAPER) == fitted


def test_the_search_goes_below_its_grid_when_the_lowest_value_is_best(study, bundled):
    networks = LabelsAsNetworks(study, 0.06, 0.002)
    networks.probabilities[:1, 1:] /= 10
    fitted = calibrate(networks, PAPER, (), [study], bundled)
    assert {point["cutoff"] for point in fitted.record()["operating_points"].values()} == {0.003}


def test_only_the_named_decoders_are_fitted(study, bundled):
    networks = LabelsAsNetworks(study, 0.28, 0.15)
    fitted = calibrate(networks, PAPER, (), [study], bundled, decoders=["coherence"])
    assert fitted.operating_points["coherence"].decoder == Coherence(0.2)
    assert fitted.operating_points["nms"].decoder == bundled.operating_points["nms"].decoder
    assert fitted.site_places == bundled.site_places


def test_too_few_cases_change_nothing(model, studies, bundled):
    few, config = [studies["51"]], model.description.config
    assert calibrate(model.networks, config, few, few, bundled, 33, ["coherence"]) == bundled


@pytest.mark.parametrize("scale, risk", [(0.5, 0.43), (0.01, 0.1), (5, 1)])
def test_the_fitted_risk_marks_a_seventh_of_the_sites_within_its_limits(scale, risk):
    assert fit_mark_risk(scale * np.linspace(0, 1, 3200)) == pytest.approx(risk, abs=0.002)


def test_the_risk_is_fitted_only_if_there_are_enough_studies(model, studies, bundled):
    point, trial = bundled.operating_points["coherence"], Trial(Anatomy(0.4))
    config = model.description.config
    run_trials(
        choose_pipeline(config, bundled.site_places), model.networks, [studies["51"]], [trial]
    )
    start = dataclasses.replace(point, thresholds=point.thresholds | {MARK: 7})
    assert _fitted(start, trial, [], config).thresholds[MARK] == 7
    trial.outcomes *= FEW_CASES
    assert 0.1 <= _fitted(start, trial, [], config).thresholds[MARK] <= 1


def test_thresholds_on_probabilities_are_not_taken_for_area_fractions(bundled):
    point = calibrate(None, PAPER, (), [], bundled).operating_points["coherence"]
    assert isinstance(bundled.operating_points["coherence"].decoder, Anatomy)
    assert isinstance(point.decoder, Coherence) and point.thresholds["restoration"] < 0.1


@pytest.mark.parametrize("positives, threshold", [(3, 0.5), (10, 0.8)])
def test_a_few_cases_cannot_raise_a_threshold_over_a_half(positives, threshold):
    truth = np.repeat([1, 0], [positives, 5])
    assert fit_threshold(truth, np.where(truth, 0.9, 0.7)) == pytest.approx(threshold)


def test_site_places_are_symmetrical_and_in_the_order_of_the_arches(studies):
    places = np.array(mean_site_places(list(studies.values())))
    mirrored = places[dentition.MIRRORED_SITE_ORDER] * (-1, 1) + (1, 0)
    assert places == pytest.approx(mirrored, abs=2e-4)
    upper, lower = (places[[dentition.SITE_INDEX[n] for n in arch]] for arch in dentition.ARCHES)
    assert (np.diff([upper[:, 0], lower[:, 0]]) > 0).all() and (upper[:, 1] < lower[:, 1]).all()
    assert mean_site_places([dataclasses.replace(studies["51"], objects=())]) is None


def test_a_refitted_model_has_the_thresholds_with_the_best_f1(model, studies):
    val = [studies["361"], studies["399"]]
    charting = dataclasses.replace(
        model.description.config.charting, decoder="argmax_nms", probabilities=False
    )
    other = refit(model, charting, val)
    assert (other.folder, other.runtime, other.decoder) == (model.folder, "litert", "argmax_nms")
    assert other.with_threads(9).description.id == other.description.id != model.description.id
    charts, column = [other.chart(s.image_path) for s in val], opg.FINDINGS.index("restoration")
    assert all(np.array_equal(chart.scores, chart.areas) for chart in charts)
    truth = np.concatenate([study.findings[:, column] for study in val])
    scores = np.concatenate([chart.scores[:, column] for chart in charts])[~np.isnan(truth)]
    truth = truth[~np.isnan(truth)]
    best = max(sklearn.metrics.f1_score(truth, scores >= each) for each in set(scores))
    assert sklearn.metrics.f1_score(truth, scores >= other.thresholds[column]) == best > 0.5


def test_a_step_that_the_networks_lack_is_refused(model, bundled):
    calibration = calibrate(None, PAPER, (), [], bundled)
    description = dataclasses.replace(model.description, config=PAPER, calibration=calibration)
    with pytest.raises(UsageError, match="close_look needs"):
        refit(opg.Model(description=description), model.description.config.charting, [])
