import gzip
import json

import pytest

from opg.evaluation import results
from tests.evaluation.simulated import evaluation
from tests.support import rows


@pytest.fixture
def compare(tmp_path, opg_command):
    """Stores evaluations and compares them. Gives the exit code, stderr, and FA's rows by name."""

    def run(*evaluations):
        folders = [tmp_path / str(number) for number in range(len(evaluations))]
        for folder, each in zip(folders, evaluations, strict=True):
            results.write_numbers(folder, each)
        code, stderr = opg_command("compare", *folders, "--output_dir", tmp_path / "out")
        table = [] if code else rows(tmp_path / "out/comparison.csv")
        return code, stderr, {row["row"]: row for row in table if row["metric"] == "fa"}

    return run


def test_runs_that_differ_in_seed_alone_form_one_row(compare, tmp_path):
    _, _, fa = compare(
        evaluation([1, 1], "base"),
        evaluation([2, 2], "a|b", depth=50),
        evaluation([4, 4], "deeper", depth=101, seed=1),
        evaluation([3, 3], "second", depth=50, seed=1),
        evaluation([4, 4], "third", depth=50, **{"weak_supervision.seed": 1}),
    )
    assert list(fa) == ["base", "a|b (3 seeds)", "deeper"]
    cells = [
        float(fa["a|b (3 seeds)"][name]) for name in ("mean", "deviation", "difference", "low")
    ]
    assert cells == [75, 25, 50, pytest.approx(50 - 4.303 * 25 / 3**0.5, abs=0.02)]
    page = (tmp_path / "out/comparison.md").read_text(encoding="utf-8")
    for words in "a\\|b (3 seeds)", "75.00 (SD 25.00)", "`depth`", "97.6 ± 0.3", "too narrow":
        assert words in page


def test_two_runs_of_one_seed_stay_apart_and_are_named_by_their_folders(compare):
    assert list(compare(evaluation([1, 2]), evaluation([2, 2]))[2]) == ["run in 0", "run in 1"]


def folds(name, *teeth_found, **settings):
    count = len(teeth_found)
    return [
        evaluation(found, name, f"{n + 1}/{count}", 10 * n, **settings)
        for n, found in enumerate(teeth_found)
    ]


def test_folds_are_pooled_so_that_each_study_counts_once(compare, tmp_path):
    _, _, fa = compare(*folds("a", [4, 4, 4], [0]), *folds("b", [3, 3, 3], [0], depth=50)[::-1])
    assert (fa["a"]["mean"], fa["b"]["difference"]) == ("75.0", "-18.75")
    # No fold has a record of its images, so the page must not say that none was trained on.
    assert "| 0 | - |\n" in (tmp_path / "out/comparison.md").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "evaluations, cause",
    [
        (lambda: folds("a", [1], [2], [3])[:2], "lacks fold 3 of 3"),
        (lambda: folds("a", [1], [2]) * 2, "both fold 1/2"),
        (lambda: [evaluation([1], fold=f"{n}/2") for n in (1, 2)], "share studies"),
        (lambda: [*folds("a", [1], [2]), evaluation([1])], "without --fold"),
        (lambda: [evaluation([1]), evaluation([1, 2])], "other studies"),
    ],
)
def test_results_that_cannot_be_compared_are_refused(compare, tmp_path, evaluations, cause):
    code, stderr, _ = compare(*evaluations())
    assert code == 1 and cause in stderr and not (tmp_path / "out").exists()


def test_an_evaluations_own_page_is_not_replaced(tmp_path, opg_command):
    results.write_numbers(tmp_path, evaluation([1]))
    code, stderr = opg_command("compare", tmp_path, "--output_dir", tmp_path)
    assert code == 1 and "another --output_dir" in stderr


@pytest.mark.parametrize(
    "name, content, cause",
    [
        ("outcomes.json.gz", gzip.compress(b"[{}]")[:-6], "damaged"),
        ("outcomes.json.gz", gzip.compress(b"[]"), "other studies"),
        ("metrics.json", json.dumps({"format_version": 3}).encode(), "later version"),
        ("metrics.json", json.dumps({"format_version": 2}).encode(), "damaged"),
    ],
    ids=["cut short", "of another run", "later", "empty"],
)
def test_a_damaged_folder_is_named(tmp_path, opg_command, name, content, cause):
    results.write_numbers(tmp_path / "run", evaluation([1]))
    (tmp_path / "run" / name).write_bytes(content)
    code, stderr = opg_command("compare", tmp_path / "run", "--output_dir", tmp_path / "out")
    assert code == 1 and cause in stderr and str(tmp_path / "run") in stderr
