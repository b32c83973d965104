"""All that the metrics need of one study, which a results folder stores."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np

from opg.data.study import Study
from opg.evaluation.matching import Instance, Matches, match_instances


@dataclasses.dataclass(frozen=True, eq=False)
class Outcome:
    """How a model did on one study. A part that the labels cannot test is None."""

    study: str
    patient: str  # the name of the patient's first study
    numbering_is_sound: bool
    refused: bool
    masks: Matches | None = None
    boxes: Matches | None = None
    optimal: bool = True  # False if the solver's time limit ended its search
    seen_in: str | None = None  # "train" or "val", if the model had this image there
    doubtful: list[int] | None = None  # the sites that are marked for review
    pixel_confusion: np.ndarray | None = None  # int [7, 7]
    truth: np.ndarray | None = None  # [32 sites, 6 findings]: 1, 0, or NaN for unsure
    scores: np.ndarray | None = None  # [32 sites, 6 findings]
    positive: np.ndarray | None = None  # bool [32 sites, 6 findings]
    pontic_truth: np.ndarray | None = None  # [32 sites], as a column of `truth`
    pontics: list[int] | None = None  # FDI numbers, if the model looks for them

    @property
    def numbering(self) -> Matches | None:
        """The matches by mask where there are any, and else those by box."""
        return self.masks or self.boxes


def object_outcome(
    study: Study, patient: str, predicted: Sequence[Instance] | None, has_masks: bool = True
) -> Outcome:
    """The outcome of the objects alone. `predicted` is None for a study that got no chart."""
    outcome = Outcome(study.name, patient, study.numbering_is_sound, refused=predicted is None)
    if study.objects is None or not study.outlined_size or not study.numbering_is_sound:
        return outcome
    masks = None
    if has_masks and study.masks_are_sound:
        masks = match_instances(predicted or (), study.objects, study.outlined_size[::-1])
    boxes = match_instances(predicted or (), study.objects, None)
    return dataclasses.replace(outcome, masks=masks, boxes=boxes)


_ARRAY_TYPES = {
    **dict.fromkeys(["classes", "true_classes", "hit_bits", "covered", "pixel_confusion"], int),
    **dict.fromkeys(["truth", "scores", "image_iou", "pontic_truth"], float),
    "positive": bool,
}


def to_record(value: Outcome | Matches) -> dict[str, Any]:
    """As strict JSON, in which NaN is null."""
    record = {}
    for name, field in vars(value).items():
        if isinstance(field, Matches):
            field = to_record(field)
        elif name in _ARRAY_TYPES and field is not None:
            field = np.where(np.isnan(field), np.array(None), field).tolist()
        record[name] = field
    return record


def from_record(record: dict[str, Any]) -> Outcome:
    """The inverse of `to_record`."""
    matches: dict[str, Any] = {
        name: record[name] and Matches(**_with_arrays(record[name])) for name in ("masks", "boxes")
    }
    present = {name: field for name, field in record.items() if field is not None}
    return Outcome(**_with_arrays(present) | matches)


def _with_arrays(record: dict[str, Any]) -> dict[str, Any]:
    return {
        name: np.array(field, _ARRAY_TYPES[name])[()] if name in _ARRAY_TYPES else field
        for name, field in record.items()
    }
