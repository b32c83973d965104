"""usage: opg import --format=FORMAT --annotations PATH --images DIR --data_dir DIR

Makes a dataset of outlines or boxes from another tool, or of saved reviews.
"""

import collections
import logging
from pathlib import Path

from absl import flags

from opg.cli import shared_flags
from opg.data import checks
from opg.data.importing import formats, labels, writer
from opg.data.importing.conversion import SWAPS, AnnotationImport, ImportReport
from opg.data.importing.images import ImageIndex
from opg.data.importing.reviewed import ReviewImport
from opg.data.study import SPLITS
from opg.errors import OpgError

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
    meaning = "The folder of radiographs. With labelme, the default is that of the labels."
    flags.DEFINE_string("images", None, meaning, flag_values=values)
    flags.register_multi_flags_validator(
        ["images", "format"],
        lambda given: bool(given["images"]) or given["format"] in ("labelme", None),
        "--images is required",
        flag_values=values,
    )
    shared_flags.define_folder(values, "data_dir", "A new or empty folder for the dataset.")
    meaning = "Every tooth is known to have a label, so no others are looked for."
    flags.DEFINE_bool("fully_labelled", False, meaning, flag_values=values)
    flags.DEFINE_integer("seed", 0, "Seeds the splits.", flag_values=values)


def run(values: flags.FlagValues) -> int:
    annotations, data_dir = Path(values.annotations), Path(values.data_dir)
    job = ReviewImport(annotations) if values.format == "findings" else _annotation_import(values)
    studies = job.studies(ImageIndex(_images_dir(values)))
    shares = {values.split: 1.0} if values.split else _SHARES
    splits = collections.Counter(
        writer.write_dataset(data_dir, studies, shares, values.seed).values()
    )
    if isinstance(job, AnnotationImport):
        _log_report(job.report)
    _log.info("%s in %s", ", ".join(f"{splits[name]} {name}" for name in shares), data_dir)
    if errors := [fault.message for fault in checks.verify(data_dir)[1] if fault.is_error]:
        _log.warning(
            "`opg verify` finds %d errors, which stop training. The first: %s",
            len(errors),
            errors[0],
        )
    return 1 if job.failures else 0


def _images_dir(values: flags.FlagValues) -> Path:
    """LabelMe saves its files beside the images, or with the images inside."""
    if not values.images:
        annotations = Path(values.annotations)
        return annotations.parent if annotations.is_file() else annotations
    if not Path(values.images).exists():
        raise OpgError(f"{values.images}: no such folder")
    return Path(values.images)


def _annotation_import(values: flags.FlagValues) -> AnnotationImport:
    source = Path(values.annotations)
    annotations = list(formats.READERS[values.format](source))
    used = {shape.label for image in annotations for shape in image.shapes}
    stated = "fdi" if all(image.is_fdi for image in annotations) else values.numbering
    system = labels.settle_numbering(source, used, stated)
    _log.info("tooth numbers are read as %s", system)
    return AnnotationImport(annotations, system, values.swap_sides, values.fully_labelled)


def _log_report(report: ImportReport) -> None:
    if report.left_out:
        _log.warning("unknown labels, left out: %s", report.left_out_labels())
    if report.boxed:
        _log.info("%d studies have boxes, and will neither teach nor test masks", report.boxed)
    if report.never_labelled:
        sites = ", ".join(map(str, sorted(report.never_labelled)))
        _log.warning("no study has a label for %s, so `missing` is left blank there", sites)
    for name, unsure in report.unsure.items():
        _log.warning(
            "%s: the model sees a tooth that has no label, so `missing` is left blank at %s",
            name,
            ", ".join(map(str, unsure)),
        )
    for name, causes in report.flagged.items():
        reasons = ", ".join(f"{flag} ({cause})" for flag, cause in causes.items())
        _log.warning("%s: flagged %s", name, reasons)
    if report.flagged:
        _log.warning(
            "%d studies are flagged, so they have no `missing` and are not used for numbering",
            len(report.flagged),
        )
