"""Cross-validation folds, which keep each patient's studies together."""

import collections
import dataclasses
import hashlib
import re
from collections.abc import Hashable, Sequence

from opg.data.study import Study
from opg.errors import OpgError, UsageError

_VAL_EVERY = 8  # Five folds then split 70, 10 and 20 percent, as `opg import` does.


@dataclasses.dataclass(frozen=True, order=True)
class Fold:
    """Fold `number` of `count`, counted from 1."""

    number: int
    count: int

    @classmethod
    def parse(cls, text: str) -> "Fold":
        found = re.fullmatch(r"\s*([0-9]{1,9})\s*/\s*([0-9]{1,9})\s*", text)
        if not found or not 1 <= int(found[1]) <= int(found[2]) or int(found[2]) < 2:
            raise UsageError(
                f"--fold must be i/n, with n of 2 or more and i from 1 to n, not {text!r}"
            )
        return cls(int(found[1]), int(found[2]))

    def __str__(self) -> str:
        return f"{self.number}/{self.count}"


def assign_fold(studies: Sequence[Study], fold: Fold | None) -> list[Study]:
    """The same studies with the splits of `fold`, or as they are if it is None.

    Every study outside `extra` is in `test` in exactly one fold. The folds depend on the studies'
    names and patients, and not on their order, their labels, their former splits or any seed.
    """
    if fold is None:
        return list(studies)
    patients = _by_patient([study for study in studies if study.split != "extra"])
    patients.sort(key=lambda names: hashlib.sha256(ascii(min(names)).encode()).digest())
    if len(patients) < (needed := max(fold.count, 4 if fold.count == 2 else 3)):
        raise OpgError(
            f"--fold={fold} needs {needed} patients or more outside split `extra`, "
            f"and the dataset has {len(patients)}"
        )
    tested = patients[fold.number - 1 :: fold.count]
    del patients[fold.number - 1 :: fold.count]
    splits = {
        name: split
        for split, chosen in (
            ("train", patients),
            ("val", patients[::_VAL_EVERY]),
            ("test", tested),
        )
        for names in chosen
        for name in names
    }
    return [dataclasses.replace(study, split=splits.get(study.name, "extra")) for study in studies]


def _by_patient(studies: Sequence[Study]) -> list[set[str]]:
    """The names of each patient's studies. Copies of one file are of one patient."""
    sizes = {study.name: study.image_path.stat().st_size for study in studies}
    of_size = collections.Counter(sizes.values())
    linked: dict[Hashable, list[str]] = collections.defaultdict(list)
    for study in studies:
        if study.patient:
            linked[study.patient].append(study.name)
        if of_size[sizes[study.name]] > 1:
            linked[hashlib.sha256(study.image_path.read_bytes()).digest()].append(study.name)
    patient_of = {study.name: frozenset([study.name]) for study in studies}
    for names in linked.values():
        merged = frozenset[str]().union(*{patient_of[name] for name in names})
        patient_of |= dict.fromkeys(merged, merged)
    return [set(names) for names in set(patient_of.values())]
