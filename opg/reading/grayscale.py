"""DICOM's grayscale transformations (part 3, C.11), as far as they keep the image's detail.

A window is a viewer's preference and clips tones, so none is applied. The networks standardise
their input, and so need no more of a rescale than its sign.
"""

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from pydicom import Dataset

# A lookup table costs detail if it merges tones that lie further apart than this share of the
# image's range of tones, in more than this share of its central pixels.
_MAX_MERGED_RANGE = 0.02
_MAX_MERGED_PIXELS = 0.001
# Central pixels that span less of their bit depth than this are stretched to 8 bits, not cut.
_MIN_FILLED_RANGE = 0.4


def transform(stored: np.ndarray, dataset: "Dataset") -> np.ndarray:
    """Stored [height, width] values as tones in which dense matter is bright."""
    tones, slope, intercept = _modality_step(stored, dataset)
    falls = slope < 0
    if dataset.get("VOILUTSequence"):
        rescaled = tones * np.float32(slope) + np.float32(intercept)
        if (mapped := _look_up(rescaled, dataset, "VOILUTSequence")) is not None:
            tones, falls = _voi_step(tones, mapped, falls)
    # MONOCHROME1 and an INVERSE shape say the same thing, so together they invert once.
    is_inverse = (
        dataset.PhotometricInterpretation == "MONOCHROME1"
        or dataset.get("PresentationLUTShape") == "INVERSE"
    )
    tones = _drop_low_bits(tones)
    return invert(tones) if falls != is_inverse else tones


def invert(tones: np.ndarray) -> np.ndarray:
    """The negative."""
    return 255 - tones if tones.dtype == np.uint8 else -tones.astype(np.float32)


def middle(image: np.ndarray) -> np.ndarray:
    """A sample of the central pixels, which are clear of borders and burnt-in text."""
    height, width = image.shape
    return image[height // 4 : -height // 4 : 4, width // 4 : -width // 4 : 4]


def _modality_step(stored: np.ndarray, dataset: "Dataset") -> tuple[np.ndarray, float, float]:
    """Tones, with the slope and intercept that a VOI table expects of them."""
    if (mapped := _look_up(stored, dataset, "ModalityLUTSequence")) is not None:
        return mapped, 1, 0
    return stored, _number(dataset, "RescaleSlope") or 1, _number(dataset, "RescaleIntercept")


def _number(dataset: "Dataset", keyword: str) -> float:
    """0 if the element is absent, empty or malformed."""
    try:
        return float(dataset.get(keyword))
    except (TypeError, ValueError):
        return 0


def _look_up(values: np.ndarray, dataset: "Dataset", keyword: str) -> np.ndarray | None:
    """The values through the sequence's first table, or None if it has no usable one."""
    try:
        item = dataset[keyword][0]
        count, first, bits = item.LUTDescriptor
        entries = _entries(item, count % 2**16 or 2**16, bits)
    except (AttributeError, LookupError, TypeError, ValueError):
        return None
    return entries[np.rint(values.astype(np.float32) - first).clip(0, len(entries) - 1).astype(int)]


def _entries(item: "Dataset", count: int, bits: int) -> np.ndarray:
    """Systems write 8-bit entries either one or two to a 16-bit word."""
    if isinstance(item.LUTData, bytes):
        is_little_endian = item.original_encoding[1]
        words = np.frombuffer(item.LUTData, "<u2" if is_little_endian else ">u2").astype("<u2")
    else:
        words = np.array(item.LUTData).astype("<u2")
    entries = words.view(np.uint8) if bits == 8 and len(words) < count else words
    if len(entries) < count:
        raise ValueError("the table is shorter than its descriptor says")
    return entries[:count].astype(np.uint8 if bits == 8 and entries.max() < 256 else np.uint16)


def _voi_step(tones: np.ndarray, mapped: np.ndarray, falls: bool) -> tuple[np.ndarray, bool]:
    """The tones to use, and whether they are a negative.

    A table may be the maker's tone curve. Of one that clips, only the direction counts.
    """
    before, after = (middle(image).ravel().astype(float) for image in (tones, mapped))
    if _keeps_detail(before, after):
        return mapped, False
    covariance = (before - before.mean()) @ (after - after.mean())
    return tones, bool(covariance < 0) if np.ptp(after) else falls


def _keeps_detail(before: np.ndarray, after: np.ndarray) -> bool:
    """Whether a pixel's tone before the table can be told from its 8-bit tone after it."""
    levels = np.rint((after - after.min()) * 255 / (np.ptp(after) or 1)).astype(int)
    typical = np.bincount(levels, before) / np.bincount(levels).clip(1)
    tolerance = _MAX_MERGED_RANGE * np.ptp(np.percentile(before, [1, 99]))
    return bool(np.mean(np.abs(before - typical[levels]) > tolerance) <= _MAX_MERGED_PIXELS)


def _drop_low_bits(tones: np.ndarray) -> np.ndarray:
    """If the anatomy fills its bit depth, the top 8 bits, which are also its 8-bit export's."""
    if tones.dtype.kind != "u" or (bits := int(tones.max()).bit_length()) < 8:
        return tones
    if np.ptp(np.percentile(middle(tones), [1, 99])) < _MIN_FILLED_RANGE * 2**bits:
        return tones
    return (tones >> (bits - 8)).astype(np.uint8)
