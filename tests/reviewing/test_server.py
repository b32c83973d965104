"""The server's guards, what it sends, and the command."""

import base64
import contextlib
import json
import re
import shutil
import urllib.request

import numpy as np
import pytest
from PIL import Image

from opg.batch.chart_folder import ChartFolder
from opg.data.reviews import Sample, read_review
from opg.reviewing.server import create_app
from opg.reviewing.session import Session, Task
from tests.reviewing.saves import cells, write_review
from tests.support import ROOT, SAMPLES, start_python

STUDY = {"token": "key", "study": "361"}
RELEASED = ROOT / "tests/released/reviews/361.review.json"


def client(charts, reader="Ana", **task):
    return create_app(Session(charts, Task(reader, **task)), "key").test_client()


def page_data(response):
    return json.loads(re.search(r'id="data">(.*?)</script>', response.text)[1])


def listed(response):
    return re.findall(r'<tr data-study="(.*?)"', response.text)


def post(app, tmp_path, after=None, **keys):
    review = json.loads(write_review(tmp_path / "sent", **keys).read_text())
    return app.post("/review", query_string=STUDY, json={"after": after, "review": review})


@pytest.mark.parametrize(
    ("query", "headers"),
    [
        ({"study": "361"}, {}),
        (STUDY | {"token": "kéy"}, {}),
        (STUDY, {"Host": "elsewhere.example"}),
        (STUDY, {"Origin": "http://elsewhere.example"}),
        (STUDY, {"Origin": "http://localhost:1"}),
        (STUDY, {"Origin": "null"}),
    ],
)
def test_it_answers_only_its_own_pages(charts, query, headers):
    app, body = client(charts), {"review": json.loads(RELEASED.read_text())}
    for method, route in ("GET", "/"), ("GET", "/study"), ("GET", "/review"), ("POST", "/review"):
        answer = app.open(route, method=method, query_string=query, headers=headers, json=body)
        assert answer.status_code in (400, 403) and "361" not in answer.text
    assert not (charts / "reviews").exists()


def test_no_path_leads_out_of_the_folder(charts, charted, tmp_path):
    app = client(charts)
    shutil.copy(charts / "361.html", tmp_path / "outside.html")
    for name in "../outside", str(tmp_path / "outside"), "index":
        assert app.get("/study", query_string=STUDY | {"study": name}).status_code == 404
    for route in "/361.json", "/../outside.html", "/static/361.json":
        assert app.get(route, query_string=STUDY).status_code == 404
    assert post(app, tmp_path, study="../../outside", reader="../Bo").status_code == 200
    (path,) = charts.glob("reviews/Ana/361*.json")
    assert (read_review(path).study, read_review(path).reader) == ("361", "Ana")
    (charts / "361.html").unlink()
    with contextlib.suppress(OSError):
        (charts / "361.html").symlink_to(tmp_path / "outside.html")
    if not (charts / "361.html").is_symlink():  # Wine reports success, and makes none.
        pytest.skip("needs the right to make links")
    assert "leads out" in app.get("/study", query_string=STUDY).text


def test_a_damaged_or_stale_save_changes_nothing(charts, tmp_path):
    app = client(charts)
    first = post(app, tmp_path, ticks=[(11, "impacted")]).json["saved_at"]
    assert post(app, tmp_path).status_code == 409
    assert post(app, tmp_path, after=first, findings=[{"fdi": 99}]).status_code == 422
    for body in [], {"review": 1}:
        assert app.post("/review", query_string=STUDY, json=body).status_code in (400, 422)
    (path,) = charts.glob("reviews/Ana/*.json")
    assert cells(read_review(path).positive) == {(11, "impacted")}


def test_a_reader_goes_on_from_a_first_release_review_even_of_a_fast_clock(charts, tmp_path):
    old = charts / "reviews/ana/361.review (1).json"
    old.parent.mkdir(parents=True)
    content = json.loads(RELEASED.read_text()) | {"saved_at": "2999-01-01T00:00:00.000Z"}
    old.write_text(json.dumps(content))
    app = client(charts, blind=True)
    server = page_data(app.get("/study", query_string=STUDY))["server"]
    assert server["review"]["findings"] == content["findings"] and "not blind" in server["notice"]
    assert post(app, tmp_path, after=content["saved_at"], blind=True).status_code == 200
    latest = client(charts).get("/review", query_string=STUDY).json
    assert not any(cell["positive"] for cell in latest["findings"]) and not latest["blind"]
    assert json.loads(old.read_text()) == content


