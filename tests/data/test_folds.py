import collections
import dataclasses

import pytest

from opg.data import seen_images
from opg.data.folds import Fold, assign_fold
from opg.data.study import Study
from opg.errors import OpgError, UsageError
from opg.reading.radiograph import read_radiograph


@pytest.fixture
def clinic(tmp_path):
    """Forty patients with one to three visits, a copy of one image, and one study in `extra`."""
    studies = []
    for patient in range(40):
        for visit in range(1 + patient % 3):
            path = tmp_path / f"{patient}_{visit}.png"
            path.write_text(path.name)
            studies.append(Study(path.stem, "train", frozenset(), path, patient=f"p{patient}"))
    copy = Study("copy", "test", frozenset(), studies[5].image_path)
    return [*studies, copy, Study("aside", "extra", frozenset(), tmp_path / "aside.png")]


def splits(studies, number):
    return {study.name: study.split for study in assign_fold(studies, Fold(number, 5))}


def test_every_study_is_tested_once_and_extra_never_moves(clinic):
    folds = [splits(clinic, number) for number in range(1, 6)]
    tested = [name for fold in folds for name, split in fold.items() if split == "test"]
    assert sorted(tested) == sorted(study.name for study in clinic[:-1])
    assert {fold["aside"] for fold in folds} == {"extra"}


@pytest.mark.parametrize("number", range(1, 6))
def test_a_patient_and_the_copies_of_an_image_stay_in_one_split(clinic, number):
    fold = splits(clinic, number)
    patients = {(study.patient, fold[study.name]) for study in clinic if study.patient}
    counts = collections.Counter(split for _, split in patients)
    assert counts == {"train": 28, "val": 4, "test": 8}
    assert fold["copy"] == fold[clinic[5].name]


def test_folds_do_not_depend_on_the_order_or_the_former_splits(clinic):
    others = [dataclasses.replace(study, split="val") for study in reversed(clinic[:-1])]
    assert splits(others, 2) == splits(clinic[:-1], 2)


def test_too_few_patients_are_refused(clinic):
    with pytest.raises(OpgError, match="needs 5 patients or more"):
        assign_fold(clinic[:6], Fold(1, 5))


@pytest.mark.parametrize("text", ["0/5", "6/5", "1/1", "2", "a/b", "-1/5", ""])
def test_an_impossible_fold_is_wrong_usage(text):
    with pytest.raises(UsageError, match="from 1 to n"):
        Fold.parse(text)


def test_a_tuned_model_has_seen_the_images_of_its_origin_too(studies, tmp_path):
    seen_images.record(tmp_path / "first", [studies["41"], studies["51"]], None)
    seen_images.record(tmp_path / "tuned", [studies["306"]], Fold(2, 5), [tmp_path / "first"])
    seen = seen_images.read(tmp_path / "tuned")
    where = [seen.split_of(read_radiograph(studies[n].image_path)) for n in ("41", "306", "51")]
    assert (seen.fold, where) == (Fold(2, 5), ["train", "val", None])
