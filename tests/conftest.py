import os
import shutil

import hypothesis
import pytest

import opg
from opg import extras
from opg.cli.main import main
from opg.data.dataset import read_dataset
from tests.support import REPEATABLE, ROOT, SAMPLES, run_opg

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
hypothesis.settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=40
)
hypothesis.settings.load_profile("seeded")

# These import the extra `train` at the top of a module. Any other test that needs it has the
# mark `train`, or the fixture `smoke_run`.
_NEED_TRAIN = ["training", "modeling", "reproduction", "runtimes/test_roi_align.py"]
_WITHOUT_TRAIN = "needs the extra `train`"


def _imports_train(path):
    return any(path.is_relative_to(ROOT / "tests" / each) for each in _NEED_TRAIN)


class _SkippedModule(pytest.Module):
    def collect(self):
        pytest.skip(_WITHOUT_TRAIN)


def pytest_pycollect_makemodule(module_path, parent):
    if _imports_train(module_path) and not extras.has_train():
        return _SkippedModule.from_parent(parent, path=module_path)


def pytest_itemcollected(item):
    if _imports_train(item.path) or "smoke_run" in item.fixturenames:
        item.add_marker("train")
    if item.get_closest_marker("train") and not extras.has_train():
        item.add_marker(pytest.mark.skip(reason=_WITHOUT_TRAIN))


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
