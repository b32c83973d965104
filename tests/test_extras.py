import json
import os
import shutil
import sys

import pytest

import opg
from opg.charting.model_folder import BUNDLED_DIR
from tests.support import SAMPLE, SAMPLES, finish, start_python

REMEDY = 'pip install ".[train]"'


@pytest.fixture(autouse=True)
def without_tensorflow(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "tensorflow", None)
    monkeypatch.delenv("OPG_RUN_TOOL", raising=False)
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    "arguments",
    [
        ["train", "--experiment=smoke", "--data_dir", SAMPLES, "--model_dir=out"],
        ["reproduce", "--data_dir", SAMPLES, "--runs_dir=runs", "--output_dir=out"],
        ["export", "--export_dir=out"],
        ["predict", SAMPLE, "--runtime=tensorflow", "--output_dir=out"],
        ["evaluate", "--data_dir", SAMPLES, "--runtime=tensorflow", "--output_dir=out"],
    ],
    ids=lambda arguments: arguments[0],
)
def test_a_command_says_how_to_get_the_extra_and_writes_nothing(arguments, opg_command, tmp_path):
    code, stderr = opg_command(*arguments)
    assert code == 1 and REMEDY in stderr
    assert not list(tmp_path.iterdir())


def test_the_python_api_says_how_to_get_the_extra(model, tmp_path):
    shutil.copytree(BUNDLED_DIR, "unconverted", ignore=shutil.ignore_patterns("litert"))
    for task in (
        lambda: opg.Model(runtime="tensorflow"),
        lambda: opg.Model("unconverted"),
        lambda: model.export("out"),
    ):
        with pytest.raises(opg.OpgError) as raised:
            task()
        assert REMEDY in str(raised.value)
    assert not (tmp_path / "out").exists()


@pytest.mark.skipif(os.name == "nt", reason="Windows has no extra to install")
def test_under_the_run_tool_the_command_is_handed_back_to_it(tmp_path):
    (tmp_path / "tool.py").write_text("import json, sys; print(json.dumps(sys.argv[1:]))")
    script = "import sys; sys.modules['tensorflow'] = None; from opg.cli.main import main; main()"
    arguments = ["export", "--export_dir", str(tmp_path / "a b")]
    tool = {"OPG_RUN_TOOL": str(tmp_path / "tool.py")}
    done = finish(start_python("-c", script, *arguments, env=tool))
    assert json.loads(done.stdout) == ["--train", *arguments]
