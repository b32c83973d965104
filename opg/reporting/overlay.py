"""The overlay: the jaws with outlines, FDI numbers and the functional map, above a legend."""

import functools
import io
from pathlib import Path

import numpy as np
from PIL import Image, ImageColor, ImageDraw, ImageFont, PngImagePlugin

from opg import dentition
from opg.chart import Chart
from opg.outlines import outline_centre
from opg.reporting.picture import FUNCTION_COLOURS, OUTLINE_COLOURS, Picture

# Marks our own pictures, so that none is ever taken for a radiograph.
_MARK = ("Software", "opg overlay")
_LINE = 26
_TINT = 140  # of 255


def draw_overlay(picture: Picture, chart: Chart) -> Image.Image:
    width, height = picture.grey.size
    canvas = Image.new("RGB", (width, height + _LINE * (len(dentition.FINDINGS) + 2)))
    canvas.paste(picture.grey)
    for function, colour in FUNCTION_COLOURS.items():
        opacity = Image.fromarray((picture.functions == function) * np.uint8(_TINT))
        canvas.paste(ImageColor.getrgb(colour), (0, 0), opacity)
    draw = ImageDraw.Draw(canvas)
    _draw_objects(draw, picture, chart)
    _draw_legend(draw, chart, height + _LINE // 2)
    if chart.objection:
        draw.rectangle((0, 0, width, _LINE + 8), "#b00020")
        draw.text((14, 6), f"Charted on request, although {chart.objection}.", "white", font(18))
    return canvas


def encode_overlay(image: Image.Image) -> bytes:
    """A PNG that `is_overlay` recognises."""
    buffer, text = io.BytesIO(), PngImagePlugin.PngInfo()
    text.add_text(*_MARK)
    image.save(buffer, "PNG", pnginfo=text, compress_level=1)
    return buffer.getvalue()


def is_overlay(path: Path) -> bool:
    with path.open("rb") as file:
        return "\0".join(_MARK).encode() in file.read(100)


@functools.cache
def font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)


def _draw_objects(draw: ImageDraw.ImageDraw, picture: Picture, chart: Chart) -> None:
    for found, outline in zip(chart.objects, picture.outlines, strict=True):
        closed = [*outline.ravel(), *outline[0]]
        draw.line(closed, OUTLINE_COLOURS[found.kind], 2 if found.kind == "implant" else 1)
    for found, outline in zip(chart.objects, picture.outlines, strict=True):
        x, y = outline_centre(outline)
        colour = OUTLINE_COLOURS["implant"] if found.kind == "implant" else "white"
        draw.text(
            (x, y), str(found.fdi), colour, font(18), "mm", stroke_width=2, stroke_fill="black"
        )


def _draw_legend(draw: ImageDraw.ImageDraw, chart: Chart, top: int) -> None:
    for line, finding in enumerate(dentition.FINDINGS):
        y = top + line * _LINE
        colour = FUNCTION_COLOURS.get(dentition.FINDING_FUNCTION[finding])
        draw.rectangle((14, y + 2, 32, y + 20), colour, outline=colour or "grey")
        draw.text((42, y), dentition.FINDING_TITLES[finding], "white", font(18))
        draw.text((210, y), "  ".join(map(str, chart.sites(finding))) or "none", "white", font(18))
    note = (
        "FDI numbers; the patient's right is on this picture's left. "
        "Research software, not a medical device."
    )
    draw.text((14, top + len(dentition.FINDINGS) * _LINE + 4), note, "silver", font(15))
