import cv2
import numpy as np
import pytest

from opg.charting.suppression import suppress
from opg.geometry import box_iou


@pytest.mark.parametrize("seed", range(5))
def test_suppression_by_box_iou_is_opencvs_nms(seed):
    rng = np.random.default_rng(seed)
    origins, sizes = rng.uniform(0, 100, (60, 2)), rng.uniform(10, 40, (60, 2))
    rectangles = np.hstack([origins, sizes]).tolist()
    expected = cv2.dnn.NMSBoxes(rectangles, np.linspace(1, 0.1, 60).tolist(), 0, 0.3)
    kept = suppress(box_iou(np.hstack([origins, origins + sizes])) > 0.3)
    assert np.flatnonzero(kept).tolist() == list(expected) and not kept.all()
