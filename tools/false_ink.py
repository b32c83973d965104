"""Prints in how many undrawn radiographs something is taken for ink, and names them.

python tools/false_ink.py IMAGE...

Each is also tried in forms that make its metal look more like a drawing.
"""

import argparse
from pathlib import Path

import numpy as np
from PIL import Image, ImageFilter

from opg.ink.erasing import erase_ink
from opg.reading.radiograph import radiograph_from_array, read_radiograph


def forms(image: Image.Image) -> dict[str, Image.Image]:
    def scaled(width: int) -> Image.Image:
        return image.resize((width, width * image.height // image.width), Image.Resampling.LANCZOS)

    def clipped(image: Image.Image) -> Image.Image:
        return image.point(lambda tone: min(max(1.25 * (tone - 15), 0), 255))

    small = scaled(1000)
    sharpened = small.filter(ImageFilter.UnsharpMask(1.5, 100, 0))
    return {
        "as it is": image,
        "1,000 pixels wide": small,
        "640 pixels wide": scaled(640),
        "1,000 pixels wide, clipped": clipped(small),
        "1,000 pixels wide, sharpened and clipped": clipped(sharpened),
    }


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("images", type=Path, nargs="+")
    paths = parser.parse_args().images
    erased: dict[str, list[str]] = {}
    for path in paths:
        for form, image in forms(Image.fromarray(read_radiograph(path).pixels)).items():
            _, ink = erase_ink(radiograph_from_array(np.asarray(image)))
            erased.setdefault(form, []).extend([path.name] if ink.any() else [])
    for form, names in erased.items():
        print(f"{form}: {len(names)} of {len(paths)}", *names)


if __name__ == "__main__":
    main()
