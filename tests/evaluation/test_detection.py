import numpy as np
import pytest
from pycocotools import mask as coco_mask
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from opg.chart import ChartObject
from opg.data.study import LabelledObject
from opg.evaluation.detection import box_metrics, coco_average_precision, detection_metrics
from opg.evaluation.matching import Instance, match, match_instances
from tests.support import rectangle

SHAPE = (100, 300)
NUMBERS = (11, 12, 13, 14, 15)


def truth(fdi, left):
    return LabelledObject("tooth", fdi, (rectangle(left, 20, left + 20, 60),))


def guess(fdi, left, score=0.9):
    return ChartObject("tooth", fdi, score, rectangle(left, 20, left + 20, 60))


def random_studies(seed):
    rng = np.random.default_rng(seed)
    for _ in range(12):
        labelled = [truth(fdi, 40 * (fdi - 10)) for fdi in NUMBERS if rng.random() < 0.8]
        numbers = rng.choice(NUMBERS, 7).tolist()
        yield [guess(n, 40 * (n - 10) + rng.normal(0, 6), rng.random()) for n in numbers], labelled


def coco_ap(studies, iou=None, kind="segm"):
    truths, guesses = [], []
    for image, (predicted, labelled) in enumerate(studies):
        for each in labelled:
            polygon = [each.polygons[0].ravel().tolist()]
            record = {"image_id": image, "category_id": each.fdi, "segmentation": polygon}
            record["bbox"] = [*each.polygons[0][0], 20, 40]
            truths.append({"id": len(truths) + 1, "iscrowd": 0, "area": 800, **record})
        for each in predicted:
            (rle,) = coco_mask.frPyObjects([each.outline.ravel().tolist()], *SHAPE)
            guesses.append(
                {
                    "image_id": image,
                    "category_id": each.fdi,
                    "segmentation": rle,
                    "bbox": [*each.outline[0], 20, 40],
                    "score": each.score,
                }
            )
    coco = COCO()
    images = [{"id": n, "height": SHAPE[0], "width": SHAPE[1]} for n in range(len(studies))]
    coco.dataset = {
        "info": {},
        "images": images,
        "annotations": truths,
        "categories": [{"id": n} for n in NUMBERS],
    }
    coco.createIndex()
    evaluation = COCOeval(coco, coco.loadRes(guesses), kind)
    if iou:
        evaluation.params.iouThrs = np.array([iou])
        evaluation.params.recThrs = np.linspace(0, 1, 5001)  # so dense that it is all-point AP
    evaluation.evaluate()
    evaluation.accumulate()
    return evaluation.eval["precision"][:, :, :, 0, -1].mean()


def measure(studies, weights=None):
    matches = [match(*study, SHAPE) for study in studies]
    boxes = [
        match_instances(list(map(Instance.of, ours)), theirs, None) for ours, theirs in studies
    ]
    weights = np.array([weights or [1] * len(studies)])
    metrics = detection_metrics(matches, weights) | box_metrics(boxes, weights)
    metrics["coco_ap"] = coco_average_precision(matches, weights)
    return {name: values[0] for name, values in metrics.items()}


@pytest.mark.parametrize("seed", range(3))
def test_ap_agrees_with_pycocotools(seed):
    studies = list(random_studies(seed))
    ours = measure(studies)
    assert ours["ap50"] == pytest.approx(coco_ap(studies, 0.5), abs=1e-3)
    assert ours["ap70"] == pytest.approx(coco_ap(studies, 0.7), abs=1e-3)
    assert ours["box_ap50"] == pytest.approx(coco_ap(studies, 0.5, "bbox"), abs=1e-3)
    assert ours["coco_ap"] == pytest.approx(coco_ap(studies), abs=1e-9)


def test_a_weight_is_that_many_copies_of_a_study():
    studies, weights = list(random_studies(0)), [2, 0, 1, 3] * 3
    copies = [study for study, weight in zip(studies, weights, strict=True) for _ in range(weight)]
    assert measure(studies, weights) == pytest.approx(measure(copies), nan_ok=True)


def test_a_worked_example():
    labelled = [truth(11, 0), truth(12, 40), truth(13, 80), truth(14, 120)]
    # One right, one that barely overlaps, one with the wrong number, and one tooth missed.
    ours = measure([([guess(11, 0), guess(12, 55), guess(15, 80)], labelled)])
    assert (ours["ap0"], ours["ap50"]) == (2 / 4, 1 / 4)
    assert (ours["fa"], ours["da"]) == (1 / 6, 4 / 6)
    assert (ours["detection_sensitivity"], ours["detection_precision"]) == (2 / 4, 2 / 3)
    assert ours["iou"] == pytest.approx((20 + 5) / (20 + 35 + 20 + 20 + 20))


def test_each_tooth_is_right_wrongly_numbered_missed_or_false():
    labelled = [truth(11, 0), truth(12, 40), truth(13, 80)]
    # The first tooth is charted twice, and its likelier number is the wrong one.
    predicted = [guess(14, 0, 1), guess(11, 0), guess(15, 40)]
    pairs = match(predicted, labelled, SHAPE).tooth_pairs()
    assert sorted(pairs) == [(0, 4), (1, 1), (2, 5), (3, 0)]


def test_an_empty_chart_scores_nothing():
    ours = measure([([], [truth(11, 0)])])
    assert (ours["ap50"], ours["fa"], ours["iou"]) == (0, 0, 0)
