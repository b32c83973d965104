import dataclasses
import io
import json

import numpy as np
from PIL import Image

from opg.evaluation import per_study, worst_studies
from opg.evaluation.matching import Instance
from tests.evaluation.simulated import outcome
from tests.support import SAMPLES, rows


def test_a_tools_errors_are_counted_named_and_drawn(tmp_path, opg_command):
    file = json.loads((SAMPLES / "teeth.json").read_text())
    (image,) = (each["id"] for each in file["images"] if each["file_name"] == "51.jpg")
    teeth = {each["category_id"]: each for each in file["annotations"] if each["image_id"] == image}
    teeth[1]["category_id"], teeth[9]["category_id"] = 9, 1
    file["annotations"].remove(teeth[2])
    (tmp_path / "tool.json").write_text(json.dumps(file))
    command = "evaluate", "--data_dir", SAMPLES, "--output_dir", tmp_path, "--predictions"
    assert opg_command(*command, tmp_path / "tool.json")[0] == 0
    wrong, right = rows(tmp_path / "per_study.csv")
    assert wrong["errors"] == "wrong numbers: 11 as 21, 21 as 11; missed teeth: 12"
    assert (wrong["teeth"], wrong["right"], wrong["fa"]) == ("27", "24", f"{100 * 24 / 29:.2f}")
    assert (right["fa"], right["errors"], right["findings_false"]) == ("100.0", "", "")
    assert {path.name for path in tmp_path.glob("*.*g")} == {"numbers.png", "worst_1.jpg"}
    assert "**Study 51**" in (tmp_path / "comparison.md").read_text(encoding="utf-8")
    # The picture of an earlier evaluation does not stay beside a later one.
    assert opg_command(*command, SAMPLES / "teeth.json")[0] == 0
    assert not (tmp_path / "worst_1.jpg").exists()


def test_wrong_findings_are_named_and_unsure_labels_are_not():
    truth, positive = np.zeros((32, 6)), np.zeros((32, 6), bool)
    truth[0, 3], truth[1, 3], positive[1:3, 3] = 1, np.nan, True
    errors = per_study.StudyErrors.of(
        dataclasses.replace(outcome("a", 4), truth=truth, positive=positive)
    )
    assert str(errors) == "false negatives: 11 restoration; false positives: 13 restoration"


def test_the_worst_come_first_and_the_confusion_counts_every_tooth():
    outcomes = [outcome("a", 3), outcome("b", 4), outcome("c", 1)]
    assert [name for name, _ in worst_studies.choose(outcomes)] == ["c", "a"]
    confusion = per_study.number_confusion(outcomes)
    assert confusion.diagonal()[1:5].tolist() == [3, 2, 2, 1]
    assert confusion[1:5, 0].tolist() == [0, 1, 1, 2] and confusion.sum() == 12


def test_a_stray_prediction_brings_no_corner_into_the_picture(studies, tmp_path):
    stray = Instance(1, 0.9, np.array([5.0, 5, 90, 40]))
    errors = per_study.StudyErrors([], [], [11], [], [])
    pixels = np.array(Image.open(studies["51"].image_path).convert("L"))
    pictures = []
    for tone in 0, 255:
        pixels[10:40, 10:150] = tone  # where a name would be
        Image.fromarray(pixels).save(tmp_path / "51.png")
        study = dataclasses.replace(studies["51"], image_path=tmp_path / "51.png")
        pictures.append(worst_studies.draw_study(study, [stray], errors))
    assert pictures[0] == pictures[1] and Image.open(io.BytesIO(pictures[0])).width > 1000