def test_nothing_of_the_model_reaches_a_blind_page(charts):
    app = client(charts, blind=True)
    study = app.get("/study", query_string=STUDY)
    markup = study.text[study.text.index("<body>") : study.text.index('id="data"')]
    assert page_data(study)["model"] is None and page_data(study)["server"]["review"] is None
    assert not re.search(r'<path (data-site|id="layer-)', markup)
    assert '"score"' not in study.text and '"outline"' not in study.text
    worklist = app.get("/", query_string=STUDY)
    assert listed(worklist)[:3] == ["306", "361", "again"] and "<td>" not in worklist.text
    sighted = client(charts).get("/", query_string=STUDY).text
    marks = list(map(int, re.findall(r"to do</td><td>(\d+)", sighted)))
    assert len(marks) == 4 and marks == sorted(marks, reverse=True)


def test_a_sample_is_the_same_for_every_reader_and_holds_no_repeat(charts):
    def sample(reader, size, **task):
        return listed(client(charts, reader, sample=Sample(size), **task).get("/?token=key"))

    assert len(sample("Ana", 9)) == 3 and "again" not in sample("Ana", 9)
    assert sample("Ana", 2) == sample("Bo", 2, blind=True) == sample("Ana", 9)[:2]


def test_the_crop_has_the_files_own_pixels_and_the_report_serves_without_it(charts):
    def served():
        text = client(charts).get("/study", query_string=STUDY).text
        return base64.b64decode(re.search(r'base64,(.*?)"', text)[1])

    assert served() == (charts / "361.jaws.jpg").read_bytes()
    with (
        Image.open(charts / "361.jaws.jpg") as jaws,
        Image.open(SAMPLES / "images/361.jpg") as file,
    ):
        crop, whole = np.asarray(jaws, float), np.asarray(file.convert("L"), float)
    strips = np.lib.stride_tricks.sliding_window_view(whole, crop.shape)[..., ::40, ::40]
    shown = crop[::40, ::40] > 8  # Beyond the jaws it is black.
    assert shown.mean() > 0.7 and np.abs(strips - crop[::40, ::40])[..., shown].mean(-1).min() < 1
    (charts / "361.jaws.jpg").unlink()
    assert base64.b64encode(served()).decode() in (charts / "361.html").read_text(encoding="utf-8")


def test_our_pictures_are_not_charted_and_charts_without_any_get_a_message(
    charted, tmp_path, opg_command
):
    scans = tmp_path / "scans"
    scans.mkdir()
    for path in charted / "scans/361.jpg", *charted.glob("charts/306.*"):
        shutil.copy(path, scans)
    code, _ = opg_command("predict", scans, "--output_dir", tmp_path / "c", "--formats=csv,json")
    assert code == 0 and list(ChartFolder(tmp_path / "c").studies) == ["361"]
    code, stderr = opg_command("review", tmp_path / "c", "--reader=Ana")
    assert code == 1 and "html among its --formats" in stderr


@pytest.mark.parametrize("reader", ["", "../Bo", "a/b", "..", "NUL", "Model"])
def test_a_name_that_no_reader_can_have_is_wrong_usage(charts, opg_command, reader):
    code, stderr = opg_command("review", charts, f"--reader={reader}")
    assert code == 2 and "--reader" in stderr


def test_the_command_serves_at_the_address_that_it_prints(charts, opg_command):
    assert "nothing to settle" in opg_command("review", charts, "--reader=Ana", "--settle")[1]
    process = start_python("-m", "opg", "review", charts, "--reader=Ana", "--nobrowser")
    try:
        address = re.search(r"http://127\.0\.0\.1:\S+", process.stderr.readline())[0]
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(address) as answer:
            assert "Ana: 0 of 3 finished" in answer.read().decode()
    finally:
        process.kill()
        process.communicate()
