"""tests/released/dataset is what `opg import` of opg 0.1.0 wrote of three reduced samples."""

import json

import numpy as np

from opg import dentition
from opg.data.checks import verify
from tests.support import ROOT

DATASET = ROOT / "tests/released/dataset"


def test_a_dataset_of_the_first_release_opens_whole(studies):
    read, faults = verify(DATASET)
    assert faults == []
    assert [(each.name, each.split, each.flags, each.patient) for each in read] == [
        ("72", "train", set(), None),
        ("visit/51", "test", {"numbering"}, None),
        ("399", "train", set(), None),
    ]
    sound, flagged, unlabelled = read
    original = studies["72"]
    assert [(o.kind, o.fdi) for o in sound.objects] == [(o.kind, o.fdi) for o in original.objects]
    teeth = {each.fdi for each in original.objects if each.kind == "tooth"}
    assert sound.findings[:, 0].tolist() == [fdi not in teeth for fdi in dentition.SITES]
    assert np.isnan(sound.findings[:, 1:]).all() and sound.masks_are_sound
    assert (flagged.findings, unlabelled.objects, unlabelled.findings) == (None, None, None)
    stored = json.loads((DATASET / "teeth.json").read_text())["annotations"]
    outlines = [[p.ravel().tolist() for p in o.polygons] for o in sound.objects + flagged.objects]
    assert outlines == [each["segmentation"] for each in stored]
