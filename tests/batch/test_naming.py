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
        ({"/in/a.png": 1, "/in/A.png": 1}, ["a", "A"]),
    ],
)
def test_names_are_short_and_distinct(files, expected):
    inputs = [Input(Path(path), depth) for path, depth in files.items()]
    assert list(name_studies(inputs, {}).values()) == expected


def test_an_earlier_runs_name_is_kept_and_not_given_to_another_file():
    old, new = Path("/x/a.png"), Path("/y/a.png")
    assert name_studies([Input(old, 1), Input(new, 1)], {old: "a"}) == {old: "a", new: "a.png"}
