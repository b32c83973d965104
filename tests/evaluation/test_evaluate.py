import json
import shutil

import pytest
from PIL import Image

import opg
from opg.charting.model_folder import BUNDLED_DIR
from opg.data import seen_images
from opg.data.folds import Fold, assign_fold
from opg.errors import OpgError
from opg.evaluation import metrics, results
from opg.evaluation.evaluate import evaluate
from opg.evaluation.split import read_split
from tests.support import ROOT, SAMPLES, rows


def test_results_name_their_run_and_their_studies(evaluated, model):
    numbers = json.loads((evaluated / "metrics.json").read_text())
    run = numbers["run"]
    assert (run["name"], run["seed"], run["steps"]) == ("bundled", 2, model.description.steps)
    assert run["settings"] == model.description.config.flat()
    assert numbers["opg_version"] == opg.__version__
    assert numbers["data_digest"] == read_split(SAMPLES, "test").digest()


def test_the_stored_outcomes_give_every_stored_metric_again(evaluated):
    stored = results.read_numbers(evaluated)
    assert metrics.measure(stored.metrics, stored.outcomes).metrics == stored.metrics


def test_results_of_version_1_are_compared_as_far_as_they_go(evaluated, tmp_path, opg_command):
    released = ROOT / "tests/released/metrics"
    assert opg_command("compare", released, evaluated, evaluated, "--output_dir", tmp_path)[0] == 0
    table = rows(tmp_path / "comparison.csv")
    stored = json.loads((released / "metrics.json").read_text())
    old = {row["metric"]: float(row["mean"]) for row in table if row["row"] == "compact"}
    assert old == {name: value for name, value in stored.items() if isinstance(value, float)}
    with_interval = {row["metric"] for row in table if row["low"]}
    assert with_interval == {"ap50", "macro_auc", "macro_auc_without_implant"}
    assert "format 1" in (tmp_path / "comparison.md").read_text(encoding="utf-8")


def replace_text(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))


def move_an_outline(dataset):
    coco = json.loads((dataset / "teeth.json").read_text())
    for annotation in coco["annotations"]:
        annotation["segmentation"][0][0] += 0.5
    (dataset / "teeth.json").write_text(json.dumps(coco))


@pytest.mark.parametrize(
    "change",
    [
        lambda d: shutil.copy(d / "images/41.jpg", d / "images/51.jpg"),
        lambda d: shutil.copy(d / "functional/41.png", d / "functional/51.png"),
        lambda d: replace_text(d / "findings.csv", "\n51,11,0", "\n51,11,1"),
        lambda d: replace_text(d / "studies.csv", "51,test,", "51,test,model_outlines"),
        lambda d: (d / "studies.csv").write_text("study,split,patient\n51,test,a\n361,test,a"),
        move_an_outline,
    ],
)
def test_the_digest_changes_with_an_image_or_a_label(dataset, change):
    change(dataset)
    assert read_split(dataset, "test").digest() != read_split(SAMPLES, "test").digest()


def test_the_digest_ignores_the_order_the_other_splits_and_descriptive_flags(dataset):
    (dataset / "studies.csv").write_text("study;split;flags\n361;test;braces\n51;TEST;\n")
    assert read_split(dataset, "test").digest() == read_split(SAMPLES, "test").digest()


def test_a_true_zero_is_printed_as_a_number(dataset, tmp_path, opg_command):
    for study in "51", "361":
        (dataset / f"images/{study}.jpg").write_bytes(b"")
    (dataset / "findings.csv").unlink()
    shutil.rmtree(dataset / "functional")
    _, stderr = opg_command("evaluate", "--data_dir", dataset, "--output_dir", tmp_path / "out")
    assert "ap50 0.0, fa 0.0, macro_auc -;" in stderr


def test_a_study_with_a_models_outlines_tests_numbering_and_no_mask(dataset, model):
    (dataset / "studies.csv").write_text("study,split,flags\n51,test,model_outlines\n")
    numbers = evaluate(model, read_split(dataset, "test")).metrics
    assert numbers["ap50"] is numbers["fa"] is None and "coco_ap" not in numbers
    assert numbers["box_fa"] > 80 and numbers["teeth_marked"] is not None


