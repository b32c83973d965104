import dataclasses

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
