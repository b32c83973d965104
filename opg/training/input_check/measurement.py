"""How often the input check refuses real studies, and altered copies of them."""

from collections.abc import Sequence

import numpy as np

from opg.charting.input_check import InputCheck, Kind
from opg.data.study import Study
from opg.reading.radiograph import read_radiograph
from opg.training.input_check.copies import AlteredCopies

_COPIES_A_KIND = 100


def measure_input_check(check: InputCheck, studies: Sequence[Study]) -> dict[str, str]:
    """Refusals out of all, by kind of image. `studies` must not be those that it was trained on."""
    groups = {
        "sound adult studies": [s for s in studies if s.numbering_is_sound],
        "adult studies with flagged numbering": [
            s for s in studies if not s.numbering_is_sound and "mixed" not in s.flags
        ],
        "mixed dentitions": [s for s in studies if "mixed" in s.flags],
    }
    views = {
        name: (read_radiograph(s.image_path).view for s in group) for name, group in groups.items()
    }
    refusals = {
        name: [bool(check.objection(view)) for view in each] for name, each in views.items()
    }
    copies, rng = AlteredCopies(studies), np.random.default_rng(1)
    for kind in Kind:
        if kind != Kind.MIXED_DENTITION:
            altered = (copies.copy(rng, kind) for _ in range(_COPIES_A_KIND))
            refusals[f"copies: {kind.name.lower()}"] = [bool(check.objection(v)) for v in altered]
    return {name: f"{sum(each)} of {len(each)}" for name, each in refusals.items()}
