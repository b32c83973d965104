"""What an isolated process reads from a file. It imports nothing of the model, to start quickly."""

from pathlib import Path

from opg.reading import dicom
from opg.reading.legacy import legacy_digest
from opg.reading.radiograph import Radiograph, read_head, read_radiograph


def read_with_digests(path: Path) -> tuple[Radiograph, list[str]]:
    """The radiograph, its pixel digest, and any other digest by which earlier reviews know it."""
    radiograph = read_radiograph(path)
    earlier = legacy_digest(path) if dicom.is_dicom(read_head(path)) else None
    return radiograph, list(dict.fromkeys(filter(None, [radiograph.digest, earlier])))


def read_pixel_digests(path: Path) -> list[str]:
    return read_with_digests(path)[1]
