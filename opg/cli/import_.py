"""usage: opg import --format=FORMAT --annotations PATH --images DIR --data_dir DIR

Makes a dataset of outlines from another tool, or of the reviews saved from reports.
"""

import collections
import logging
from pathlib import Path

from absl import flags

from opg.cli import shared_flags
from opg.data import checks
from opg.data.importing import formats, labels, writer
from opg.data.importing.images import ImageIndex
from opg.data.importing.outlined import SWAPS, OutlineImport
from opg.data.importing.reviewed import ReviewImport
from opg.data.study import SPLITS

_SHARES = {"train": 0.7, "val": 0.1, "test": 0.2}

_log = logging.getLogger(__name__)


def define_flags(values: flags.FlagValues) -> None:
    for name, choices, meaning in (
        (
            "format",
            [*formats.READERS, "findings"],
            "The labels' format; `findings` is saved reviews.",
        ),
        ("numbering", list(labels.NUMBERINGS), "Needed where the labels could be either."),
        ("swap_sides", list(SWAPS), "Mends labels whose left and right are swapped in this jaw."),
        ("split", SPLITS, "Puts every study here. Default: 70% train, 10% val and 20% test."),
    ):
        flags.DEFINE_enum(name, None, choices, meaning, values, case_sensitive=False)
    flags.register_validator("format", bool, "--format is required", flag_values=values)
    shared_flags.define_folder(values, "annotations", "The file or folder of labels.")
    shared_flags.define_folder(values, "images", "The folder of radiographs.")
    shared_flags.define_folder(values, "data_dir", "A new or empty folder for the dataset.")
    flags.DEFINE_integer("seed", 0, "Seeds the splits.", flag_values=values)


def run(values: flags.FlagValues) -> int:
    annotations, data_dir = Path(values.annotations), Path(values.data_dir)
    images = ImageIndex(Path(values.images))
    job: OutlineImport | ReviewImport
    if values.format == "findings":
        job = ReviewImport(annotations)
        studies = job.studies(images)
    else:
        sheets = list(formats.READERS[values.format](annotations))
        used = (shape.label for sheet in sheets for shape in sheet.shapes)
        stated = "fdi" if values.format == "ufba" else values.numbering
        job = OutlineImport(labels.settle_numbering(annotations, used, stated), values.swap_sides)
        studies = job.studies(sheets, images)
    shares = {values.split: 1.0} if values.split else _SHARES
    splits = collections.Counter(
        writer.write_dataset(data_dir, studies, shares, values.seed).values()
    )
    if isinstance(job, OutlineImport):
        _report(job)
    _log.info("%s in %s", ", ".join(f"{splits[name]} {name}" for name in shares), data_dir)
    if errors := [fault.message for fault in checks.verify(data_dir)[1] if fault.is_error]:
        _log.warning(
            "`opg verify` finds %d errors, which stop training. The first: %s",
            len(errors),
            errors[0],
        )
    return 1 if job.failures else 0


def _report(job: OutlineImport) -> None:
    _log.info("tooth numbers were read as %s", job.numbering)
    if job.left_out:
        counts = (f"{label!r} ({count})" for label, count in job.left_out.most_common())
        _log.warning("unknown labels, left out: %s", ", ".join(counts))
    if job.flagged:
        _log.warning("flagged, so not used for numbering: %s", ", ".join(job.flagged))
