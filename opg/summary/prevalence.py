"""How common each finding is in a group of patients: at each site, over all sites, and by mouth."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from opg import dentition
from opg.summary.cohort import ChartedRadiograph
from opg.summary.intervals import Counts, Estimate, corrected_proportion, proportion

BUT_THIRD_MOLARS = np.array(dentition.SITES) % 10 != 8  # by site
# What a prevalence is of. "all" is a share of sites, "teeth" a share of natural teeth, and "any" a
# share of patients.
MEASURES = (
    *map(str, dentition.SITES),
    "all",
    "all_without_third_molars",
    "teeth",
    "any",
    "any_without_third_molars",
)
OF_A_TOOTH = ~np.isin(dentition.FINDINGS, ("missing", "implant"))  # by finding
_MIN_SAMPLED = 2  # mouths, for their errors to have a variance


@dataclasses.dataclass(frozen=True, eq=False)
class Prevalence:
    """Of one group. Its arrays are [measures, 6 findings]."""

    patients: int
    cases: np.ndarray
    examined: np.ndarray
    observed: Estimate  # from the readers' findings where there are any, and the model's elsewhere
    sampled: int  # the patients on whom the model's errors were measured
    corrected: Estimate | None


def prevalence(radiographs: Sequence[ChartedRadiograph], sampled: np.ndarray) -> Prevalence:
    """From one radiograph a patient. `sampled` marks those that are a reviewed random sample.

    The model's errors are measured within the group, since they differ with age and dental work.
    """
    if all(each.consensus for each in radiographs):
        sampled = np.ones_like(sampled)
    final, model = (
        np.array([r.final for r in radiographs]),
        np.array([r.model for r in radiographs]),
    )
    counts, corrected = _counts(final), None
    if sampled.sum() >= _MIN_SAMPLED:
        # The model is compared with the readers only where they gave a finding.
        model[sampled[:, None, None] & np.isnan(final)] = np.nan
        corrected = corrected_proportion(_counts(model), counts, sampled)
    totals = counts.cases.sum(axis=0), counts.examined.sum(axis=0)
    return Prevalence(len(radiographs), *totals, proportion(counts), int(sampled.sum()), corrected)


def _counts(cells: np.ndarray) -> Counts:
    """[mouths, 32 sites, 6 findings] to [mouths, measures, 6 findings]."""
    is_tooth = (cells[..., [dentition.FINDING_INDEX["missing"]]] == 0) & OF_A_TOOTH

    def by_measure(flags: np.ndarray) -> np.ndarray:
        every, fewer = flags.sum(axis=1), flags[:, BUT_THIRD_MOLARS].sum(axis=1)
        pooled = [every, fewer, (flags & is_tooth).sum(axis=1), every > 0, fewer > 0]
        return np.concatenate([flags, np.stack(pooled, axis=1)], axis=1, dtype=float)

    return Counts(by_measure(cells == 1), by_measure(~np.isnan(cells)))
