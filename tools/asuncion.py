"""Joins the labels in data/ to the public radiographs of Zenodo record 4457648.

python tools/asuncion.py --images DOWNLOAD --data_dir DATA
python tools/asuncion.py --pack --data_dir DATA    # writes the archive from a dataset
"""

import sys
from pathlib import Path

import numpy as np
from absl import app, flags

from opg.data.importing import label_archive
from opg.errors import OpgError

_ARCHIVE = Path(__file__).parents[1] / "data" / "asuncion_labels.tar.xz"
_DATA_DIR = flags.DEFINE_string("data_dir", None, "The dataset.", required=True)
_IMAGES = flags.DEFINE_string("images", None, "The unpacked download.")
_PACK = flags.DEFINE_boolean("pack", False, "Write the archive from --data_dir.")


def _without_date(pixels: np.ndarray) -> np.ndarray:
    """This machine burns the date of the visit into the lower left corner."""
    blanked = pixels.copy()
    blanked[610:, :225] = 0
    return blanked


def main(_: list[str]) -> None:
    data_dir = Path(_DATA_DIR.value)
    if _PACK.value:
        label_archive.pack(data_dir, _ARCHIVE.with_name("README.md"), _ARCHIVE)
        return
    if not _IMAGES.value:
        raise app.UsageError("--images is required", exitcode=2)
    try:
        found, absent = label_archive.join(_ARCHIVE, Path(_IMAGES.value), data_dir, _without_date)
    except (OpgError, OSError) as error:
        sys.exit(str(error))
    print(f"{len(found)} of {len(found) + len(absent)} studies are in {data_dir}")
    if absent:
        print("not found, and left out:", *absent[:20], "..." * (len(absent) > 20))


if __name__ == "__main__":
    app.run(main)
