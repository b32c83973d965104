"""The studies that an evaluation measures, and a digest of their images and labels."""

import dataclasses
import hashlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from opg.data import checks
from opg.data.dataset import read_dataset
from opg.data.folds import Fold, assign_fold
from opg.data.study import Study
from opg.errors import OpgError
from opg.reading.radiograph import read_radiograph


@dataclasses.dataclass(frozen=True, eq=False)
class Split:
    """One split of a dataset, or of a fold of it."""

    data_dir: Path
    name: str
    fold: Fold | None
    dataset: Sequence[Study]  # of every split

    @property
    def studies(self) -> list[Study]:
        return [study for study in self.dataset if study.split == self.name]

    def patients(self) -> dict[str, str]:
        """By study, the name of its patient's first study, so that no patient's id is stored."""
        first: dict[str, str] = {}
        return {
            study.name: first.setdefault(study.patient, study.name) if study.patient else study.name
            for study in sorted(self.studies, key=lambda study: study.name)
        }

    def digest(self) -> str:
        """Changes with anything in the dataset that could change a metric, and with no order."""
        patients = self.patients()
        return digest_of(
            digest_of(_content(study, patients[study.name]))
            for study in sorted(self.studies, key=lambda study: study.name)
        )

    def header(self) -> dict[str, Any]:
        """How `metrics.json` names these studies."""
        return {
            "dataset": self.data_dir.resolve().name,
            "split": self.name,
            "fold": self.fold and str(self.fold),
            "data_digest": self.digest(),
        }

    def read_val(self) -> list[Study]:
        """The checked studies of `val`. Raises if they cannot set the thresholds that we test."""
        val = [s for s in self.dataset if s.split == "val" and s.numbering_is_sound]
        if any(study.findings is not None for study in self.studies):
            labels, has_them = "findings", any(study.findings is not None for study in val)
        else:
            labels, has_them = "outlines", any(study.objects for study in val)
        if not has_them:
            raise OpgError(
                f"{self.data_dir}: other --charting settings need thresholds of their own, "
                f"and split `val` has no study with {labels} to fit them on"
            )
        for study in val:
            self.check_labels(study, read_radiograph(study.image_path).pixels.shape)
        return val

    def check_labels(self, study: Study, shape: tuple[int, ...]) -> None:
        """Raises if the labels do not fit an image of `shape` (height, width)."""
        checks.raise_errors(self.data_dir, checks.label_faults(self.data_dir, study, shape))


def read_split(data_dir: Path, name: str, fold: Fold | None = None) -> Split:
    """Raises if the dataset has errors, or the split has no study. It decodes no image."""
    studies, faults = read_dataset(data_dir)
    checks.raise_errors(data_dir, faults)
    checks.mention_warnings(faults)
    split = Split(data_dir, name, fold, assign_fold(studies, fold))
    checks.raise_errors(data_dir, checks.patient_faults(data_dir, split.dataset))
    if not split.studies:
        others = ", ".join(sorted({study.split for study in split.dataset}))
        raise OpgError(f"{data_dir / 'studies.csv'}: no study is in split {name!r}, only {others}")
    return split


def digest_of(parts: Iterable[object]) -> str:
    """Of bytes, and of plain values by their spelling."""
    digest = hashlib.sha256()
    for part in parts:
        digest.update(
            hashlib.sha256(part if isinstance(part, bytes) else ascii(part).encode()).digest()
        )
    return digest.hexdigest()[:16]


def _content(study: Study, patient: str) -> Iterator[object]:
    yield study.name, patient, study.numbering_is_sound, study.masks_are_sound
    yield study.image_path.read_bytes()
    yield study.functional_path and study.functional_path.read_bytes()
    yield None if study.findings is None else np.nan_to_num(study.findings, nan=-1).tolist()
    yield study.objects and sorted(
        digest_of([each.kind, each.fdi, *(p.astype("<f8").tobytes() for p in each.polygons)])
        for each in study.objects
    )
