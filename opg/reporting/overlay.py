"""The overlay: the jaws with outlines, FDI numbers and the functional map, above a legend.

It has a palette, with which a PNG takes a quarter of the time to compress.
"""

import functools
import io

import numpy as np
from PIL import Image, ImageColor, ImageDraw, ImageFont, PngImagePlugin

from opg import dentition
from opg.chart import Chart
from opg.outlines import outline_centre
from opg.reporting.picture import FUNCTION_COLOURS, OUTLINE_COLOURS, Picture

# Marks our own pictures, so that none is ever taken for a radiograph.
MARK = ("Software", "opg overlay")
_LINE = 26
_TINT = 0.55
_WARNING_COLOUR = "#e0002a"

# The palette holds the greys, then each function's tint over fewer greys, then the plain colours.
_GREYS, _TINTED_GREYS = 128, 24
_WHITE = _GREYS - 1
_COLOURS = (*FUNCTION_COLOURS.values(), *OUTLINE_COLOURS.values(), _WARNING_COLOUR)
_INK = {colour: 256 - len(_COLOURS) + place for place, colour in enumerate(_COLOURS)}


def draw_overlay(picture: Picture, chart: Chart) -> Image.Image:
    """An image of mode P."""
    width, height = picture.size
    # Drawn as grey, so that text is smoothed along the palette's run of greys.
    canvas = Image.new("L", (width, height + _LINE * (len(dentition.FINDINGS) + 2)))
    canvas.paste(Image.fromarray(_tinted(picture)))
    draw = ImageDraw.Draw(canvas)
    _draw_objects(draw, picture, chart)
    _draw_legend(draw, chart, height + _LINE // 2)
    if chart.objection:
        draw.rectangle((0, 0, width - 1, _LINE + 12), 0, _INK[_WARNING_COLOUR], 5)
        draw.text((14, 8), f"Charted on request, although {chart.objection}.", _WHITE, font(18))
    canvas.putpalette(_palette())
    return canvas


def encode_overlay(image: Image.Image) -> bytes:
    """A PNG that bears `MARK`."""
    buffer, text = io.BytesIO(), PngImagePlugin.PngInfo()
    text.add_text(*MARK)
    image.save(buffer, "PNG", pnginfo=text, compress_level=1)
    return buffer.getvalue()


@functools.cache
def font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)


@functools.cache
def _palette() -> bytes:
    greys = np.linspace([0, 0, 0], 255, _GREYS)
    under = (1 - _TINT) * np.linspace([0, 0, 0], 255, _TINTED_GREYS)
    tints = [under + _TINT * np.array(ImageColor.getrgb(c)) for c in FUNCTION_COLOURS.values()]
    plain = [ImageColor.getrgb(colour) for colour in _COLOURS]
    return np.vstack([greys, *tints, plain]).round().astype(np.uint8).tobytes()


def _tinted(picture: Picture) -> np.ndarray:
    """The radiograph under its functional map, as places in the palette."""
    grey = np.asarray(picture.source.resize(picture.size, Image.Resampling.BICUBIC))
    indices = grey // (256 // _GREYS)
    for place, function in enumerate(FUNCTION_COLOURS):
        inside = picture.functions == int(function)
        levels = grey[inside].astype(int) * _TINTED_GREYS // 256
        indices[inside] = _GREYS + place * _TINTED_GREYS + levels
    return indices


def _draw_objects(draw: ImageDraw.ImageDraw, picture: Picture, chart: Chart) -> None:
    for found, outline in zip(chart.objects, picture.outlines, strict=True):
        closed = [*outline.ravel(), *outline[0]]
        draw.line(closed, _INK[OUTLINE_COLOURS[found.kind]], 2 if found.kind == "implant" else 1)
    for found, outline in zip(chart.objects, picture.outlines, strict=True):
        x, y = outline_centre(outline).round()
        edge = _INK[OUTLINE_COLOURS["implant"]] if found.kind == "implant" else None
        draw.rounded_rectangle((x - 14, y - 11, x + 13, y + 10), 5, 0, edge)
        draw.text((x, y), str(found.fdi), _WHITE, font(18), "mm")


def _draw_legend(draw: ImageDraw.ImageDraw, chart: Chart, top: int) -> None:
    for line, finding in enumerate(dentition.FINDINGS):
        y = top + line * _LINE
        ink = _INK.get(FUNCTION_COLOURS.get(dentition.FINDING_FUNCTION[finding], ""))
        draw.rectangle((14, y + 2, 32, y + 20), ink, outline=ink or _WHITE // 2)
        draw.text((42, y), dentition.FINDING_TITLES[finding], _WHITE, font(18))
        draw.text((210, y), "  ".join(map(str, chart.sites(finding))) or "none", _WHITE, font(18))
    note = (
        "FDI numbers; the patient's right is on this picture's left. "
        "Research software, not a medical device."
    )
    draw.text((14, top + len(dentition.FINDINGS) * _LINE + 4), note, _WHITE * 3 // 4, font(15))
