import shutil

import pytest

from opg.evaluation.groups import Difference
from opg.reproduction import verdicts
from tests.support import SAMPLES


@pytest.mark.parametrize(
    "interval, verdict",
    [
        ((0.5, 2.0), "reproduced"),
        ((0.2, 1.0), "not reproduced"),
        ((-3.0, -1.0), "not reproduced"),
        ((-0.5, 2.0), "too small to tell"),
    ],
)
def test_the_verdict_on_a_claimed_gain_of_1_4(interval, verdict):
    assert verdicts.verdict(Difference(sum(interval) / 2, *interval), 1.4) == verdict


def test_one_command_runs_every_row_and_writes_the_comparison(smoke_run, tmp_path, opg_command):
    runs, out = tmp_path / "runs", tmp_path / "out"
    shutil.copytree(smoke_run, runs / "smoke")
    code, stderr = opg_command(
        *("reproduce", "--experiment=smoke", "--max_steps=2", "--data_dir", SAMPLES),
        *("--runs_dir", runs, "--output_dir", out),
    )
    assert code == 0, stderr

    def distinct(name):
        return len({path.read_bytes() for path in runs.glob(f"*/{name}.safetensors")})

    # One U-Net serves all five rows, and the two without RL have the same detector.
    assert (distinct("segmentation"), distinct("localization")) == (1, 4)
    page = (out / "comparison.md").read_text(encoding="utf-8")
    assert all(
        words in page for words in ("+5.9", "one seed", "Control", "`localization.depth` | 50 | 10")
    )
    assert (out / "ablations.jpg").exists() and (out / "samples/roc.png").exists()
