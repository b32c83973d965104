"""One study's report: a self-contained page, on which a reader can correct the chart."""

import base64
import io
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from opg import dentition
from opg.data import reviews
from opg.outlines import mask_outlines, outline_centre
from opg.reporting.pages import TEMPLATES
from opg.reporting.picture import FUNCTION_COLOURS, OUTLINE_COLOURS, Picture


def render_report(record: Mapping[str, Any], picture: Picture, pixel_digest: str) -> str:
    """From the chart's JSON record."""
    jpeg = io.BytesIO()
    picture.grey.save(jpeg, "JPEG", quality=88)
    objects = [
        {
            **{key: found[key] for key in ("kind", "fdi", "score")},
            "path": _path([outline]),
            "centre": outline_centre(outline).round().tolist(),
            "extent": np.ptp(outline, axis=0).round().tolist(),
        }
        for found, outline in zip(record["objects"], picture.outlines, strict=True)
    ]
    layers = [
        {
            "name": function.name.lower(),
            "title": dentition.FUNCTION_TITLES[function],
            "colour": colour,
            "path": _path(mask_outlines(picture.functions == function)),
        }
        for function, colour in FUNCTION_COLOURS.items()
    ]
    return TEMPLATES.get_template("report.html").render(
        record=record,
        jpeg=base64.b64encode(jpeg.getvalue()).decode(),
        size=picture.grey.size,
        objects=objects,
        layers=layers,
        outline_colours=OUTLINE_COLOURS,
        arches=dentition.ARCHES,
        data={
            "review": reviews.heading(
                record["study"], pixel_digest, record["orientation"]["mirrored"]
            ),
            "findings": record["findings"],
            "thresholds": record["thresholds"],
            "objects": [{k: v for k, v in each.items() if k != "path"} for each in objects],
            "doubtful": record["doubtful"],
            "names": {fdi: dentition.notations(fdi) for fdi in dentition.SITES},
        },
    )


def _path(outlines: Iterable[np.ndarray]) -> str:
    """SVG path data."""
    return "".join(
        "M" + " ".join(f"{v:.0f}" for v in outline.ravel()) + "Z" for outline in outlines
    )
