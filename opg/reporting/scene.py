"""What a report draws: the jaws as a JPEG, under outlines and layers as SVG paths."""

import base64
import dataclasses
import html.parser
import io
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from PIL import Image

from opg.errors import OpgError
from opg.outlines import mask_outlines
from opg.reporting.picture import FUNCTION_COLOURS, Picture

# The comment in our JPEG files, so that none is ever taken for a radiograph.
JAWS_MARK = b"opg jaws"
_MAX_REPORT_WIDTH = 2800  # pixels: above the jaws of the usual machines, and small enough to mail


@dataclasses.dataclass(frozen=True)
class Scene:
    """The paths are in the units of `size`, over which the JPEG is stretched."""

    size: tuple[int, int]
    jpeg: bytes
    outlines: list[str]  # one for each of the chart's objects
    layers: dict[str, str]  # by the lower-case name of a `Function`, and "pontic" if there is any


def encode_jaws(image: Image.Image, quality: int = 95) -> bytes:
    """A JPEG that bears `JAWS_MARK`."""
    buffer = io.BytesIO()
    image.save(buffer, "JPEG", quality=quality, comment=JAWS_MARK)
    return buffer.getvalue()


def draw_scene(picture: Picture) -> Scene:
    image = picture.source.copy()
    image.thumbnail((_MAX_REPORT_WIDTH, _MAX_REPORT_WIDTH))
    layers = {
        function.name.lower(): _path(mask_outlines(picture.functions == int(function)))
        for function in FUNCTION_COLOURS
    }
    if picture.pontics:
        layers["pontic"] = _path(picture.pontics.values())
    outlines = [_path([outline]) for outline in picture.outlines]
    return Scene(picture.size, encode_jaws(image, 88), outlines, layers)


def read_scene(report: Path) -> Scene:
    """From a report of any version. No other file of a chart folder holds the layers."""
    parser = _SceneParser()
    try:
        parser.feed(report.read_text(encoding="utf-8"))
        size = int(parser.image["width"]), int(parser.image["height"])
        jpeg = base64.b64decode(parser.image["href"].partition(",")[2])
    except (KeyError, ValueError) as error:
        raise OpgError(f"{report}: a damaged report; delete it and chart the file again") from error
    return Scene(size, jpeg, parser.outlines, parser.layers)


class _SceneParser(html.parser.HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.image: dict[str, str] = {}
        self.outlines: list[str] = []
        self.layers: dict[str, str] = {}

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        values = {name: value or "" for name, value in attrs}
        if tag == "image":
            self.image = values
        elif tag == "path" and "data-site" in values:
            self.outlines.append(values["d"])
        elif tag == "path" and values.get("id", "").startswith("layer-"):
            self.layers[values["id"].removeprefix("layer-")] = values["d"]


def _path(outlines: Iterable[np.ndarray]) -> str:
    """SVG path data."""
    return "".join(
        "M" + " ".join(map(str, outline.round().astype(int).ravel().tolist())) + "Z"
        for outline in outlines
    )
