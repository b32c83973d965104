"""One study's report: the page on which a reader corrects the chart, from disk or from a server."""

import base64
import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

from opg import dentition
from opg.data import reviews
from opg.marks import texts_by_site
from opg.reporting.pages import TEMPLATES
from opg.reporting.picture import FUNCTION_COLOURS, OUTLINE_COLOURS
from opg.reporting.scene import Scene

_LAYERS = {
    function.name.lower(): {"title": dentition.FUNCTION_TITLES[function], "colour": colour}
    for function, colour in FUNCTION_COLOURS.items()
}


def render_report(
    record: Mapping[str, Any],
    scene: Scene,
    pixel_digest: str,
    *,
    former_digests: Sequence[str] = (),
    hide_model: bool = False,
    server: Mapping[str, Any] | None = None,
) -> str:
    """From the chart's JSON record. Without a `server`, the page holds all that it needs.

    With `hide_model`, none of the model's findings, outlines or marks is in the page.
    The page also opens a review that names the radiograph by one of `former_digests`.
    """
    mirrored = record["orientation"]["mirrored"]
    if hide_model:
        scene = dataclasses.replace(scene, outlines=[], layers={})
    return TEMPLATES.get_template("report.html").render(
        study=record["study"],
        orientation=record["orientation"],
        objection=record["charted_despite"],
        made_by=None if hide_model else {key: record[key] for key in ("model", "decoder")},
        scene=scene,
        jpeg=base64.b64encode(scene.jpeg).decode(),
        layers=_LAYERS,
        outline_colours=OUTLINE_COLOURS,
        arches=dentition.ARCHES,
        data={
            "heading": reviews.heading(record["study"], pixel_digest, mirrored),
            "digests": [pixel_digest, *former_digests],
            "titles": list(dentition.FINDING_TITLES.items()),
            "names": {fdi: dentition.notations(fdi) for fdi in dentition.SITES},
            "model": None if hide_model else _model_evidence(record),
            "server": server,
        },
    )


def _model_evidence(record: Mapping[str, Any]) -> dict[str, Any]:
    """All that the page's script learns from the model."""
    return {
        "id": record["model"]["id"],
        "findings": record["findings"],
        "thresholds": record["thresholds"],
        "objects": record["objects"],
        "pontics": record.get("pontics") or [],
        "marks": texts_by_site(record),
    }
