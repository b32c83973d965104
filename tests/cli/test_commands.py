import json
import shutil

import pytest

from opg.cli.main import COMMANDS
from tests.support import SAMPLE, SAMPLES, finish, rows, run_opg, start_python


def test_an_unreadable_file_is_named_and_the_others_are_charted(tmp_path):
    scans = tmp_path / "scans"
    (scans / "2019").mkdir(parents=True)
    shutil.copy(SAMPLE, scans / "2019/José 1.JPG")
    (scans / "0.png").write_bytes(SAMPLE.read_bytes()[:999])
    (scans / "notes.txt").write_text("recall in May")
    done = run_opg("predict", scans, "--output_dir", tmp_path / "out", "--decoder=nms")
    refusal, summary = done.stderr.splitlines()  # and nothing from a library
    assert done.returncode == 1 and "0.png: damaged" in refusal
    assert summary.startswith("1 charted, 1 refused, 1 skipped")
    assert {row["study"] for row in rows(tmp_path / "out/findings.csv")} == {"2019/José 1"}
    assert json.loads((tmp_path / "out/2019/José 1.json").read_text())["decoder"]["name"] == "nms"


@pytest.mark.parametrize(
    "arguments",
    [
        [],
        ["chart"],
        ["predict", "a.png"],
        ["predict", "--output_dir=out"],
        ["predict", "a.png", "--output_dir=out", "--formats=pdf"],
        ["predict", "a.png", "--output_dir=out", "--decoder=best"],
        pytest.param(["train", "--data_dir=d", "--model_dir=m"], marks=pytest.mark.train),
        pytest.param(
            ["train", "--data_dir=d", "--model_dir=m", "--experiment=unheard_of"],
            marks=pytest.mark.train,
        ),
        pytest.param(
            ["train", "--data_dir=d", "--model_dir=m", "--experiment=smoke", "--max_steps=0"],
            marks=pytest.mark.train,
        ),
        ["verify", "--flagfile=absent.flags"],
    ],
)
def test_wrong_usage_exits_2(arguments, opg_command):
    code, stderr = opg_command(*arguments)
    assert code == 2 and stderr.startswith("opg: ")


def test_help_verify_a_refusal_and_a_chart_do_not_import_tensorflow(tmp_path):
    calls = [[name, "--help"] for name in COMMANDS]
    calls += [
        ["verify", f"--data_dir={SAMPLES}"],
        ["predict", str(SAMPLE), f"--output_dir={tmp_path}"],
        ["predict", "absent.png", f"--output_dir={tmp_path}"],
    ]
    script = f"import sys; from opg.cli.main import main; codes = [main(c) for c in {calls!r}]\n"
    done = finish(start_python("-c", script + "print(sum(codes), 'tensorflow' in sys.modules)"))
    assert done.stdout.endswith("1 False\n"), done.stderr


def test_evaluate_writes_the_papers_tables_and_counts_a_refusal_as_an_empty_chart(
    dataset, tmp_path, opg_command
):
    (dataset / "images/361.jpg").write_bytes(b"")
    code, stderr = opg_command("evaluate", "--data_dir", dataset, "--output_dir", tmp_path / "out")
    metrics = json.loads((tmp_path / "out/metrics.json").read_text())
    assert code == 0 and "361.jpg" in stderr and metrics["counts"]["refused"] == 1
    assert 45 < metrics["fa"] <= round(100 * 27 / 47, 2)  # Study 51 has 27 of the split's 47 teeth.
    page = (tmp_path / "out/comparison.md").read_text(encoding="utf-8")
    assert all(
        words in page for words in ("Table 1", "Table 2", "Table 3", "97.6 ± 0.3", "roc.png")
    )


def test_evaluate_goes_as_far_as_the_labels_allow(dataset, smoke_run, tmp_path, opg_command):
    (dataset / "teeth.json").unlink()
    shutil.rmtree(dataset / "functional")
    code, _ = opg_command(
        "evaluate", "--data_dir", dataset, "--model", smoke_run, "--output_dir", tmp_path
    )
    metrics = json.loads((tmp_path / "metrics.json").read_text())
    assert code == 0 and metrics["ap50"] is metrics["auc_implant"] is None
    assert 0 <= metrics["macro_auc"] <= 100
    assert "Table 2" not in (tmp_path / "comparison.md").read_text(encoding="utf-8")
