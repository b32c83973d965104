"""Which saves count, and what they come to."""

import collections
import json

import numpy as np
import pytest

from opg.data.reviews import Sample, read_review, review_record
from opg.errors import OpgError
from opg.reviewing.collection import read_reviews
from opg.reviewing.consensus import find_consensus
from opg.reviewing.sampling import draw, randomly_reviewed
from tests.reviewing.saves import cells, write_review
from tests.support import ROOT

CROWN, FILLING, GAP = (36, "crown_bridge"), (16, "restoration"), (48, "missing")


def consensus(folder):
    return find_consensus(read_reviews(folder).latest("d"))


def test_a_readers_latest_save_counts_whatever_its_file_is_called(tmp_path):
    write_review(tmp_path / "ana/x.review (1).json", [CROWN], minute=2)
    write_review(tmp_path / "ana/x.review.json", [FILLING], minute=1, format_version=1)
    write_review(tmp_path / "mail/y.JSON", [GAP], reader="ANA")
    (tmp_path / "ana/chart.json").write_text("{}")
    assert consensus(tmp_path).readers == ["ana"] and cells(consensus(tmp_path).findings) == {CROWN}
    write_review(tmp_path / "ana/z.json", minute=3, reviewed=False)
    assert consensus(tmp_path) is None


def test_folders_of_one_name_are_not_one_reader(tmp_path):
    for folder in "ana/week1", "bo/week1", "more/cy":
        write_review(tmp_path / folder / "x.json")
    assert consensus(tmp_path).readers == ["ana/week1", "bo/week1", "cy"]


def test_one_dissent_is_a_dispute_and_an_unsure_reader_abstains(tmp_path):
    write_review(tmp_path / "ana/x.json", [CROWN, FILLING], unsure=[GAP])
    write_review(tmp_path / "bo/x.json", [CROWN], unsure=[FILLING, GAP])
    write_review(tmp_path / "cy/x.json", [FILLING], unsure=[GAP])
    final = consensus(tmp_path)
    assert cells(final.disputed) == {CROWN} and final.disputed_sites == [36]
    assert cells(final.findings == 1) == {FILLING}
    assert cells(np.isnan(final.findings)) == {CROWN, GAP}


def test_a_finished_settlement_is_final_at_its_sites_alone(tmp_path):
    write_review(tmp_path / "ana/x.json", [CROWN, FILLING])
    write_review(tmp_path / "bo/x.json", minute=9)
    settlement = {"settles": True, "sites": [36], "minute": 5}
    write_review(tmp_path / "ana/s.json", [CROWN], reviewed=False, **settlement)
    assert consensus(tmp_path).disputed_sites == [16, 36]
    write_review(tmp_path / "ana/s.json", [CROWN], **settlement)
    write_review(tmp_path / "cy/s.json", settles=True, sites=[], minute=6)
    final = consensus(tmp_path)
    assert final.readers == ["ana", "bo"] and final.settled_by == {36: "ana"}
    assert final.disputed_sites == [16] and cells(final.findings == 1) == {CROWN}


def test_a_review_follows_its_teeth_when_the_chart_is_turned_round(tmp_path):
    tooth = {"kind": "tooth", "fdi": 36, "outline": [[0, 0], [1, 0], [1, 1]]}
    write_review(tmp_path / "x.json", [CROWN], digest="former", objects=[tooth])
    (review,) = read_reviews(tmp_path).latest("d", "former", mirrored=True)
    assert cells(review.findings) == {(46, "crown_bridge")} and review.objects[0].fdi == 46


def test_a_review_is_written_as_it_was_read(tmp_path):
    keys = {
        "reader": "Ana",
        "blind": True,
        "settles": False,
        "sample": {"size": 5, "seed": 1},
        "model_id": "m",
        "objects": [{"kind": "implant", "fdi": None, "outline": [[0, 0.5], [1, 0], [1, 1]]}],
        "history": [{"reviewed": [False, True]}],
    }
    path = write_review(tmp_path / "x.json", [CROWN], [CROWN, GAP], **keys)
    assert json.loads(json.dumps(review_record(read_review(path)))) == json.loads(path.read_text())


def test_a_review_of_the_first_release_opens_whole():
    path = ROOT / "tests/released/reviews/361.review.json"
    saved = json.loads(path.read_text())
    (review,) = read_reviews(path.parent).latest(saved["pixel_digest"])
    assert saved["format_version"] == 1 and review.reader == "reviews" and review.finished
    written = review_record(review)
    assert {key: written[key] for key in saved} == saved | {"format_version": 2}


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"format_version": 3}, "later version"),
        ({"saved_at": "yesterday"}, "damaged"),
        ({"findings": [{"fdi": 19, "finding": "missing", "positive": True}]}, "damaged"),
        ({"findings": [{"fdi": 18, "finding": "missing", "positive": "no"}]}, "damaged"),
        ({"objects": [{"kind": "tooth", "fdi": 11, "outline": [1, 2]}]}, "damaged"),
        ({"reader": "Model"}, "cannot be called"),
    ],
)
def test_a_file_that_cannot_count_is_named(tmp_path, keys, cause):
    write_review(tmp_path / "x.json", **keys)
    with pytest.raises(OpgError, match=rf"x\.json.*{cause}"):
        read_reviews(tmp_path)


def test_a_draw_is_fair_and_ignores_order_and_repeats():
    digests = list("abcdefghij")
    assert draw(Sample(3), digests) == draw(Sample(5), digests[::-1] * 2)[:3]
    drawn = collections.Counter(d for seed in range(1000) for d in draw(Sample(3, seed), digests))
    assert all(250 < drawn[digest] < 350 for digest in digests)  # 300, with a deviation of 14.5


def test_only_the_finished_start_of_a_draw_is_a_random_sample():
    digests = list("abcdefghij")
    order = draw(Sample(10), digests)
    assert randomly_reviewed([], digests, digests) == set()
    assert randomly_reviewed([Sample(5)], digests, digests) == set(order[:5])
    assert randomly_reviewed([Sample(5)], digests, set(digests) - {order[2]}) == set(order[:2])
