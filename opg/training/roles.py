"""Which training studies teach which stage."""

import dataclasses
import hashlib
import logging
from collections.abc import Sequence

import numpy as np

from opg import dentition
from opg.config import Config, WeakSupervision
from opg.data.study import BOXES, Study

_log = logging.getLogger(__name__)


@dataclasses.dataclass(frozen=True)
class Roles:
    """The studies of split `train`, by what they teach."""

    mapped: list[Study]  # functional maps, for the U-Net
    dense: list[Study]  # outlines with sound numbers, for the detector
    weak: list[Study]  # which teeth are missing, and no outlines

    def digest(self) -> str:
        """Changes whenever anything that training reads changes."""
        digest = hashlib.sha256()
        for studies in (self.mapped, self.dense, self.weak):
            for study in studies:
                digest.update(study.image_path.read_bytes())
        for study in self.mapped:
            assert study.functional_path is not None
            digest.update(study.functional_path.read_bytes())
        for labelled in (labelled for study in self.dense for labelled in study.objects or ()):
            digest.update(f"{labelled.kind} {labelled.fdi}".encode())
            digest.update(np.concatenate(labelled.polygons).astype("<f8").tobytes())
        for study in self.weak:
            digest.update(np.nan_to_num(missing_column(study), nan=-1).astype(np.int8).tobytes())
        return digest.hexdigest()


def assign_roles(studies: Sequence[Study], config: Config) -> Roles:
    """Withholds the outlines and maps of as many studies as the settings ask, by the seed."""
    train = sorted((study for study in studies if study.split == "train"), key=lambda s: s.name)
    # Boxes cannot teach masks, so their study has weak labels alone.
    train = [dataclasses.replace(s, objects=None) if BOXES in s.flags else s for s in train]
    eligible = [study for study in train if _says_missing(study) and study.objects is not None]
    order = np.random.default_rng(config.seed).permutation(len(eligible))
    count = _withheld_count(config.weak_supervision, len(eligible))
    withheld = {eligible[index].name for index in order[:count]}
    train = [
        dataclasses.replace(study, objects=None, functional_path=None)
        if study.name in withheld
        else study
        for study in train
    ]
    return Roles(
        mapped=[study for study in train if study.functional_path],
        dense=[study for study in train if study.objects is not None and study.numbering_is_sound],
        weak=[study for study in train if study.objects is None and _says_missing(study)],
    )


def _withheld_count(settings: WeakSupervision, eligible: int) -> int:
    if 0 < settings.dense_studies < eligible:
        return eligible - settings.dense_studies
    third = round(eligible / 3)
    if settings.withheld_studies > third:
        _log.info(
            "%d training studies have both outlines and a `missing` column, so the outlines of %d "
            "are withheld, not of %d; --weak_supervision.dense_studies can withhold more",
            eligible,
            third,
            settings.withheld_studies,
        )
    return min(settings.withheld_studies, third)


def missing_column(study: Study) -> np.ndarray:
    """[32 sites]: the paper's weak label, which is NaN where it is unsure or not given."""
    if study.findings is None:
        return np.full(len(dentition.SITES), np.nan)
    return study.findings[:, dentition.FINDING_INDEX["missing"]]


def _says_missing(study: Study) -> bool:
    return study.numbering_is_sound and not np.isnan(missing_column(study)).all()
