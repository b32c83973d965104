import sys
from pathlib import Path

import pytest

from opg.batch.discovery import Input
from opg.batch.naming import name_studies


@pytest.mark.parametrize(
    "files, expected",
    [
        ({"/in/2019/scan.v2.JPG": 2, "/in/2019/IM0001": 2}, ["2019/scan.v2", "2019/IM0001"]),
        ({"/in/a.png": 1, "/in/a.jpg": 1, "/in/b.jpg": 1}, ["a.png", "a.jpg", "b"]),
        ({"/x/a.png": 1, "/y/A.png": 1}, ["x/a", "y/A"]),
        pytest.param(
            {"/in/a.png": 1, "/in/A.png": 1},
            ["a", "A"],
            marks=pytest.mark.skipif(sys.platform == "win32", reason="they are one file there"),
        ),
    ],
)
def test_names_are_short_and_distinct(files, expected):
    inputs = [Input(Path(path), depth) for path, depth in files.items()]
    assert list(name_studies(inputs, {}).values()) == expected


def test_an_earlier_runs_name_is_kept_and_not_given_to_another_file():
    old, new = Path("/x/a.png"), Path("/y/a.png")
    assert name_studies([Input(old, 1), Input(new, 1)], {old: "a"}) == {old: "a", new: "a.png"}


@pytest.mark.parametrize(
    "path, expected",
    [
        ("Reviews/ana/a.png", "_Reviews/ana/a"),
        ("2019/reviews/a.png", "2019/reviews/a"),
        ("shard-1-of-2/a.png", "_shard-1-of-2/a"),
        ("2019/a.JSON/b.png", "2019/a.JSON_/b"),
        ("INDEX.png", "INDEX.png"),
        ("aux/Con.v2.png", "_aux/_Con.v2"),
        ("Jos\udce9.png", "Jos%E9"),
    ],
)
def test_names_that_the_folder_or_windows_cannot_take_are_changed(path, expected):
    each = Input(Path("/in", path), path.count("/") + 1)
    assert name_studies([each], {}) == {each.path: expected}


def test_files_whose_every_name_clashes_are_numbered():
    inputs = [Input(Path("/aux/a"), 2), Input(Path("/_aux/a"), 2)]
    assert list(name_studies(inputs, {}).values()) == ["_aux/a", "_aux/a~2"]
