import dataclasses

import numpy as np
import pytest

from opg.experiment import load_experiment
from opg.training import examples

COMPACT, ROBUST = load_experiment("compact"), load_experiment("robust")


def with_settings(**shares):
    return COMPACT.override({f"augmentation.{name}": share for name, share in shares.items()})


@pytest.mark.parametrize("name", ["braces", "overlaps", "annotations", "impactions"])
def test_a_confounder_changes_its_share_of_examples_and_no_others(studies, tmp_path, name):
    plain, altered = (
        examples.DenseExamples([studies["51"]], config, tmp_path, None, range(10))
        for config in (COMPACT, with_settings(**{name: 0.5}))
    )
    same = [np.array_equal(plain(n)["image"], altered(n)["image"]) for n in range(10)]
    assert 2 <= sum(same) <= 8


def test_a_study_with_braces_gets_no_drawn_ones(studies, tmp_path):
    braced = dataclasses.replace(studies["51"], flags=frozenset({"braces"}))
    plain, altered = (
        examples.DenseExamples([braced], config, tmp_path, None, range(3))
        for config in (COMPACT, with_settings(braces=1, overlaps=1, impactions=1))
    )
    assert all(np.array_equal(plain(n)["image"], altered(n)["image"]) for n in range(3))


def test_a_crop_comes_with_a_copy_only_if_the_loss_needs_one(studies, tmp_path):
    plain, robust = (
        examples.SegmentationExamples([studies["51"]], config, tmp_path)(0)
        for config in (COMPACT, ROBUST)
    )
    assert robust.keys() - plain.keys() == {"copy", "shift"}
    assert robust["copy"].shape == robust["image"].shape
