"""Evaluations of made-up charts, for tests of the statistics, which need no network."""

import dataclasses
from pathlib import Path

import numpy as np

from opg.data.study import LabelledObject, Study
from opg.evaluation import metrics
from opg.evaluation.matching import Instance
from opg.evaluation.outcomes import object_outcome
from tests.support import rectangle

TEETH = tuple(
    LabelledObject("tooth", 11 + n, (rectangle(20 * n, 0, 20 * n + 15, 40),)) for n in range(4)
)


def outcome(name, teeth_found, patient=None):
    """Of a study with four teeth, of which the first `teeth_found` are charted exactly."""
    study = Study(name, "test", frozenset(), Path(), objects=TEETH, outlined_size=(100, 50))
    return object_outcome(study, patient or name, [Instance.of(t) for t in TEETH[:teeth_found]])


def evaluation(teeth_found, name="run", fold=None, first_study=0, patients=None, **settings):
    """From the number of teeth that are found in each study."""
    names = [str(first_study + n) for n in range(len(teeth_found))]
    outcomes = list(map(outcome, names, teeth_found, patients or names))
    settings = {"seed": 0} | settings
    run = {"name": name, "seed": settings["seed"], "steps": {"localization": 9}}
    header = {
        "dataset": "clinic",
        "split": "test",
        "fold": fold,
        "data_digest": " ".join(names),
        "run": run | {"settings": settings, "training_digest": None},
    }
    return metrics.measure(header, outcomes)


def with_resamples(template, seed, values):
    """`template` as another seed, whose FA is `values[0]` and then the rest in the resamples."""
    run = template.metrics["run"] | {"settings": {"seed": seed}}
    numbers = template.metrics | {"run": run, "fa": float(values[0])}
    return dataclasses.replace(template, metrics=numbers, known_resamples={"fa": np.array(values)})
