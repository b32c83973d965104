"""Finds a dataset's faults before hours are spent on it."""

import collections
import logging
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
import tqdm
from PIL import Image

from opg import dentition
from opg.data import numbering, shapes
from opg.data.dataset import read_dataset
from opg.data.folds import Fold, assign_fold
from opg.data.study import MAX_OBJECTS, Fault, Study, read_functional_map
from opg.errors import OpgError, RefusalError
from opg.reading import limits
from opg.reading.radiograph import read_radiograph

_ERRORS_SHOWN = 20

_log = logging.getLogger(__name__)


def verify(data_dir: Path, fold: Fold | None = None) -> tuple[list[Study], list[Fault]]:
    """A dataset's studies, and every fault that it has. A `fold` replaces the stored splits."""
    studies, faults = read_dataset(data_dir)
    studies = assign_fold(studies, fold)
    first_with: dict[str, Study] = {}
    for study in tqdm.tqdm(studies, "checking", disable=None, leave=False):
        try:
            radiograph = read_radiograph(study.image_path)
        except RefusalError as refusal:
            faults += [Fault(str(refusal)), *map_faults(study)]
            continue
        if radiograph.framing.mirrored:
            faults.append(Fault(f"{study.image_path}: mirrored; `opg import` turns it round"))
        faults += label_faults(data_dir, study, radiograph.pixels.shape)
        first = first_with.setdefault(radiograph.digest, study)
        if first.split != study.split:
            same = (
                f"the same image as study {first.name}, in splits {study.split} and {first.split}"
            )
            faults.append(Fault(f"{study.image_path}: {same}"))
    return studies, [*faults, *patient_faults(data_dir, studies)]


def read_verified(data_dir: Path, fold: Fold | None = None) -> list[Study]:
    """The studies of a dataset that has no errors."""
    studies, faults = verify(data_dir, fold)
    raise_errors(data_dir, faults)
    mention_warnings(faults)
    return studies


def patient_faults(data_dir: Path, studies: Iterable[Study]) -> Iterator[Fault]:
    """The patients who are in two splits. Nothing trains on `extra`, so it leaks nothing."""
    by_patient: dict[str, dict[str, str]] = collections.defaultdict(dict)
    for study in studies:
        if study.patient and study.split != "extra":
            by_patient[study.patient].setdefault(study.split, study.name)
    for patient, first_in in by_patient.items():
        if len(first_in) > 1:
            splits = " and ".join(f"{split} (study {name})" for split, name in first_in.items())
            yield Fault(f"{data_dir / 'studies.csv'}: patient {patient} is in splits {splits}")


def mention_warnings(faults: Sequence[Fault]) -> None:
    if faults:
        _log.warning("`opg verify` has %d warnings. The first: %s", len(faults), faults[0].message)


def raise_errors(data_dir: Path, faults: Iterable[Fault]) -> None:
    if errors := [fault.message for fault in faults if fault.is_error]:
        heading = f"{data_dir} has {len(errors)} errors; `opg verify` names them all:"
        raise OpgError("\n  ".join([heading, *errors[:_ERRORS_SHOWN]]))


def label_faults(data_dir: Path, study: Study, shape: tuple[int, ...]) -> Iterator[Fault]:
    """What is wrong with the labels of a study whose image has `shape` (height, width)."""
    height, width = shape
    yield from map_faults(study, shape)
    if study.objects is None or study.outlined_size is None:
        return
    where = f"{data_dir / 'teeth.json'}: study {study.name}"
    if study.outlined_size != (width, height):
        stated = "{} x {}".format(*study.outlined_size)
        yield Fault(f"{where}: outlined at size {stated}, but the image is {width} x {height}")
    elif len(study.objects) > MAX_OBJECTS:
        yield Fault(f"{where}: {len(study.objects)} objects, and the limit is {MAX_OBJECTS}")
    elif study.numbering_is_sound:
        for fdi in numbering.repeated_numbers(study.objects):
            yield Fault(f"{where}: number {fdi} is repeated")
        for word, check in ("side", numbering.wrong_side), ("jaw", numbering.wrong_jaw):
            quadrants, teeth = check(study.objects, width)
            if quadrants:
                named = " and ".join(f"quadrant {quadrant}" for quadrant in quadrants)
                yield Fault(f"{where}: on the wrong {word}: {named}{_remedy(word, quadrants)}")
            for fdi in teeth:
                yield Fault(f"{where}: tooth {fdi} seems to be on the wrong {word}", is_error=False)


def map_faults(study: Study, shape: tuple[int, ...] | None = None) -> Iterator[Fault]:
    """What is wrong with a study's functional map. `shape` is None if its image is unreadable."""
    if study.functional_path and (problem := _map_problem(study.functional_path, shape)):
        yield Fault(f"{study.functional_path}: {problem}")


def _remedy(word: str, quadrants: list[int]) -> str:
    jaws = {"upper" if quadrant < 3 else "lower" for quadrant in quadrants}
    which = jaws.pop() if len(jaws) == 1 else "both"
    return f" (`opg import --swap_sides={which}` mends that)" if word == "side" else ""


def _map_problem(path: Path, shape: tuple[int, ...] | None) -> str | None:
    try:
        with Image.open(path) as image:  # The header alone, so that no huge map is decoded.
            shapes.stated_size(*image.size)
            if shape and image.size != shape[::-1]:
                return "its size is {0} x {1}, but the image is {3} x {2}".format(
                    *image.size, *shape
                )
        classes = read_functional_map(path)
    except Image.DecompressionBombError:
        return limits.TOO_LARGE
    except (OSError, SyntaxError, ValueError) as error:
        return f"cannot be read ({error})"
    if classes.ndim != 2 or classes.dtype != np.uint8:
        return "not an 8-bit palette or grey PNG, whose values are the classes"
    unknown = classes[(classes >= len(dentition.Function)) & (classes != dentition.UNSURE)]
    return (
        f"unknown class {unknown.min()}; the classes are 0 to 6 and 255" if unknown.size else None
    )
