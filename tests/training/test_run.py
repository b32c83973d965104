import json
import shutil
import time

import numpy as np
from safetensors.numpy import load_file

import opg
from opg.charting.model_folder import BUNDLED_DIR, read_description
from opg.files import exclusive
from opg.training import run_folder
from tests.support import REPEATABLE, SAMPLE, SAMPLES, run_opg, start_python

SMOKE = "train", "--experiment=smoke", "--data_dir", SAMPLES, "--model_dir"


def contents(folder):
    return {
        path: path.stat().st_mtime_ns
        for path in folder.rglob("*")
        if path.is_file() and path.name != ".lock"
    }


def test_a_run_killed_while_saving_resumes_and_ends_as_if_it_had_not_been(smoke_run, tmp_path):
    only_first = "--localization.steps=0", "--weak_supervision.steps=0"
    process = start_python(
        "-m", "opg", *SMOKE, tmp_path, *only_first, "--checkpoint_every=3", env=REPEATABLE
    )
    try:
        while not any(tmp_path.glob("segmentation/ckpt-6*")):  # TensorFlow is writing that one.
            assert process.poll() is None, process.communicate()
            time.sleep(0.002)
    finally:
        process.kill()
        process.communicate()
    done = run_opg(*SMOKE, tmp_path, *only_first, env=REPEATABLE)
    assert done.returncode == 0 and "segmentation: resuming from step" in done.stderr
    name = "segmentation.safetensors"
    assert (tmp_path / name).read_bytes() == (smoke_run / name).read_bytes()
    # With no steps of its own, the detector is the bundled one, and the run says so.
    assert "no labels or no steps, so its network is the bundled model's" in done.stderr
    assert read_description(tmp_path).config.localization.depth == 18


def test_a_finished_run_is_left_as_it_is(smoke_run, opg_command):
    before = contents(smoke_run)
    code, stderr = opg_command(*SMOKE, smoke_run)
    assert code == 0 and "resuming" in stderr
    assert contents(smoke_run) == before


def test_other_settings_or_labels_are_refused_and_nothing_is_overwritten(
    smoke_run, dataset, opg_command
):
    before = contents(smoke_run)
    code, stderr = opg_command(*SMOKE, smoke_run, "--seed=1")
    assert code == 1 and "--seed was 0, not 1" in stderr
    (dataset / "studies.csv").write_text(
        (SAMPLES / "studies.csv").read_text().replace("41,train", "41,val")
    )
    code, stderr = opg_command(*SMOKE, smoke_run, "--data_dir", dataset)
    assert code == 1 and "training studies" in stderr
    assert contents(smoke_run) == before


def test_a_folder_that_is_in_use_or_not_a_run_is_refused(tmp_path, opg_command):
    with exclusive(tmp_path):
        assert "in use" in opg_command(*SMOKE, tmp_path)[1]
    (tmp_path / "thesis.txt").touch()
    assert "not empty" in opg_command(*SMOKE, tmp_path)[1]


def test_a_faulty_dataset_is_refused_before_anything_is_written(dataset, tmp_path, opg_command):
    (dataset / "images/41.jpg").write_bytes(b"")
    code, stderr = opg_command(*SMOKE, tmp_path / "run", "--data_dir", dataset)
    assert code == 1 and "41.jpg: the file is empty" in stderr
    assert not (tmp_path / "run").exists()


def test_tuning_on_dense_labels_starts_from_the_other_runs_weights(
    smoke_run, tmp_path, opg_command
):
    code, stderr = opg_command(
        "train",
        "--init_from",
        smoke_run,
        "--data_dir",
        SAMPLES,
        "--model_dir",
        tmp_path,
        "--max_steps=2",
        "--keep_worse",
    )
    assert code == 0, stderr
    for name in "segmentation.safetensors", "localization.safetensors":
        before, after = (load_file(folder / name) for folder in (smoke_run, tmp_path))
        assert 0 < max(np.abs(after[key] - before[key]).max() for key in before) < 1e-2
    # Two studies in `val` have cases enough to overturn only the threshold of `missing`.
    before, after = (read_description(f).calibration for f in (smoke_run, tmp_path))
    for point in (*before.operating_points.values(), *after.operating_points.values()):
        del point.thresholds["missing"]
    assert after == before


def test_the_bundled_recipe_trains_compresses_and_converts(smoke_run, tmp_path, opg_command):
    flags = "--nolocalization.functional_map", "--localization.numbering_layers=1", "--max_steps=3"
    flags += "--augmentation.other_machines", "--augmentation.dental_work"
    flags += "--charting.close_look", "--charting.anatomy", "--charting.probabilities"
    flags += "--segmentation.kept_work=0.4", "--localization.kept_work=0.4"
    code, stderr = opg_command(*SMOKE, tmp_path, *flags)
    assert code == 0, stderr
    # The third stage comes last, so nothing retrains the layer that it tuned.
    compressed, tuned, final = (
        load_file(tmp_path / f"{name}.safetensors")
        for name in ("localization/weights-3", "weak_supervision/weights", "localization")
    )
    assert sum((compressed[name] != final[name]).any() for name in final) == 2
    assert all((tuned[name] == final[name]).all() for name in final)
    for stage in "segmentation", "localization":
        assert any((tmp_path / stage).glob("factored-*/ckpt-1.index"))
        ours, whole = ((run / f"{stage}.safetensors").stat() for run in (tmp_path, smoke_run))
        assert ours.st_size < 0.6 * whole.st_size
    model = opg.Model(tmp_path)
    chart = model.chart(SAMPLE)
    teeth = {found.fdi for found in chart.objects if found.kind == "tooth"}
    assert model.runtime == "litert" and set(chart.sites("missing")) == set(opg.SITES) - teeth


def test_tuning_that_leaves_val_worse_keeps_the_starting_weights(dataset, tmp_path, opg_command):
    coco = json.loads((dataset / "teeth.json").read_text())
    val = {i["id"] for i in coco["images"] if i["file_name"].endswith(("306.jpg", "399.jpg"))}
    coco["images"] = [each for each in coco["images"] if each["id"] not in val]
    coco["annotations"] = [each for each in coco["annotations"] if each["image_id"] not in val]
    (dataset / "teeth.json").write_text(json.dumps(coco))
    shutil.rmtree(dataset / "functional")
    ruinous = [f"--localization.{x}" for x in ("learning_rate=0.01", "steps=1", "warmup_steps=0")]
    code, stderr = opg_command(
        "train",
        "--init_from=bundled",
        "--data_dir",
        dataset,
        "--model_dir",
        tmp_path / "run",
        *ruinous,
    )
    assert code == 0 and "the F1 of `missing` on `val`" in stderr, stderr
    assert "keeps its starting weights" in stderr
    for name in "localization.safetensors", "litert/box_head.tflite":
        assert (tmp_path / "run" / name).read_bytes() == (BUNDLED_DIR / name).read_bytes()
    assert read_description(tmp_path / "run").steps == {"localization": 0}


def test_a_third_stage_from_other_weights_is_set_aside(tmp_path):
    stage_dir = tmp_path / "weak_supervision"
    stage_dir.mkdir()
    (stage_dir / "checkpoint").write_text('model_checkpoint_path: "ckpt-250"')
    assert run_folder.saved_step(stage_dir) == 250
    for start in "one", "one", "another":
        run_folder.begin_from(stage_dir, start)
    assert run_folder.saved_step(stage_dir) == 0 and len([*tmp_path.iterdir()]) == 3
    assert run_folder.saved_step(tmp_path / "weak_supervision.superseded1") == 250
