import json
import shutil

import numpy as np
import pytest

import opg
from opg.charting.model_folder import read_description
from opg.evaluation.groups import Difference
from opg.experiment import load_experiment
from opg.reproduction import rows
from opg.reproduction.shared_outputs import SharedNetworks
from opg.reproduction.study import read_test_sets
from opg.reproduction.verdicts import verdict
from tests.support import SAMPLE, SAMPLES


@pytest.mark.parametrize(
    "interval, expected",
    [
        ((0.5, 2.0), "reproduced"),
        ((0.2, 1.0), "smaller gain"),
        ((-0.2, 1.0), "not reproduced"),
        ((-3.0, -1.0), "not reproduced"),
        ((-0.5, 2.0), "too small to tell"),
    ],
)
def test_the_verdict_on_a_claimed_gain_of_1_4(interval, expected):
    assert verdict(Difference(sum(interval) / 2, *interval), 1.4) == expected


def test_only_rows_with_a_third_stage_have_several_seeds():
    base = load_experiment("paper")
    shuffled, (baseline,) = rows.SHUFFLED.configs(base, 3), rows.ARGMAX_NMS.configs(base, 3)
    assert [each.changes_from(base) for each in shuffled[1:]] == [
        {"weak_supervision.shuffle_labels": True, "weak_supervision.seed": seed} for seed in (1, 2)
    ]
    assert baseline.changes_from(base) == {
        "weak_supervision.steps": 0,
        "charting.decoder": "argmax_nms",
    }


def test_two_datasets_of_one_name_have_their_own_results(tmp_path):
    folders = [shutil.copytree(SAMPLES, tmp_path / clinic / "data") for clinic in "ab"]
    test_sets = read_test_sets([*folders, SAMPLES, folders[0]], "test")
    assert [each.name for each in test_sets] == ["a_data", "b_data", "samples"]


def test_shared_outputs_give_the_chart_of_the_model_itself(smoke_run, tmp_path):
    config, reference = (
        read_description(smoke_run).config,
        opg.Model(smoke_run, runtime="tensorflow"),
    )
    expected = reference.chart(SAMPLE)
    for _ in "computed", "read":
        networks = SharedNetworks(smoke_run, config, tmp_path)
        assert np.allclose(
            opg.Model(smoke_run, networks=networks).chart(SAMPLE).scores, expected.scores
        )
    assert "_frozen" not in vars(networks)
    pixels, functional = np.full((128, 256), 90, np.uint8), np.zeros((128, 256, 7), np.float32)
    ours, theirs = (each.propose(pixels, functional)[1] for each in (networks, reference.networks))
    assert np.allclose(ours, theirs, atol=1e-5)


def test_one_command_runs_every_row_and_measures_again_when_labels_change(
    smoke_run, dataset, tmp_path, opg_command
):
    runs, out = tmp_path / "runs", tmp_path / "out"
    command = "reproduce", "--experiment=smoke", "--max_steps=2", "--weak_supervision.pool_size=2"
    command += "--seeds=1", "--data_dir", dataset, "--runs_dir", runs, "--output_dir", out
    code, stderr = opg_command(*command, "--share_from", smoke_run)
    assert code == 0, stderr

    def distinct(name):
        return len({path.read_bytes() for path in runs.glob(f"*/{name}.safetensors")})

    # Few outlines have the bundled U-Net, and the four rows of the decoders have one detector.
    assert (distinct("segmentation"), distinct("localization")) == (2, len(rows.ROWS) - 3)
    page = (out / "comparison.md").read_text(encoding="utf-8")
    for words in (
        "+5.9",
        "higher AP50 plus FA on `val`",
        "Shuffled",
        "`localization.depth` | 50 | 10",
    ):
        assert words in page
    assert (out / "ablations.jpg").exists() and (out / "dataset/roc.png").exists()

    studies = dataset / "studies.csv"
    studies.write_text(studies.read_text().replace("361,test", "361,extra"))
    code, stderr = opg_command(*command, "--row=full")
    metrics = json.loads((out / "dataset/full/metrics.json").read_text())
    assert code == 0 and metrics["counts"]["studies"] == 1
    assert "still needs the rows without_rl" in stderr
