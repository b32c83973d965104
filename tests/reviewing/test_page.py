"""The pages in headless Chromium, against the real server and from disk."""

import json
import os
import re
import shutil
import threading
import urllib.parse

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from opg.data.checks import read_verified
from opg.data.reviews import Sample, read_review
from opg.dentition import ARCHES, SITE_INDEX
from opg.reading.legacy import legacy_digest
from opg.reporting.index import Line
from opg.reporting.pages import TEMPLATES
from opg.reviewing.collection import read_reviews
from opg.reviewing.consensus import find_consensus
from opg.reviewing.server import open_server
from opg.reviewing.session import Session, Task
from tests.batch.archives import picture, predict
from tests.reading.dicom_files import write_dicom
from tests.reviewing.saves import ODD_NAME, cells, write_review
from tests.support import ROOT

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    found = next(
        filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
    )
    if not found and not os.environ.get("CI"):
        pytest.skip("needs Chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=found, args=["--disable-quic"])


@pytest.fixture
def page(browser):
    """A tab that must raise no error, and ask for nothing but local files and the server."""
    context, faults = browser.new_context(viewport={"width": 1366, "height": 650}), []
    local = "file:", "data:", "blob:", "http://127.0.0.1:"
    context.on("weberror", lambda error: faults.append(error.error))
    context.on("console", lambda m: "Failed to load" in m.text or faults.append(m.text))
    context.on("request", lambda r: r.url.startswith(local) or faults.append(r.url))
    yield context.new_page()
    context.close()
    assert faults == []


@pytest.fixture
def serve(charts):
    """Starts a server on the charts, and gives the address of its list or of a study."""
    servers = []

    def start(reader="Ana", study="361", **task):
        server, address = open_server(Session(charts, Task(reader, **task)))
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        servers.append(server)
        query = urllib.parse.urlencode({"study": study})
        return address.replace("/?", f"/study?{query}&") if study else address

    yield start
    for server in servers:
        server.shutdown()


def press(page, site, *keys):
    page.wait_for_load_state()
    if site:
        page.click(f"#site-{site}")
    for key in keys:
        page.keyboard.press(key)


def finish(page):
    page.wait_for_load_state()
    with page.expect_navigation():
        page.keyboard.press("Enter")


def listed(page, finding):
    return page.inner_text(f"#summary [data-finding={finding}]").split(", ")


def studies(page):
    return page.locator("#studies tbody a").all_inner_texts()


def saved(page, charts, reader="Ana"):
    """The reader's review of study 361, once the page says that it is on disk."""
    expect(page.locator("#saved")).to_have_text("Saved")
    (path,) = (charts / "reviews" / reader).glob("361*.json")
    return read_review(path)


def record(charts):
    """Study 361 has 26 to 28 behind a gap, and one restored molar behind a gap at 35."""
    return json.loads((charts / "361.json").read_text())


def molar(charts):
    """The model's number for that molar."""
    return max(each["fdi"] for each in record(charts)["objects"] if each["fdi"] < 40)


def model_ticks(charts):
    return {(c["fdi"], c["finding"]) for c in record(charts)["findings"] if c["positive"]}


def download(page, path):
    with page.expect_download() as started:
        page.click("#save")
    started.value.save_as(path)
    return read_review(path)


def test_a_right_chart_takes_one_key_and_the_list_counts_repeats_once(page, serve, charts):
    page.goto(serve(study=None))
    assert page.inner_text("h1") == "Ana: 0 of 3 finished"
    assert "repeat of 361" in page.inner_text("[data-study=again]")
    page.get_by_role("button", name="Study", exact=True).click()
    assert studies(page) == ["306", "361", "again", ODD_NAME]
    page.click("#start")
    for name in "306", "361":
        expect(page.locator("h1")).to_have_text(name)
        finish(page)
    assert page.inner_text("h1") == ODD_NAME and "2 of 3" in page.inner_text("#task")
    with page.expect_navigation():
        press(page, None, "p")
    review = saved(page, charts)
    assert review.finished and review.reader == "Ana" and not review.blind
    assert cells(review.positive) == model_ticks(charts)
    press(page, None, "l")
    page.select_option("[name=progress]", "unfinished")
    assert studies(page) == [ODD_NAME]
    page.select_option("[name=progress]", "")
    page.fill("[name=name]", "36")
    assert studies(page) == ["361"]


def test_every_change_is_on_disk_and_can_be_undone_after_a_restart(page, serve, charts):
    page.goto(serve())
    press(page, 11, "4", "ArrowDown", "Shift+5", "ArrowRight", "u")
    page.select_option("#notation", "universal")
    review = saved(page, charts)
    assert cells(review.positive) == model_ticks(charts) | {(11, "restoration")}
    assert review.unsure[SITE_INDEX[31]].all() and (41, "root_filled") in cells(review.unsure)
    assert review.unsure.sum() == 7 and not review.finished

    page.goto(serve())
    assert page.inner_text("#site-36") == "19" and "8" in listed(page, "restoration")
    press(page, None, "z", "z", "Control+z", "y")
    review = saved(page, charts)
    assert (11, "restoration") in cells(review.positive) and not review.unsure.any()


def test_renumbering_moves_outlines_and_findings_into_the_dataset(
    page, serve, charts, charted, tmp_path, opg_command
):
    page.goto(serve())
    press(page, molar(charts), "r", "3", "5", "Enter")
    press(page, 27, "Shift+ArrowLeft")
    assert page.inner_text("#message") == "Renumbered 27, 26 as 26, 25."
    press(page, 33, "1")
    press(page, 28, "Shift+ArrowRight")
    assert "no gap" in page.inner_text("#message")
    assert "27" not in page.locator("#layer-numbers text").all_text_contents()
    finish(page)

    sources = "--annotations", charts / "reviews", "--images", charted / "scans"
    assert (
        opg_command("import", "--format=findings", *sources, "--data_dir", tmp_path / "d")[0] == 0
    )
    (study,) = read_verified(tmp_path / "d")
    moved = {molar(charts): 35, 27: 26, 26: 25}
    kept = {(moved.get(s, s), f) for s, f in model_ticks(charts) if f != "missing" and s != 33}
    present = {
        moved.get(o["fdi"], o["fdi"]): o for o in record(charts)["objects"] if o["fdi"] != 33
    }
    gaps = {(fdi, "missing") for fdi in SITE_INDEX if fdi not in present}
    assert cells(study.findings) == kept | gaps
    assert study.numbering_is_sound and not study.masks_are_sound
    assert sorted(each.fdi for each in study.objects) == sorted(present)
    for each in study.objects:
        assert abs(each.polygons[0] - present[each.fdi]["outline"]).max() < 0.1


def test_no_tick_destroys_another_in_silence(page, serve, charts):
    page.goto(serve())
    press(page, 35, "6", "3")
    assert "natural tooth" in page.inner_text("#message")
    assert page.is_disabled("#detail [data-finding=crown_bridge] input")
    assert page.is_disabled("#detail [data-finding=missing] input")
    assert listed(page, "implant") == ["35"] and "35" not in listed(page, "crown_bridge")
    press(page, 21, "1")
    assert "crown and bridge, root filled" in page.inner_text("#message")
    assert page.locator("#layer-outlines .removed").count() == 1
    press(page, None, "z")
    press(page, 24, "1")
    expected = model_ticks(charts) - {(24, "missing")} | {(35, "implant")}
    assert cells(saved(page, charts).positive) == expected


def test_a_second_tab_and_a_second_reader_replace_nothing(page, serve, charts):
    page.goto(serve())
    other = page.context.new_page()
    other.goto(serve())
    # The second tab must not hear of the first one's changes before it saves.
    other.route("**/review?*", lambda r: r.abort() if r.request.method == "GET" else r.fallback())
    press(page, 11, "4")
    saved(page, charts)
    press(other, 41, "5")
    both = model_ticks(charts) | {(11, "restoration"), (41, "root_filled")}
    assert cells(saved(other, charts).positive) == both

    press(page, 26, "Shift+ArrowLeft")
    before = saved(page, charts)
    press(other, 26, "2")
    expect(other.locator("#message")).to_contain_text("was not made")
    other.goto(serve("Bo"))
    press(other, 11, "2")
    assert cells(saved(other, charts, "Bo").positive) == model_ticks(charts) | {(11, "impacted")}
    assert (saved(page, charts).positive == before.positive).all()


def test_a_failed_save_is_shown_and_made_when_the_server_answers_again(page, serve, charts):
    page.goto(serve())
    page.route("**/review?*", lambda route: route.abort())
    press(page, 11, "4")
    expect(page.locator("#saved")).to_have_text("NOT SAVED")
    press(page, None, "5", "Enter")
    assert "11" not in listed(page, "root_filled") and page.is_visible("#save")
    page.unroute("**/review?*")
    assert cells(saved(page, charts).positive) == model_ticks(charts) | {(11, "restoration")}


def test_a_blind_reader_starts_from_nothing_and_a_third_settles(page, serve, charts):
    for reader, site in ("Ana", 11), ("Bo", 12):
        page.goto(serve(reader, blind=True, sample=Sample(3)))
        assert listed(page, "missing") == ["none"] and not page.locator(".marked").count()
        press(page, 18, "1")
        press(page, site, "4")
        page.check("#reviewed")
        review = saved(page, charts, reader)
        assert review.blind and review.objects is None and review.sample == Sample(3)

    page.goto(serve("Ana", study=None, settle=True))
    assert studies(page) == ["361", "again"]
    page.click("#start")
    expect(page.locator("#chosen")).to_have_text("Site 12")
    assert page.locator("#detail .differs").all_inner_texts() == ["no", "yes"]
    press(page, None, "s", "Enter")
    assert page.inner_text("#message") == "Still to settle: 11."
    press(page, None, "4", "4")
    finish(page)
    assert page.inner_text("h1") == "Ana, settling: 1 of 1 finished"
    consensus = find_consensus(read_reviews(charts).latest(review.pixel_digest))
    assert consensus.readers == ["Ana", "Bo"] and consensus.settled_by == {11: "Ana", 12: "Ana"}
    assert cells(consensus.findings) == {(18, "missing"), (12, "restoration")}


def test_the_radiograph_is_judged_at_its_own_resolution(page, serve, charts):
    def view_box(name):
        return list(map(float, page.get_attribute(name, "viewBox").split()))

    page.goto(serve())
    press(page, None, "Space")
    marked = [fdi for arch in ARCHES for fdi in arch if fdi in record(charts)["doubtful"]]
    assert page.inner_text("#chosen") == f"Site {marked[1]}"
    with Image.open(charts / "361.jaws.jpg") as jaws:
        fit = page.locator("#radiograph").bounding_box()
        percent = round(100 * min(fit["width"] / jaws.width, fit["height"] / jaws.height))
        expect(page.locator("#zoom")).to_have_text(f"{percent}%")
        shown = view_box("#crop")[2] * jaws.width / 1400
    assert page.locator("#crop").bounding_box()["width"] >= shown

    press(page, 11, "+", "+")
    page.mouse.move(400, 200)
    before = view_box("#radiograph")
    page.mouse.down()
    page.mouse.move(500, 200)
    page.mouse.up()
    assert before[2] < 700 and view_box("#radiograph")[0] < before[0] - 50
    press(page, None, "0", "b")
    assert page.is_hidden("#layer-outlines") and page.is_hidden("#crop-outline")
    plain = page.locator("#crop").screenshot()
    press(page, None, "w")
    assert page.locator("#crop").screenshot() != plain
    press(page, None, "b")
    page.click("#layer-outlines [data-site='45']")
    assert page.inner_text("#chosen") == "Site 45"


def test_it_fits_the_window_and_prints_on_one_page_with_its_notation(page, charts):
    page.goto((charts / "361.html").as_uri())
    press(page, 36, "6", "+")
    overflow = "e => [e.scrollWidth - e.clientWidth, e.scrollHeight - e.clientHeight]"
    assert [page.locator(name).evaluate(overflow) for name in ("html", "aside")] == [[0, 0]] * 2
    page.select_option("#notation", "palmer")
    for paper, landscape in ("A4", True), ("Letter", True), ("Letter", False):
        pdf = page.pdf(format=paper, landscape=landscape)
        assert len(re.findall(rb"/Type\s*/Page\b", pdf)) == 1
    page.goto((charts / "306.html").as_uri())
    page.emulate_media(media="print")
    assert "Palmer notation" in page.inner_text("body") and page.inner_text("#site-36") == "LL6"


def test_from_disk_a_draft_is_kept_and_no_save_is_claimed(page, charts, tmp_path):
    page.goto((charts / "index.html").as_uri())
    assert "3 distinct radiographs" in page.inner_text("body")
    page.get_by_role("link", name=ODD_NAME).click()
    expect(page.locator("h1")).to_have_text(ODD_NAME)
    press(page, None, "l")
    page.get_by_role("link", name="361").click()
    press(page, 26, "Shift+ArrowLeft")
    shown = page.locator("#detail [data-finding=crown_bridge] td").all_inner_texts()
    (cell,) = (
        c for c in record(charts)["findings"] if (c["fdi"], c["finding"]) == (26, "crown_bridge")
    )
    assert shown[:2] == [f"{cell['area']:.1%}", f"{cell['score']:.1%}"]
    page.fill("#reader", "Bo")
    page.check("#reviewed")
    page.reload()
    assert "25" in listed(page, "crown_bridge") and page.is_checked("#reviewed")
    review = download(page, tmp_path / "bo.json")
    assert review.reader == "Bo" and review.finished and 25 in [o.fdi for o in review.objects]
    assert "saved" not in page.inner_text("body").lower()

    page.fill("#reader", "Cy")
    press(page, 11)
    assert "25" in listed(page, "missing")
    page.set_input_files("#open", ROOT / "tests/released/reviews/361.review.json")
    page.wait_for_selector("#site-31.has-implant")
    page.set_input_files("#open", charts / "361.json")
    expect(page.locator("#message")).to_contain_text("not a review of this radiograph")


def test_from_disk_a_first_review_of_a_windowed_dicom_file_opens(page, model, tmp_path):
    pixels = np.asarray(picture("361"), np.uint16) * 16
    file = write_dicom(tmp_path / "a.dcm", pixels, WindowCenter=2000, WindowWidth=2000)
    predict(model, file, tmp_path / "charts", ("html",))
    former = legacy_digest(file)
    old = write_review(tmp_path / "old.json", [(11, "impacted")], digest=former, format_version=1)
    page.goto((tmp_path / "charts/a.html").as_uri())
    page.set_input_files("#open", old)
    expect(page.locator("#message")).to_have_text("Opened old.json.")
    review = download(page, tmp_path / "new.json")
    assert review.pixel_digest != former and cells(review.positive) == {(11, "impacted")}


def test_a_long_list_lays_out_a_page_of_rows_and_sorts_them_all(page, tmp_path):
    lines = [
        Line(f"s{n}", f"s{n}.html", "", "", n % 7, (n, 0, 0, 0, 0, n // 249)) for n in range(250)
    ]
    totals = {"refused": [], "not_read": [], "sites": [], "studies": []}
    text = TEMPLATES.get_template("index.html").render(lines=lines, **totals)
    (tmp_path / "index.html").write_text(text, encoding="utf-8")
    page.goto((tmp_path / "index.html").as_uri())
    page.get_by_role("button", name="Missing").click()
    assert studies(page) == [f"s{n}" for n in range(249, 149, -1)]
    page.click("#later")
    assert studies(page)[0] == "s149"
    page.select_option("[name=has]", label="With: implant")
    assert studies(page) == ["s249"]
