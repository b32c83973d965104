"""Reads the dataset layout that docs/datasets.md describes, noting each fault on the way."""

import collections
import difflib
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import numpy as np

from opg import dentition
from opg.data import coco
from opg.data.study import (
    BOXES,
    SPLITS,
    UNTRUSTED_MASKS,
    UNTRUSTED_NUMBERING,
    Fault,
    LabelledObject,
    Study,
)
from opg.errors import OpgError
from opg.files import read_json
from opg.reading.radiograph import IMAGE_SUFFIXES
from opg.tables import read_table

# `teeth.json` may state it as `info.opg_format_version`. Version 2 adds `UNTRUSTED_MASKS`.
FORMAT_VERSION = 2

# A near miss of these is an error. `BOXES` is too short to tell from other words.
_CHECKED_FLAGS = (UNTRUSTED_NUMBERING | UNTRUSTED_MASKS) - {BOXES}
_FDI = {str(fdi): fdi for fdi in dentition.SITES}
_ANSWERS = {"1": 1.0, "true": 1.0, "yes": 1.0, "0": 0.0, "false": 0.0, "no": 0.0, "": np.nan}

_Outlines = tuple[tuple[LabelledObject, ...], tuple[int, int]]


class _Listing(NamedTuple):
    """A study's row of `studies.csv`."""

    split: str
    flags: frozenset[str]
    patient: str | None


def format_version(flags: Iterable[str]) -> int:
    """The earliest version of the layout that can hold a dataset with these flags."""
    return 1 if UNTRUSTED_MASKS.isdisjoint(flags) else 2


def read_dataset(data_dir: Path) -> tuple[list[Study], list[Fault]]:
    """The studies that can be read, in the order of `studies.csv`, and why the rest cannot."""
    if not (data_dir / "studies.csv").is_file():
        raise OpgError(f"{data_dir}: not a dataset (it has no studies.csv)")
    faults: list[Fault] = []
    images, maps = _files_by_study(data_dir / "images"), _files_by_study(data_dir / "functional")
    find_study = _study_finder(images)
    listed = _read_studies(data_dir / "studies.csv", find_study, faults)
    boxed = {name for name, listing in listed.items() if BOXES in listing.flags}
    outlines = _read_outlines(data_dir / "teeth.json", boxed, faults)
    findings, pontics = _read_findings(data_dir / "findings.csv", find_study, faults)
    for file, names in ("teeth.json", outlines), ("findings.csv", findings):
        if unlisted := sorted(names.keys() - listed.keys()):
            message = f"{data_dir / file}: not in studies.csv, so unused: {', '.join(unlisted[:5])}"
            faults.append(Fault(message + " ..." * (len(unlisted) > 5), is_error=False))
    studies = []
    for name, (split, flags, patient) in listed.items():
        if len(images[name]) != 1 or len(maps[name]) > 1:
            problem = "has several images or maps" if images[name] else "has no image"
            faults.append(Fault(f"{data_dir / 'images'}: study {name} {problem}"))
            continue
        objects, size = outlines.get(name, (None, None))
        table = findings.get(name)
        if objects == () and table is not None and (table[:, 0] == 0).any():
            objects = None  # It has teeth, so it is not toothless but was never outlined.
        functional = maps[name][0] if maps[name] else None
        studies.append(
            Study(
                name,
                split,
                flags,
                images[name][0],
                functional,
                objects,
                size,
                table,
                patient,
                pontics.get(name),
            )
        )
    return studies, faults


def _name(text: str) -> str:
    """macOS stores an accent apart from its letter, and spreadsheets store the two as one."""
    return unicodedata.normalize("NFC", text)


def _whole(cell: str) -> str:
    """A whole number in one spelling, however a spreadsheet wrote it: 007, 7,0 or 7.0E+00."""
    if not re.fullmatch(r"[0-9]{1,15}([.,][0-9]+)?([eE]\+?0?[0-9])?", cell):
        return cell
    number = float(cell.replace(",", "."))
    return str(int(number)) if number.is_integer() else cell


def _study_finder(names: Collection[str]) -> Callable[[str], str]:
    """From a cell to the one of `names` that it means, even if saved as a number."""
    by_number = collections.defaultdict(list)
    for name in names:
        by_number[_whole(name)].append(name)

    def find(cell: str) -> str:
        alike = by_number.get(_whole(_name(cell)), [])
        return alike[0] if len(alike) == 1 else _name(cell)

    return find


def _files_by_study(folder: Path) -> dict[str, list[Path]]:
    files = collections.defaultdict(list)
    for path in sorted(folder.rglob("*")):
        if path.suffix.lower() in IMAGE_SUFFIXES:
            files[_name(path.relative_to(folder).with_suffix("").as_posix())].append(path)
    return files


