import pytest

from opg.cli.main import main
from tests.support import SAMPLES


@pytest.fixture(scope="session")
def evaluated(tmp_path_factory):
    """The folder that `opg evaluate` writes for the bundled model on the samples."""
    folder = tmp_path_factory.mktemp("evaluated")
    assert main(["evaluate", f"--data_dir={SAMPLES}", f"--output_dir={folder}"]) == 0
    return folder
