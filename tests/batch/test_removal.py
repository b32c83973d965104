import pytest

from opg.batch.chart_folder import ChartFolder
from tests.batch.archives import charted, everything_in, predict, put, status
from tests.reviewing.saves import write_review

pytestmark = pytest.mark.usefixtures("quick")

STUDY = "Zzyzx Quux/scan"


@pytest.fixture
def digest(quick, model, scans, out):
    """Of the study to remove, which is charted in the folder and in a shard."""
    put(scans / f"{STUDY}.png", "361")
    for shard in (0, 1), None:
        predict(model, scans, out, ("csv", "json", "coco"), shard=shard)
    return ChartFolder(out).studies[STUDY].pixel_digest


def test_a_removed_study_leaves_no_trace(model, scans, out, digest, opg_command):
    predict(model, scans, out, ("html",))
    code, stderr = opg_command("predict", "--output_dir", out, "--remove", STUDY)
    assert code == 0 and "input file is still there" in stderr
    left = everything_in(out)
    assert b"Zzyzx" not in left and digest.encode() not in left
    assert charted(out) == {"a"} and (out / "a.json").exists()


def test_reviews_are_removed_only_on_request(out, digest, opg_command):
    review = write_review(out / "reviews/ana/1.json", digest=digest)
    other = write_review(out / "reviews/ana/2.json", digest="another")
    command = "predict", "--output_dir", out, "--remove", STUDY
    code, stderr = opg_command(*command)
    assert code == 1 and "--remove_reviews" in stderr
    assert review.exists() and STUDY in charted(out)
    assert opg_command(*command, "--remove_reviews")[0] == 0
    assert not review.exists() and other.exists() and charted(out) == {"a"}


def test_a_repeat_is_named_and_keeps_the_reviews(model, scans, out, digest, opg_command):
    predict(model, put(scans / "copy.png", "361"), out)
    review = write_review(out / "reviews/ana/1.json", digest=digest)
    code, stderr = opg_command("predict", "--output_dir", out, "--remove", STUDY)
    assert code == 0 and "as copy" in stderr and review.exists()
    assert status(out, "repeat_of") == {"a": "", "copy": ""}


def test_a_mistyped_name_removes_nothing(out, digest, opg_command):
    code, stderr = opg_command("predict", "--output_dir", out, "--remove=a", "--remove=b")
    assert code == 1 and "no study named 'b'" in stderr and charted(out) == {"a", STUDY}