def test_a_patient_in_train_and_test_is_refused_unless_a_fold_replaces_the_splits(dataset):
    table = "study,split,patient\n41,train,a\n51,test,a\n72,val,\n87,val,\n"
    (dataset / "studies.csv").write_text(table)
    with pytest.raises(OpgError, match="patient a is in splits train"):
        read_split(dataset, "test")
    assert read_split(dataset, "test", Fold(1, 3)).studies


def test_the_map_of_an_unreadable_image_is_checked_too(dataset, model):
    (dataset / "images/51.jpg").write_bytes(b"")
    Image.new("L", (1280, 640), 9).save(dataset / "functional/51.png")
    with pytest.raises(OpgError, match="unknown class 9"):
        evaluate(model, read_split(dataset, "test"))


@pytest.fixture
def run_dir(tmp_path):
    """The bundled model, without its record of images."""
    left_out = shutil.ignore_patterns("*.safetensors", seen_images.FILE)
    return shutil.copytree(BUNDLED_DIR, tmp_path / "run", ignore=left_out)


def test_a_folds_model_is_tested_on_that_fold_alone(run_dir, studies, tmp_path, opg_command):
    assigned = assign_fold(list(studies.values()), Fold(2, 10))
    seen_images.record(run_dir, assigned, Fold(2, 10))
    command = (
        "evaluate",
        "--data_dir",
        SAMPLES,
        "--model",
        run_dir,
        "--output_dir",
        tmp_path / "out",
    )
    for flags in [], ["--fold=3/10"]:
        code, stderr = opg_command(*command, *flags)
        assert code == 1 and "--fold=2/10" in stderr
    assert opg_command(*command, "--fold=2/10")[0] == 0
    stored = results.read_numbers(tmp_path / "out")
    assert stored.metrics["fold"] == "2/10"
    assert [o.study for o in stored.outcomes] == [s.name for s in assigned if s.split == "test"]


def test_a_test_image_that_was_trained_on_is_counted(run_dir, dataset, studies):
    seen_images.record(run_dir, [studies["41"]], None)
    (dataset / "studies.csv").write_text("study,split\n41,test\n")
    numbers = evaluate(opg.Model(run_dir), read_split(dataset, "test")).metrics
    assert numbers["counts"]["seen_in_train"] == 1


def test_charting_settings_are_refitted_on_val(dataset, evaluated, tmp_path, opg_command):
    (dataset / "studies.csv").write_text("study,split\n306,val\n51,test\n")
    flags = "--nocharting.probabilities", "--decoder=nms", "--output_dir", tmp_path / "out"
    assert opg_command("evaluate", "--data_dir", dataset, *flags)[0] == 0
    ours, bundled = (results.read_numbers(each).metrics for each in (tmp_path / "out", evaluated))
    assert (ours["run"]["refitted"], bundled["run"]["refitted"]) == (True, False)
    assert ours["decoder"] == "nms" and ours["run"]["settings"]["charting.probabilities"] is False
    assert ours["thresholds"]["restoration"] < 20 < bundled["thresholds"]["restoration"]
    assert ours["reliability"] is None and ours["fa"] > 80


@pytest.mark.parametrize(
    "flags, code, cause",
    [
        (["--nocharting.anatomy"], 1, "`val` has no study with findings"),
        (["--decoder=nms", "--charting.decoder=coherence"], 2, "disagree"),
        (["--localization.steps=1"], 2, "localization.steps"),
    ],
)
def test_settings_that_cannot_be_tried_are_refused(dataset, opg_command, flags, code, cause):
    (dataset / "studies.csv").write_text("study,split\n306,train\n51,test\n")
    done = opg_command("evaluate", "--data_dir", dataset, "--output_dir", dataset / "out", *flags)
    assert done[0] == code and cause in done[1]
