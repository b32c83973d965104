import shutil

import pytest

from opg.cli.main import main
from tests.reviewing.saves import ODD_NAME
from tests.support import SAMPLES


@pytest.fixture(scope="session")
def charted(tmp_path_factory):
    """`scans` and `charts` of three radiographs, one of them twice and one under an odd name."""
    folder = tmp_path_factory.mktemp("reviewing")
    (folder / "scans/sub").mkdir(parents=True)
    for sample, name in (361, "361"), (361, "again"), (306, "306"), (51, ODD_NAME):
        shutil.copy(SAMPLES / f"images/{sample}.jpg", folder / f"scans/{name}.jpg")
    assert main(["predict", str(folder / "scans"), f"--output_dir={folder / 'charts'}"]) == 0
    return folder


@pytest.fixture
def charts(charted, tmp_path):
    """A copy of the charts, which has no reviews yet."""
    return shutil.copytree(charted / "charts", tmp_path / "charts")
