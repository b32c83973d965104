"""The overlay: the jaws with outlines, FDI numbers and the functional map, above a legend."""

import functools
import io

import numpy as np
from PIL import Image, ImageColor, ImageDraw, ImageFont, PngImagePlugin

import opg
from opg import dentition
from opg.chart import Chart
from opg.outlines import outline_centre
from opg.reporting.picture import FUNCTION_COLOURS, OUTLINE_COLOURS, Picture

# Marks our own pictures, so that none is ever taken for a radiograph.
MARK = b"Software\0opg overlay"
_PNG_HEADER_BYTES = 33  # the signature and the IHDR chunk
_LINE = 26
_TINT = 140  # of 255

_LegendLine = tuple[str, str | None, list[int]]  # a title, its colour and its FDI numbers


def draw_overlay(picture: Picture, chart: Chart) -> Image.Image:
    width, height = picture.size
    legend = _legend(chart)
    canvas = Image.new("RGB", (width, height + _LINE * (len(legend) + 2)))
    canvas.paste(_scaled_source(picture))
    for function, colour in FUNCTION_COLOURS.items():
        opacity = Image.fromarray((picture.functions == int(function)) * np.uint8(_TINT))
        if box := opacity.getbbox():
            canvas.paste(ImageColor.getrgb(colour), box, opacity.crop(box))
    draw = ImageDraw.Draw(canvas)
    _draw_objects(draw, picture, chart)
    _draw_pontics(draw, picture)
    _draw_legend(draw, legend, height + _LINE // 2)
    if chart.objection:
        draw.rectangle((0, 0, width, _LINE + 8), "#b00020")
        draw.text((14, 6), f"Charted on request, although {chart.objection}.", "white", font(18))
    return canvas


def encode_overlay(image: Image.Image) -> bytes:
    """A PNG that bears `MARK`. OpenCV takes half of Pillow's time, but writes no text itself."""
    import cv2  # Reading a file needs no OpenCV, which is slow to import.

    # Filtering by the row above is faster and smaller. OpenCV offers that from 4.12 on.
    names = "IMWRITE_PNG_FILTER", "IMWRITE_PNG_FILTER_UP"
    options = [getattr(cv2, name) for name in names if hasattr(cv2, name)]
    bgr = cv2.cvtColor(np.asarray(image), cv2.COLOR_RGB2BGR)
    png = cv2.imencode(".png", bgr, options)[1].tobytes()
    text = io.BytesIO()
    PngImagePlugin.putchunk(text, b"tEXt", MARK)
    return png[:_PNG_HEADER_BYTES] + text.getvalue() + png[_PNG_HEADER_BYTES:]


@functools.cache
def font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)


def _scaled_source(picture: Picture) -> Image.Image:
    """OpenCV's bicubic is far faster than Pillow's, but must not shrink by two or more."""
    import cv2

    reduced = picture.source.reduce(max(picture.source.width // picture.size[0], 1))
    pixels = cv2.resize(np.asarray(reduced), picture.size, interpolation=cv2.INTER_CUBIC)
    return Image.fromarray(pixels)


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


def _draw_pontics(draw: ImageDraw.ImageDraw, picture: Picture) -> None:
    colour = OUTLINE_COLOURS["pontic"]
    for fdi, outline in picture.pontics.items():
        draw.line([*outline.ravel(), *outline[0]], colour, 2)
        x, y = outline_centre(outline)
        draw.text((x, y), f"({fdi})", colour, font(18), "mm", stroke_width=2, stroke_fill="black")


def _legend(chart: Chart) -> list[_LegendLine]:
    lines = [
        (title, FUNCTION_COLOURS.get(dentition.FINDING_FUNCTION[finding]), chart.sites(finding))
        for finding, title in dentition.FINDING_TITLES.items()
    ]
    if chart.pontic_sites is not None:
        lines.append(("(Pontic)", OUTLINE_COLOURS["pontic"], chart.pontic_sites))
    return lines


def _draw_legend(draw: ImageDraw.ImageDraw, legend: list[_LegendLine], top: int) -> None:
    for line, (title, colour, sites) in enumerate(legend):
        y = top + line * _LINE
        draw.rectangle((14, y + 2, 32, y + 20), colour, outline=colour or "grey")
        draw.text((42, y), title, "white", font(18))
        draw.text((210, y), "  ".join(map(str, sites)) or "none", "white", font(18))
    note = (
        "FDI numbers; the patient's right is on this picture's left. "
        f"Made by opg {opg.__version__}. Research software, not a medical device."
    )
    draw.text((14, top + len(legend) * _LINE + 4), note, "silver", font(15))
