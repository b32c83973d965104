import matplotlib.cbook
import numpy as np
import pytest
import sklearn.datasets
from PIL import Image, ImageDraw

import opg
from opg.charting.input_check import InputCheck
from opg.reading.radiograph import radiograph_from_array, read_radiograph
from opg.resizing import scale_pixels
from tests.support import ROOT, SAMPLE, SAMPLES

CLEAN = read_radiograph(SAMPLE).pixels


def letter():
    page = Image.new("L", (1600, 1100), 250)
    text = "Dear colleague, please find the radiograph of our patient enclosed.\n" * 14
    ImageDraw.Draw(page).multiline_text((120, 90), text, 20, font_size=40, spacing=6)
    return np.asarray(page)


@pytest.mark.parametrize(
    "path", [SAMPLE, SAMPLES / "images/361.jpg", ROOT / "tests/fixtures/asuncion_original.jpg"]
)
@pytest.mark.parametrize("size", [(1127, 1991), (512, 512), (256, 512)])
def test_an_adults_radiograph_passes_at_any_size(path, size):
    pixels = scale_pixels(read_radiograph(path).pixels, *size)
    assert InputCheck().objection(radiograph_from_array(pixels).view) is None


@pytest.mark.parametrize(
    "make, cause",
    [
        (lambda: CLEAN[::-1], "upside down"),
        (lambda: 255 - CLEAN, "negative"),
        (lambda: CLEAN[:, :700], "cut off"),
        (lambda: np.rot90(CLEAN), "panoramic"),
        (lambda: CLEAN[260:480, 300:580], "panoramic|cut off"),
        (lambda: np.random.default_rng(0).integers(0, 255, (600, 1200), np.uint8), "panoramic"),
        (lambda: sklearn.datasets.load_sample_image("china.jpg"), "panoramic"),
        (
            lambda: np.asarray(
                Image.open(matplotlib.cbook.get_sample_data("grace_hopper.jpg")).resize((900, 500))
            ),
            "panoramic",
        ),
        (letter, "panoramic|holds no radiograph"),
        (lambda: read_radiograph(ROOT / "tests/fixtures/mixed_dentition.jpg").pixels, "mixed"),
    ],
)
def test_anything_else_is_refused_with_its_cause(model, make, cause):
    with pytest.raises(opg.RefusalError, match=cause):
        model.chart(make())
