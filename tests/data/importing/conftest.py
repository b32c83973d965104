import shutil

import pytest

from tests.support import SAMPLES


@pytest.fixture
def teeth(studies):
    return {tooth.fdi: tooth.polygons[0] for tooth in studies["51"].objects}


@pytest.fixture
def run_import(tmp_path, opg_command):
    """Imports `labels` into `data`. The model looks for unlabelled teeth only with `check`."""
    (tmp_path / "labels").mkdir()

    def run(
        format_, *more, images=SAMPLES / "images", annotations=tmp_path / "labels", check=False
    ):
        shutil.rmtree(tmp_path / "data", ignore_errors=True)
        return opg_command(
            *("import", f"--format={format_}", "--annotations", annotations),
            *("--data_dir", tmp_path / "data", *more),
            *["--images", images] * bool(images),
            *["--fully_labelled"] * (not check),
        )

    return run
