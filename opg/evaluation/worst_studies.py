"""Pictures of the studies with the most errors: the label beside the prediction."""

import io
from collections.abc import Collection, Sequence

import numpy as np
from PIL import Image, ImageDraw
from pycocotools import mask as coco_mask

from opg import dentition
from opg.charting.jaws import Jaws
from opg.data import shapes
from opg.data.study import Study
from opg.evaluation.matching import Instance
from opg.evaluation.outcomes import Outcome
from opg.evaluation.per_study import StudyErrors
from opg.outlines import mask_outlines, outline_centre
from opg.reading.radiograph import read_radiograph
from opg.reporting.overlay import font
from opg.reporting.picture import cut_out_jaws, drawn_size

MAX_STUDIES = 3

_WIDTH = 900  # of one panel
_TITLE_HEIGHT = 30
_RIGHT, _WRONG, _FINDING = "#56b4e9", "#ff7a1a", "#f0e442"  # which the colour-blind tell apart

LEGEND = (
    "Orange teeth are wrongly numbered, missed or false. A yellow number has a wrong finding. "
    "The patient's right is on the left."
)


def choose(outcomes: Sequence[Outcome]) -> list[tuple[str, StudyErrors]]:
    """The studies with the most errors. A refused image may be anything, so it is not shown."""
    errors = [(each.study, StudyErrors.of(each)) for each in outcomes if not each.refused]
    return sorted((e for e in errors if e[1].count), key=lambda e: -e[1].count)[:MAX_STUDIES]


def draw_study(study: Study, predicted: Sequence[Instance], errors: StudyErrors) -> bytes:
    """A JPEG of the jaws alone, since names are burnt into a radiograph's corners."""
    radiograph = read_radiograph(study.image_path)
    framing, labelled = radiograph.framing, [Instance.of(each) for each in study.objects or ()]
    # Where there are labels they set the crop, so that no stray prediction brings a corner in.
    teeth = [each for each in labelled or predicted if each.class_ != dentition.IMPLANT_CLASS]
    sites = [(dentition.SITES[each.class_ - 1], np.vstack(_outlines(each))) for each in teeth]
    source, window = cut_out_jaws(radiograph.view, Jaws.within(framing, sites))
    size = drawn_size(window, framing, _WIDTH)
    jaws = source.resize(size, Image.Resampling.BICUBIC)
    sides = (
        ("Label", labelled, [*errors.missed_teeth, *(n for n, _ in errors.wrong_numbers)]),
        ("Prediction", predicted, [*errors.false_teeth, *(n for _, n in errors.wrong_numbers)]),
    )
    with_findings = {fdi for fdi, _ in errors.missed_findings + errors.false_findings}
    montage = Image.new("RGB", (2 * _WIDTH + 8, size[1] + _TITLE_HEIGHT))
    for left, (title, instances, wrong) in zip((0, _WIDTH + 8), sides, strict=True):
        panel = jaws.convert("RGB")
        outlines = [
            [window.to_relative(framing.to_relative(points)) * size for points in _outlines(each)]
            for each in instances
        ]
        _draw_objects(ImageDraw.Draw(panel), instances, outlines, wrong, with_findings)
        montage.paste(panel, (left, _TITLE_HEIGHT))
        ImageDraw.Draw(montage).text((left + 8, 4), title, "white", font(18))
    buffer = io.BytesIO()
    montage.save(buffer, "JPEG", quality=75)
    return buffer.getvalue()


def _draw_objects(
    draw: ImageDraw.ImageDraw,
    instances: Sequence[Instance],
    outlines: Sequence[Sequence[np.ndarray]],
    wrong: Collection[int],
    with_findings: Collection[int],
) -> None:
    names = [(*dentition.SITES, "implant")[each.class_ - 1] for each in instances]
    for name, parts in zip(names, outlines, strict=True):
        for points in parts:
            closed = np.vstack([points, points[:1]]).ravel().tolist()
            draw.line(closed, *((_WRONG, 3) if name in wrong else (_RIGHT, 1)))
    for name, parts in zip(names, outlines, strict=True):
        colour = _WRONG if name in wrong else _FINDING if name in with_findings else "white"
        x, y = outline_centre(parts[0])
        draw.text((x, y), str(name), colour, font(16), "mm", stroke_width=2, stroke_fill="black")


def _outlines(instance: Instance) -> Sequence[np.ndarray]:
    """Its polygons, or else the edges of its mask, or else its box."""
    traced = [] if instance.rle is None else mask_outlines(coco_mask.decode(instance.rle))
    return instance.polygons or traced or [_corners(instance)]


def _corners(instance: Instance) -> np.ndarray:
    return shapes.rectangle(instance.box[:2], instance.box[:2] + instance.box[2:])
