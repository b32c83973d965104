"""The report in headless Chromium, and the round from it to a tuned model."""

import json
import os
import re
import shutil

import pytest
from playwright.sync_api import sync_playwright

from opg.batch.run import chart_files
from opg.charting.model_folder import read_description
from opg.data.checks import read_verified
from opg.dentition import SITE_INDEX
from tests.support import SAMPLE, SAMPLES

NAME = "=a <img src=x onerror=alert(1)> #1"


@pytest.fixture(scope="module")
def run(tmp_path_factory, model):
    folder = tmp_path_factory.mktemp("round")
    (folder / "scans").mkdir()
    shutil.copy(SAMPLE, folder / f"scans/{NAME}.jpg")
    shutil.copy(SAMPLES / "images/361.jpg", folder / "scans")
    chart_files(model, [folder / "scans"], folder / "charts")
    return folder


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
def page(browser, run):
    """The report of study 51, reached from the index."""
    page, faults = browser.new_page(), []
    page.on("pageerror", faults.append)
    page.on("console", lambda message: faults.append(message.text))
    page.on(
        "request", lambda r: r.url.startswith(("file:", "data:", "blob:")) or faults.append(r.url)
    )
    page.goto((run / "charts/index.html").as_uri())
    page.get_by_role("link", name=NAME).click()
    page.wait_for_load_state()
    yield page
    page.close()
    assert faults == []


def listed(page, finding):
    return page.inner_text(f"#summary [data-finding={finding}]").split(", ")


def save(page, path):
    with page.expect_download() as download:
        page.click("#save")
    download.value.save_as(path)


def test_the_page_shows_the_chart_in_each_notation_and_its_name_as_text(page, chart):
    assert page.inner_text("h1") == NAME and "assumed" in page.inner_text("#sides")
    assert listed(page, "missing") == list(map(str, chart.sites("missing")))
    for notation, name in ("universal", "19"), ("palmer", "LL6"):
        page.select_option("#notation", notation)
        assert page.inner_text("#site-36") == name
    page.uncheck("#layers [value=outlines]")
    assert page.is_hidden("#layer-outlines") and page.is_visible("#layer-numbers")


def test_the_keyboard_chooses_a_tooth_and_its_areas_are_shown(page, chart):
    page.click("#site-11")
    for key in "ArrowRight", "ArrowDown":
        page.keyboard.press(key)
    assert page.inner_text("#chosen") == "Site 31"
    cells = page.locator("#detail [data-finding=missing] td").all_inner_texts()
    shown = [float(re.search(r"[\d.]+", cell)[0]) / 100 for cell in cells]
    found = chart.finding(31, "missing")
    assert shown == pytest.approx([found.area, found.score, chart.thresholds[0]], abs=1e-3)


def test_it_prints_on_one_page(page):
    for paper in "A4", "Letter":
        assert len(re.findall(rb"/Type\s*/Page\b", page.pdf(format=paper))) == 1


def test_a_review_becomes_a_dataset_to_test_and_tune_on(page, run, tmp_path, opg_command):
    page.click("#site-31")
    page.check("#detail [data-finding=implant] input")
    page.check("#reviewed")
    assert "31" in listed(page, "missing")
    save(page, tmp_path / "reviews/first.json")
    page.reload()
    assert "31" not in listed(page, "implant")
    page.set_input_files("#open", tmp_path / "reviews/first.json")
    page.wait_for_selector("#site-31.has-implant")
    page.goto((run / "charts/361.html").as_uri())
    save(page, tmp_path / "reviews/not marked as reviewed.json")

    data = tmp_path / "data"
    sources = "--annotations", tmp_path / "reviews", "--images", run / "scans"
    assert (
        opg_command("import", "--format=findings", *sources, "--data_dir", data, "--split=train")[0]
        == 0
    )
    (study,) = read_verified(data)
    assert study.name == NAME and study.findings[SITE_INDEX[31]].tolist() == [1, 0, 0, 0, 0, 1]

    assert (
        opg_command("evaluate", "--data_dir", data, "--split=train", "--output_dir", tmp_path)[0]
        == 0
    )
    metrics = json.loads((tmp_path / "metrics.json").read_text())
    assert metrics["sensitivity_implant"] == 0
    assert metrics["interval_95"]["sensitivity_implant"] == pytest.approx([0, 79.3], abs=0.1)

    tuned = tmp_path / "tuned"
    code, stderr = opg_command(
        "train", "--init_from=bundled", "--data_dir", data, "--model_dir", tuned, "--max_steps=2"
    )
    assert code == 0, stderr
    assert read_description(tuned).steps == {"weak_supervision": 2}
    assert (
        opg_command("predict", SAMPLE, "--model", tuned, "--output_dir", tmp_path / "again")[0] == 0
    )
