"""The sizes of image that are charted."""

from opg.errors import RefusalError

MAX_PIXELS = 100_000_000
MIN_WIDTH, MIN_HEIGHT = 256, 128
TOO_LARGE = f"larger than {MAX_PIXELS // 10**6} megapixels"


def check_size(source: object, width: int, height: int) -> None:
    """Called with a file's stated size, before any pixel is decoded."""
    if width * height > MAX_PIXELS:
        raise RefusalError(source, f"{width} x {height} is {TOO_LARGE}")
    if max(width, height) < MIN_WIDTH or min(width, height) < MIN_HEIGHT:
        raise RefusalError(source, f"{width} x {height} pixels is too small to chart")
