import numpy as np
import pytest

from opg.geometry import Box
from opg.resizing import scale_labels, scale_pixels

BOX = Box(top=10, left=20, bottom=30, right=60)


def test_points_are_x_y_and_boxes_start_from_the_top():
    assert Box.around([(60, 10), (20, 30), (40, 15)]) == BOX
    assert BOX.size.tolist() == [40, 20] and BOX.padded(x=2, y=1) == Box(9, 18, 31, 62)
    assert BOX.to_absolute(np.array([0.25, 0.5])).tolist() == [30, 20]
    assert BOX.boxes_to_absolute(np.array([[0, 0.5, 0.5, 1]])).tolist() == [[10, 40, 20, 60]]


def test_a_mirrored_box_swaps_left_and_right():
    mirrored, image = BOX.mirror(), np.arange(4000).reshape(50, 80)
    assert mirrored.view(image)[0, 0] == image[10, 59]
    assert mirrored.to_relative(np.array([30, 20])).tolist() == [0.75, 0.5]
    assert mirrored.boxes_to_relative(np.array([[10, 40, 20, 99]])).tolist() == [[0, 0, 0.5, 0.5]]


@pytest.mark.parametrize("mirrored", [False, True])
def test_scaling_a_box_to_its_own_size_cuts_it_out(mirrored):
    image = np.random.default_rng(0).integers(0, 255, (40, 80), np.uint8)
    scaled = scale_pixels(image, 20, 40, Box(0.25, 0.25, 0.75, 0.75, mirrored))
    assert np.array_equal(scaled, Box(10, 20, 30, 60, mirrored).view(image))


def test_scaled_labels_are_not_blended():
    assert scale_labels(np.array([[0, 6]], np.uint8), 2, 4).tolist() == [[0, 0, 6, 6]] * 2
