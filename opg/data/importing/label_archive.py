"""A dataset's labels without its images, and the way to join the two again.

Public images are renamed and recompressed as they are passed on, so each is known by a thumbnail.
"""

import io
import tarfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import tqdm
from PIL import Image

from opg.batch.discovery import find_inputs
from opg.data.dataset import read_dataset
from opg.errors import OpgError, RefusalError
from opg.files import replacing, write_whole
from opg.reading.radiograph import read_radiograph
from opg.resizing import scale_pixels
from opg.tables import read_table, write_table

_FINGERPRINTS = "fingerprints.npz"
# In mean grey levels. Copies of one radiograph differ by about 1, and two patients by 7 or more.
_MAX_DISTANCE = 3.0


def fingerprint(pixels: np.ndarray) -> np.ndarray:
    """A thumbnail without its last row, in which a date may or may not be blacked out."""
    return np.asarray(Image.fromarray(pixels).resize((24, 12), Image.Resampling.BOX))[:-1]


def pack(data_dir: Path, credit: Path, archive: Path) -> None:
    """Writes a `.tar.xz` of all that `data_dir` holds but its images."""
    studies, _ = read_dataset(data_dir)
    images = (read_radiograph(study.image_path).pixels for study in studies)
    prints, shapes = zip(*((fingerprint(pixels), pixels.shape) for pixels in images), strict=True)
    stored = io.BytesIO()
    np.savez(stored, names=[study.name for study in studies], prints=prints, shapes=shapes)
    files = [data_dir / name for name in ("studies.csv", "findings.csv", "teeth.json")]
    files += [study.functional_path for study in studies if study.functional_path]
    members = {"README.md": credit.read_bytes(), _FINGERPRINTS: stored.getvalue()}
    members |= {path.relative_to(data_dir).as_posix(): path.read_bytes() for path in files}
    with replacing(archive) as partial, tarfile.open(partial, "w:xz") as tar:
        for name, content in members.items():
            member = tarfile.TarInfo(name)  # with no owner or time, so that packing repeats
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))


def join(
    archive: Path, images_dir: Path, data_dir: Path, blank: Callable[[np.ndarray], np.ndarray]
) -> tuple[list[str], list[str]]:
    """Makes a dataset of the studies whose images are in `images_dir`, each passed through `blank`.

    Returns:
        The studies that were found, and those that were not.
    """
    if any(data_dir.glob("*")):
        raise OpgError(f"{data_dir} is not empty, and is left as it is")
    members = dict(_members(archive))
    stored = np.load(io.BytesIO(members.pop(_FINGERPRINTS)))
    names, shapes = stored["names"].tolist(), stored["shapes"]
    sources = _nearest_files(stored["prints"], images_dir)
    if not sources:
        raise OpgError(f"{images_dir}: none of its images is one that {archive.name} labels")
    for index, path in sources.items():
        with replacing(data_dir / "images" / f"{names[index]}.png") as partial:
            pixels = scale_pixels(read_radiograph(path).pixels, *shapes[index])
            Image.fromarray(blank(pixels)).save(partial, "PNG")
    for name, content in members.items():
        write_whole(data_dir / name, content)
    found = {names[index] for index in sources}
    rows = [row for _, row in read_table(data_dir / "studies.csv", ["study"])]
    kept = [list(row.values()) for row in rows if row["study"] in found]
    write_table(data_dir / "studies.csv", list(rows[0]), kept)
    return sorted(found), sorted(set(names) - found)


def _members(archive: Path) -> Iterator[tuple[str, bytes]]:
    with tarfile.open(archive) as tar:
        for member in tar:
            if file := tar.extractfile(member):
                yield member.name, file.read()


def _nearest_files(prints: np.ndarray, images_dir: Path) -> dict[int, Path]:
    best: dict[int, tuple[float, Path]] = {}
    for each in tqdm.tqdm(find_inputs([images_dir]).inputs, "matching", disable=None):
        try:
            ours = fingerprint(read_radiograph(each.path).pixels)
        except RefusalError:
            continue  # Its study, if it has one, is reported as not found.
        distances = np.abs(prints - ours.astype(float)).mean(axis=(1, 2))
        index = int(distances.argmin())
        if distances[index] < best.get(index, (_MAX_DISTANCE,))[0]:
            best[index] = distances[index], each.path
    return {index: path for index, (_, path) in best.items()}
