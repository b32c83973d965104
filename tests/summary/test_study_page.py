"""Runs the commands of docs/study.md, with the readers' saves going through the real server."""

import contextlib
import html
import json
import re
import shlex
import shutil
import urllib.request
from pathlib import Path

import opg
from opg.summary.output import FILES
from opg.tables import write_table
from tests.support import ROOT, SAMPLES, rows, start_python

PAGE = (ROOT / "docs/study.md").read_text(encoding="utf-8")


def fetch(address, body=None):
    data = body and json.dumps(body).encode()
    request = urllib.request.Request(address, data, {"Content-Type": "application/json"})
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as answer:
        return answer.read().decode()


@contextlib.contextmanager
def serving(command, folder):
    """The studies on the list of an `opg review` command, and a function that finishes one."""
    review, charts, *flags = command
    process = start_python("-m", "opg", review, folder / charts, *flags, "--nobrowser")
    try:
        address = re.search(r"http://127\.0\.0\.1:\S+", process.stderr.readline())[0]

        def finish(study, findings):
            record = {"study": study, "pixel_digest": "", "mirrored": False, "reviewed": True}
            record |= {"saved_at": "2026-01-01T00:00:00Z", "findings": findings}
            fetch(f"{address.replace('/?', '/review?')}&study={study}", {"review": record})

        yield list(map(html.unescape, re.findall(r'data-study="(.*?)"', fetch(address)))), finish
    finally:
        process.kill()
        process.communicate()


def ticks(study, impacted=()):
    """The model's findings, with these sites impacted as well."""
    findings = json.loads(Path(f"charts/{study}.json").read_bytes())["findings"]
    return [
        cell | {"positive": True}
        if cell["finding"] == "impacted" and cell["fdi"] in impacted
        else cell
        for cell in findings
    ]


def test_the_page_s_commands_lead_from_radiographs_to_tables(tmp_path, monkeypatch, opg_command):
    commands = map(shlex.split, re.findall(r"^    opg (.*)", PAGE, re.MULTILINE))
    predict, ana, bo, settle, summarize = commands
    shutil.copytree(SAMPLES / "images", tmp_path / "samples/images")
    monkeypatch.chdir(tmp_path)
    assert opg_command(*predict)[0] == 0

    key, results = tmp_path / "private/key.csv", tmp_path / "results"
    filled = [
        [row["study"], row["path"], f"p{n % 9}", f"1987-03-{10 + n}", 35 + n, "FM"[n % 2]]
        for n, row in enumerate(rows(key))
    ]
    write_table(key, list(rows(key)[0]), filled)

    with serving(ana, tmp_path) as (sample, finish):
        for study in sample:
            finish(study, ticks(study, impacted=[11]))
    with serving(bo, tmp_path) as (studies, finish):
        assert studies == sample and len(sample) == 4
        for study in sample:
            finish(study, ticks(study, impacted=[11, 21] if study == sample[0] else [11]))
    assert f"{sample[0]} site 21" in opg_command(*summarize)[1]
    with serving(settle, tmp_path) as (studies, finish):
        assert studies == sample[:1]
        finish(sample[0], [cell for cell in ticks(sample[0], [21]) if cell["fdi"] == 21])
    code, stderr = opg_command(*summarize)
    assert code == 0 and "differ" not in stderr

    radiographs = rows(results / "radiographs.csv")
    assert {row["study"] for row in radiographs if row["source"] != "model"} == set(sample)
    assert [row["in_prevalence"] for row in radiographs].count("1") == 9
    (settled,) = (row for row in rows(results / "sites.csv") if row["settled_by"])
    assert (settled["fdi"], settled["impacted"], settled["settled_by"]) == ("21", "1", "Chris")
    prevalence = {
        (r["group"], r["finding"], r["site"]): r for r in rows(results / "prevalence.csv")
    }
    assert ("sex=F, age=30 to 39", "missing", "all") in prevalence
    # Every sampled mouth had a case that the model missed, so all are estimated to have one.
    found = prevalence["all", "impacted", "11"]
    assert found["cases"] == found["sampled"] and float(found["corrected"]) == 1
    pairs = {(row["reader_a"], row["reader_b"]) for row in rows(results / "agreement.csv")}
    assert pairs == {("Ana", "Bo"), ("Ana", "model"), ("Bo", "model")}
    assert {row["days"] for row in rows(results / "changes.csv")} == {"9"}

    written = {name: (results / name).read_text(encoding="utf-8") for name in FILES}
    assert not re.search(r"1987-|\.jpg|samples.images", stderr + "".join(written.values()))
    assert all(f"opg {opg.__version__}" in written[name] for name in ("methods.md", "summary.html"))
    columns = {c for name in FILES if name.endswith(".csv") for c in rows(results / name)[0]}
    undocumented = {
        c for c in columns if f"`{c.removesuffix('_without_third_molars')}`" not in PAGE
    }
    assert not undocumented
