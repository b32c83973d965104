"""tools/run.py in a copy of the checkout, with what it would install and start written down."""

import os
import re
import runpy
import shutil
import subprocess
import sys
import types

import pytest

from tests.support import ROOT

CAN_TRAIN = os.name != "nt" and sys.version_info < (3, 13)
FULLEST = "train" if CAN_TRAIN else "dev"


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Gives the levels that a call installs. It makes a real .venv, but puts nothing into it."""
    shutil.copytree(ROOT / "requirements", tmp_path / "requirements")
    (tmp_path / "tools").mkdir()
    for name in "setup.py", "tools/run.py":
        shutil.copy(ROOT / name, tmp_path / name)
    main = runpy.run_path(str(tmp_path / "tools/run.py"))["main"]
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OPG_RUN_TOOL", "")

    def run(*arguments, status=0):
        installed = []

        def call(command, **options):
            if "venv" in command:
                return subprocess.call(command)
            installed.extend(re.findall(r"requirements.(\w+)\.txt", " ".join(command)))
            return status

        processes = types.SimpleNamespace(**vars(subprocess) | {"call": call})
        monkeypatch.setitem(main.__globals__, "subprocess", processes)
        monkeypatch.setitem(main.__globals__, "_become", lambda *command: 0)
        monkeypatch.setattr(sys, "argv", ["tools/run.py", *arguments])
        assert main() == 0
        return installed

    return run


def test_an_unsupported_python_is_named_before_anything_is_installed(run, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "version_info", (3, 9, 0))
    with pytest.raises(SystemExit, match=r"needs Python 3\.10 to 3\.13, not 3\.9"):
        run("predict")
    assert not (tmp_path / ".venv").exists()


def test_each_level_is_installed_once_when_first_needed_and_then_kept(run, tmp_path):
    assert run("predict", "a.png") == ["plain"]
    assert run("review", "charts") == run("train", "--help") == []
    assert run("test") == [FULLEST]
    assert run("predict", "a.png") == run("train") == []
    (tmp_path / f"requirements/{FULLEST}.txt").write_text("numpy==1.26.4")
    assert run("predict", "a.png") == [FULLEST]


@pytest.mark.parametrize("arguments", [["train"], ["export"], ["--train", "predict"]])
def test_the_extra_is_installed_only_where_it_exists(run, arguments):
    assert run(*arguments) == ["train" if CAN_TRAIN else "plain"]
    assert not os.environ["OPG_RUN_TOOL"]  # so opg cannot ask for it again and again


def test_after_a_failed_install_the_level_before_it_is_restored(run):
    run("predict")
    with pytest.raises(SystemExit, match="could not"):
        run("test", status=1)
    assert run("predict") == ["plain"]


def test_the_environment_of_opg_0_1_keeps_its_training_stack(run, tmp_path):
    run("predict")
    (tmp_path / ".venv/opg-installed").write_text("0123abcd" * 8)
    assert run("predict") == ["train"]