def _read_studies(
    path: Path, find_study: Callable[[str], str], faults: list[Fault]
) -> dict[str, _Listing]:
    studies: dict[str, _Listing] = {}
    for line, row in read_table(path, ("study", "split")):
        name, split = find_study(row["study"]), row["split"].lower()
        flags = frozenset(re.findall(r"[^\s,;|]+", row.get("flags", "").lower()))
        problems = [
            f"flag {flag!r} is unknown; is it {meant}?"
            for flag in sorted(flags - UNTRUSTED_NUMBERING - UNTRUSTED_MASKS)
            for meant in difflib.get_close_matches(flag, _CHECKED_FLAGS, n=1, cutoff=0.75)
        ]
        if split not in SPLITS:
            problems.append(f"split {split!r} is none of {', '.join(SPLITS)}")
        if name in studies:
            problems.append(f"study {name} is listed twice ({studies[name].split} and {split})")
        faults += [Fault(f"{path}, line {line}: {problem}") for problem in problems]
        patient = _whole(_name(row.get("patient") or row.get("patient_id", ""))).casefold()
        studies.setdefault(name, _Listing(split, flags, patient or None))
    return studies


def _read_findings(
    path: Path, find_study: Callable[[str], str], faults: list[Fault]
) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray]]:
    """The findings and the pontics, by study. Nothing trains on pontics, so none is a fault."""
    pontics: dict[str, np.ndarray] = collections.defaultdict(lambda: np.full(32, np.nan))
    tables: dict[str, np.ndarray] = collections.defaultdict(lambda: np.full((32, 6), np.nan))
    seen = set()
    for line, row in read_table(path, ("study", "fdi")) if path.exists() else ():
        if not row.keys() & set(dentition.FINDINGS):
            raise OpgError(f"{path}: it has none of the columns {', '.join(dentition.FINDINGS)}")
        name, fdi = find_study(row["study"]), _FDI.get(_whole(row["fdi"]))
        cells = {finding: _whole(row.get(finding, "").lower()) for finding in dentition.FINDINGS}
        problems = [
            f"{f} is {c!r}, not 1, 0 or blank" for f, c in cells.items() if c not in _ANSWERS
        ]
        if fdi is None:
            problems.append(f"{row['fdi']!r} is not the FDI number of a permanent tooth")
        elif (name, fdi) in seen:
            problems.append(f"study {name} has site {fdi} twice")
        elif not problems:
            tables[name][dentition.SITE_INDEX[fdi]] = [_ANSWERS[cell] for cell in cells.values()]
            if (pontic := _whole(row.get("pontic", "").lower())) and pontic in _ANSWERS:
                pontics[name][dentition.SITE_INDEX[fdi]] = _ANSWERS[pontic]
        seen.add((name, fdi))
        faults += [Fault(f"{path}, line {line}: {problem}") for problem in problems]
    return dict(tables), dict(pontics)


def _read_outlines(path: Path, boxed: Collection[str], faults: list[Fault]) -> dict[str, _Outlines]:
    if not path.exists():
        return {}
    content = read_json(path)
    info = content.get("info") if isinstance(content, dict) else None
    version = info.get("opg_format_version", 1) if isinstance(info, dict) else 1
    if version not in range(FORMAT_VERSION + 1):
        raise OpgError(f"{path}: this dataset needs a later version of opg")

    def note(image: coco.CocoImage, problem: object) -> None:
        faults.append(Fault(f"{path}: study {_study_of(image.file_name)}: {problem}"))

    outlines: dict[str, _Outlines] = {}
    for image in coco.parse_coco(path, content, on_fault=note).images:
        if not image.size:
            continue  # Label Studio gives no size to an image that was never labelled.
        name = _study_of(image.file_name)
        objects = list(outlines[name][0]) if name in outlines else []
        for annotation in image.annotations:
            try:
                objects.append(_object(annotation, name in boxed))
            except ValueError as error:
                note(image, error)
        outlines[name] = tuple(objects), image.size
    return outlines


def _study_of(file_name: str) -> str:
    path = PurePosixPath(file_name)
    return _name(str(path.with_suffix("") if path.suffix.lower() in IMAGE_SUFFIXES else path))


def _object(annotation: coco.Annotation, may_be_box: bool) -> LabelledObject:
    category, polygons = annotation.category, annotation.polygons
    is_implant = category.lower() == "implant"
    if not is_implant and category not in _FDI:
        raise ValueError(f"unknown class {category!r}; the classes are 11 to 48 and implant")
    if not (polygons or annotation.rle) and annotation.box is not None:
        if not may_be_box:
            raise ValueError(f"{category} is only a box, so the study needs the flag `{BOXES}`")
        polygons = (annotation.box,)
    if not polygons:
        raise ValueError(f"the outline of {category} is not a polygon of three points or more")
    if is_implant:
        site = _whole(str(annotation.attributes.get("fdi")))
        return LabelledObject("implant", _FDI.get(site), polygons)
    return LabelledObject("tooth", _FDI[category], polygons)
