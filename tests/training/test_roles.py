import dataclasses
import logging

import pytest

from opg.experiment import load_experiment
from opg.training.roles import assign_roles

CONFIG = load_experiment("smoke")


def names(studies):
    return {study.name for study in studies}


class Unreadable:
    def __getattribute__(self, name):
        raise AssertionError("a weak study's outlines or map were read")


def test_a_weak_studys_outlines_and_map_reach_no_stage(studies):
    weak = names(assign_roles(list(studies.values()), CONFIG).weak)
    trapped = [
        dataclasses.replace(s, objects=Unreadable(), functional_path=Unreadable())
        if s.name in weak
        else s
        for s in studies.values()
    ]
    roles = assign_roles(trapped[::-1], CONFIG)
    assert len(weak) == 2 and names(roles.weak) == weak
    assert all(study.objects is None and study.functional_path is None for study in roles.weak)
    assert (
        names(roles.dense) == names(roles.mapped) == {"41", "72", "87", "360", "405", "410"} - weak
    )
    assert roles.digest() == assign_roles(list(studies.values()), CONFIG).digest()


def test_a_flagged_study_teaches_segmentation_only(studies):
    roles = assign_roles(
        [dataclasses.replace(studies["41"], flags=frozenset({"mixed"}))], load_experiment("compact")
    )
    assert (names(roles.mapped), roles.dense, roles.weak) == ({"41"}, [], [])


def test_a_small_set_withholds_a_third_and_one_without_findings_nothing(studies):
    config = load_experiment("paper")
    assert len(assign_roles(list(studies.values()), config).weak) == 2
    roles = assign_roles([dataclasses.replace(s, findings=None) for s in studies.values()], config)
    assert (len(roles.dense), roles.weak) == (6, [])


def copies(study, count):
    return [dataclasses.replace(study, name=str(number)) for number in range(count)]


@pytest.mark.parametrize("count, dense", [(100, 67), (101, 67), (110, 73), (299, 199), (330, 230)])
def test_withholding_100_leaves_two_thirds_and_says_when_it_cannot(
    studies, monkeypatch, caplog, count, dense
):
    monkeypatch.setattr(logging.getLogger("opg"), "propagate", True)
    with caplog.at_level(logging.INFO, "opg"):
        roles = assign_roles(copies(studies["41"], count), load_experiment("paper"))
    assert (len(roles.dense), len(roles.weak)) == (dense, count - dense)
    assert ("not of 100" in caplog.text) == (count - dense < 100)


def test_the_number_of_dense_studies_can_be_given_instead(studies):
    roles = assign_roles(copies(studies["41"], 330), load_experiment("few_outlines"))
    assert (len(roles.dense), len(roles.weak)) == (40, 290)


def test_a_study_of_boxes_teaches_no_masks(studies):
    boxed = dataclasses.replace(studies["41"], flags=frozenset({"boxes"}))
    roles = assign_roles([boxed], load_experiment("compact"))
    assert (roles.dense, names(roles.weak)) == ([], {"41"})
