import os
import shutil

import hypothesis
import pytest

import opg
from opg.cli.main import main
from opg.data.dataset import read_dataset
from tests.support import REPEATABLE, SAMPLES, run_opg

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
hypothesis.settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=40
)
hypothesis.settings.load_profile("seeded")


@pytest.fixture(scope="session")
def model():
    return opg.Model()


@pytest.fixture(scope="session")
def studies():
    return {study.name: study for study in read_dataset(SAMPLES)[0]}


@pytest.fixture(scope="session")
def chart(model):
    """The bundled model's chart of study 51, which is in split `test`."""
    return model.chart(SAMPLES / "images/51.jpg")


@pytest.fixture
def dataset(tmp_path):
    """A copy of the samples that a test may spoil."""
    return shutil.copytree(SAMPLES, tmp_path / "dataset")


@pytest.fixture(scope="session")
def smoke_run(tmp_path_factory):
    """The folder of a finished `smoke` run, made in a process that can download nothing."""
    folder = tmp_path_factory.mktemp("runs") / "smoke"
    offline = {"HF_HUB_OFFLINE": "1", "HF_HOME": str(folder.parent / "no_cache")}
    done = run_opg(
        "train",
        "--experiment=smoke",
        "--data_dir",
        SAMPLES,
        "--model_dir",
        folder,
        env=offline | REPEATABLE,
    )
    assert done.returncode == 0, done.stderr
    assert len(done.stderr.splitlines()) <= 8, done.stderr
    return folder


@pytest.fixture
def opg_command(capsys):
    """Runs `opg` in this process, and gives its exit code and stderr."""

    def run(*arguments):
        capsys.readouterr()
        code = main([str(argument) for argument in arguments])
        return code, capsys.readouterr().err

    return run
