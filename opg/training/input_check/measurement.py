"""How often a model refuses real studies and altered copies of them, and which sites it marks."""

from collections.abc import Sequence

import numpy as np

from opg.chart import Chart
from opg.charting.input_check import Kind
from opg.charting.model import Model
from opg.data.study import Study
from opg.evaluation.robustness.intake import chart_or_cause
from opg.reading.radiograph import read_radiograph
from opg.training.input_check.copies import AlteredCopies

_COPIES_A_KIND = 40


def measure_studies(model: Model, studies: Sequence[Study]) -> dict[str, str]:
    """Counts out of all, by kind of study. `studies` must not be those that it was trained on."""
    groups = {
        "sound adult studies": [s for s in studies if s.numbering_is_sound],
        "adult studies with flagged numbering": [
            s for s in studies if not s.numbering_is_sound and "mixed" not in s.flags
        ],
        "mixed dentitions": [s for s in studies if "mixed" in s.flags],
    }
    counts = {}
    for name, group in groups.items():
        results = [chart_or_cause(model, read_radiograph(s.image_path).pixels) for s in group]
        charts = [each for each in results if isinstance(each, Chart)]
        counts[f"{name}: refused"] = f"{len(group) - len(charts)} of {len(group)}"
        for reason in "primary", "outside":
            marked = sum(any(mark.reason == reason for mark in each.marks) for each in charts)
            counts[f"{name}: marked {reason}"] = f"{marked} of {len(charts)}"
    return counts


def measure_copies(model: Model, studies: Sequence[Study]) -> dict[str, str]:
    """Refusals out of all, among copies that are made as the network's training examples are."""
    copies, rng, counts = AlteredCopies(studies), np.random.default_rng(1), {}
    for kind in Kind:
        if kind != Kind.MIXED_DENTITION:
            results = (chart_or_cause(model, copies.copy(rng, kind)) for _ in range(_COPIES_A_KIND))
            refused = sum(isinstance(each, str) for each in results)
            counts[f"{kind.name.lower()}: refused"] = f"{refused} of {_COPIES_A_KIND}"
    return counts
