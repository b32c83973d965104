import numpy as np
import pytest
import yaml
from scipy import stats
from sklearn.metrics import cohen_kappa_score
from statsmodels.stats.inter_rater import cohens_kappa

import opg
from opg.data.reviews import Sample
from opg.dentition import FINDINGS, SITES
from opg.reviewing.sampling import draw
from opg.summary.output import FILES
from tests.summary.charts import entry, review, write_charts
from tests.support import ROOT, rows

GAP, FILLING, CROWN = (18, "missing"), (36, "restoration"), (36, "crown_bridge")


@pytest.fixture
def summarize(opg_command, tmp_path):
    """Summarizes tmp_path/charts into tmp_path/out, and gives stderr."""

    def run(*flags, patients=None, code=0):
        if patients:
            (tmp_path / "p.csv").write_text(patients, encoding="utf-8")
            flags = *flags, "--patients", tmp_path / "p.csv"
        done = opg_command(
            "summarize", tmp_path / "charts", "--output_dir", tmp_path / "out", *flags
        )
        assert done[0] == code, done[1]
        return done[1]

    return run


@pytest.fixture
def table(tmp_path):
    """Some columns of the rows that have the given cells."""

    def pick(name, columns, **cells):
        found = rows(tmp_path / "out" / f"{name}.csv")
        chosen = (row for row in found if cells.items() <= row.items())
        return [tuple(row[column] for column in columns.split()) for row in chosen]

    return pick


@pytest.fixture
def text(tmp_path):
    return lambda name: (tmp_path / "out" / name).read_text(encoding="utf-8")


def test_readers_replace_the_model_and_a_disputed_site_is_left_out(
    tmp_path, summarize, table, text
):
    charts = write_charts(
        tmp_path / "charts", [entry(name, [GAP, FILLING], doubtful=[11, 12]) for name in "abcd"]
    )
    review(charts, "ana", "b", [CROWN], unsure=[(21, "root_filled")])
    review(charts, "ana", "c", [GAP, FILLING, (36, "root_filled")])
    review(charts, "bo", "c", [GAP, (36, "root_filled")])
    review(charts, "bo", "d", [], reviewed=False)
    review(charts, "bo", "elsewhere")
    stderr = summarize()
    columns = "study source teeth missing restoration root_filled missing_without_third_molars"
    assert table("radiographs", f"{columns} marked disputed unsure readers") == [
        ("a", "model", "31", "1", "1", "0", "0", "2", "0", "0", ""),
        ("b", "reader", "32", "0", "0", "0", "0", "2", "0", "1", "ana"),
        ("c", "disputed", "30", "1", "0", "0", "0", "2", "1", "0", "ana; bo"),
        ("d", "model", "31", "1", "1", "0", "0", "2", "0", "0", ""),
    ]
    assert table("sites", "study fdi root_filled dispute", source="disputed") == [
        ("c", "36", "", "restoration: ana yes, bo no")
    ]
    assert table("sites", "source marked marked_because", study="c", fdi="11") == [
        ("reader", "1", "The model is unsure here.")
    ]
    found = table("prevalence", "site cases examined corrected", finding="restoration")
    assert {
        *(("36", "2", "3", ""), ("all", "2", "127", ""), ("teeth", "2", "124", "")),
        *(("all_without_third_molars", "2", "111", ""), ("any", "2", "4", "")),
    } <= set(found)
    assert all(name in stderr for name in ("c site 36", "d (bo)", "elsewhere.review.json"))
    assert "ana yes, bo no" in text("summary.html")
    assert "not corrected" in text("methods.md") and f"opg {opg.__version__}" in text("methods.md")

    review(charts, "cy", "c", [CROWN], sites=[36], settles=True)
    summarize()
    assert table("radiographs", "source teeth crown_bridge", study="c") == [("reader", "31", "1")]
    assert table("sites", "fdi", settled_by="cy") == [("36",)]
    assert not table("agreement", "finding", reader_a="cy")


def test_repeats_count_once_and_refusals_are_counted_by_cause(tmp_path, summarize, table, text):
    refused = [entry(f"r{n}", cause=f"{n} x {n} pixels is too small to chart") for n in (8, 9)]
    damaged = entry("x", cause="damaged or truncated (at /scans/Smith.jpg)")
    write_charts(tmp_path / "charts", [entry("a"), entry("b", digest="a"), *refused, damaged])
    summarize()
    assert table("radiographs", "study") == [("a",)]
    for line in "too small to chart): 2", "(damaged or truncated): 1", "another radiograph: 1":
        assert line in text("methods.md")


def test_agreement_is_that_of_the_statistics_libraries(tmp_path, summarize, table):
    rng = np.random.default_rng(0)
    truth = rng.random((40, 32, 6)) < rng.beta(1, 4, (40, 1, 1))
    readings = {name: truth ^ (rng.random(truth.shape) < 0.05) for name in ("ana", "bo", "model")}

    def ticks(name, study):
        return {
            (SITES[site], FINDINGS[column]) for site, column in np.argwhere(readings[name][study])
        }

    charts = write_charts(
        tmp_path / "charts", [entry(f"{n:02}", ticks("model", n)) for n in range(40)]
    )
    for name, studies in ("ana", range(40)), ("bo", range(10, 40)):
        for study in studies:
            review(charts, name, f"{study:02}", ticks(name, study))
    summarize()

    found = table("agreement", "reader_a reader_b finding kappa")
    assert len(found) == 3 * 7
    for a, b, finding, kappa in found:
        start, column = 10 * ("bo" in (a, b)), FINDINGS.index(finding.replace("teeth", "missing"))
        expected = cohen_kappa_score(
            *(readings[name][start:, :, column].ravel() for name in (a, b))
        )
        assert float(kappa) == pytest.approx(expected, abs=1e-6)

    a, b = (~readings[name][10:, :, 0] for name in ("ana", "bo"))
    tables = np.einsum("sti,stj->sij", np.eye(2)[a * 1], np.eye(2)[b * 1])
    resampled = stats.bootstrap(
        [np.arange(30)],
        lambda studies: cohens_kappa(tables[studies].sum(axis=0), return_results=False),
        n_resamples=2000,
        method="percentile",
        random_state=1,
    )
    columns = "kappa_low kappa_high bias bias_low bias_high limit_low limit_high"
    ((*values,),) = np.array(table("agreement", columns, reader_b="bo", finding="teeth"), float)
    assert values[:2] == pytest.approx(resampled.confidence_interval, abs=0.015)
    differences = a.sum(axis=1) - b.sum(axis=1)
    bias, reach = differences.mean(), 1.96 * differences.std(ddof=1)
    interval = stats.ttest_1samp(differences, 0).confidence_interval()
    assert values[2:] == pytest.approx([bias, *interval, bias - reach, bias + reach], abs=1e-6)


def test_kappa_claims_nothing_that_the_studies_cannot_show(tmp_path, summarize, table):
    charts = write_charts(tmp_path / "charts", [entry(name, [GAP, FILLING]) for name in "ab"])
    for name in "ab":
        review(charts, "ana", name, [GAP], unsure=[FILLING])
    summarize()
    assert table("agreement", "kappa kappa_low", finding="missing") == [("1.0", "")]
    assert table("agreement", "kappa only_b neither", finding="restoration") == [("", "0", "62")]


def test_only_a_random_sample_corrects_the_prevalence(tmp_path, summarize, table, text):
    names = [f"s{number}" for number in range(20)]
    charts = write_charts(tmp_path / "charts", map(entry, names))
    order, sample = draw(Sample(20), names), {"size": 6, "seed": 0}
    cell = {"finding": "restoration", "site": "36"}
    for name in order[10:15]:  # The reader's own choice of studies.
        review(charts, "ana", name, [FILLING])
    summarize()
    assert table("prevalence", "prevalence sampled corrected", **cell) == [("0.25", "0", "")]

    for name, ticks in zip(order[:4], [[FILLING], [], [], []], strict=True):
        review(charts, "ana", name, ticks, sample=sample)
    review(charts, "ana", order[5], [FILLING], sample=sample)  # The one before it was skipped.
    assert f"no reader has finished, 1 in all: {order[4]}" in summarize()
    assert table("prevalence", "prevalence sampled corrected", **cell) == [("0.35", "4", "0.25")]
    assert "random sample of 4 " in text("methods.md") and "Zou GY" in text("methods.md")


VISITS = """study,patient,date,sex,age,source
late,p1,2021-03-01,F,42,x
early,p1,2020-03-01,F,39,x
undated,p1,,F,,x
other,p2,2019-01-01,M,31,x
gone,p3,2019-01-01,M,50,x
"""


def test_patients_give_one_visit_each_their_groups_and_changes(tmp_path, summarize, table):
    entries = [
        entry("early", [GAP, FILLING], doubtful=[21]),
        entry("late", [CROWN, (21, "missing")]),
        *(entry(name, [CROWN]) for name in ("undated", "other", "unlisted")),
    ]
    charts = write_charts(tmp_path / "charts", entries)
    stderr = summarize("--by=Sex,age", patients=VISITS)
    assert "line 6 (gone)" in stderr and "unlisted" in stderr and "late site 21" in stderr
    assert table("radiographs", "study date source", in_prevalence="1") == [
        ("early", "2020-03-01", "model"),
        ("other", "2019-01-01", "model"),
    ]
    assert table("prevalence", "group cases examined", finding="crown_bridge", site="any") == [
        ("all", "1", "2"),
        ("sex=F, age=30 to 39", "0", "1"),
        ("sex=M, age=30 to 39", "1", "1"),
    ]
    visits = {"patient": "p1", "study_before": "early", "study_after": "late", "days": "365"}
    assert table("changes", "fdi finding after plausible", **visits) == [
        ("18", "missing", "0", "0"),
        ("36", "crown_bridge", "1", "1"),
        ("36", "restoration", "0", "1"),
    ]
    review(charts, "ana", "early", [GAP, FILLING])
    summarize(patients=VISITS)
    assert table("changes", "source_before source_after", fdi="21") == [("reader", "model")]
    summarize()
    assert (
        table("changes", "fdi") == [] and len(table("radiographs", "study", in_prevalence="1")) == 5
    )


def test_a_key_s_paths_and_dates_are_not_passed_on(tmp_path, summarize, table, text):
    write_charts(tmp_path / "charts", [entry("s1"), entry("s2", [GAP])])
    key = (
        "study,path,patient,date,age,sex,DOB,seen,origin,smoker,Last name\n"
        "s1,/x/Smith/1.dcm,p1,1987-03-07,30,F,1957,7 March 1987,C:\\Smith,no,Smith\n"
        "s2,/x/Smith/2.dcm,p1,1987-03-17,30,F,1957,,,no\n"
        "s3,/x/Smith/3.dcm,p2,1987-03-27,30,F,1957,,,no\n"
    )
    written = summarize(patients=key) + "".join(map(text, FILES))
    assert not [each for each in ("Smith", ".dcm", "1987", "1957") if each in written]
    assert table("radiographs", "patient age smoker", study="s2") == [("p1", "30", "no")]
    assert table("changes", "days") == [("10",)]
    assert "not 'date'" in summarize("--by=date", patients=key, code=2)


def test_users_text_stays_text(tmp_path, summarize, table, text):
    model = {"name": "*my* <b>[run](x)", "id": "abc"}
    charts = write_charts(tmp_path / "charts", [entry(s, model=model) for s in ("=1+1", "<i>")])
    review(charts, "@ana&co", "=1+1")
    summarize("--by==a", patients="study,patient,=a\n=1+1,-p,<img src=x>\n")
    assert table("radiographs", "study readers patient '=a", in_prevalence="1") == [
        ("'=1+1", "'@ana&co", "'-p", "<img src=x>")
    ]
    assert table("prevalence", "group")[-1] == ("'=a=<img src=x>",)
    assert "<img" not in text("summary.html") and "&lt;i&gt;" in text("summary.html")
    assert r"\*my\* &lt;b>\[run\](x)" in text("methods.md")


def test_no_file_of_the_user_s_is_overwritten(tmp_path, summarize, text):
    write_charts(tmp_path / "charts", [entry("a")])
    (tmp_path / "out").mkdir()
    (tmp_path / "out/sites.csv").write_text("mine")
    assert "sites.csv is not opg's" in summarize(code=1)
    (tmp_path / "out/sites.csv").rename(tmp_path / "out/mine.csv")
    summarize()
    assert {path.name for path in (tmp_path / "out").glob("[!.]*")} == {*FILES, "mine.csv"}
    (tmp_path / "out/methods.md").write_text("My paper")
    assert "methods.md was edited" in summarize(code=1) and text("methods.md") == "My paper"


def test_wrong_usage_names_its_cause(tmp_path, summarize):
    assert "not a folder of charts" in summarize(code=1)
    write_charts(tmp_path / "charts", [entry("a")])
    assert "--patients" in summarize("--by=sex", code=2)
    assert "(age), not 'sex'" in summarize("--by=sex", patients="study,age\na,3", code=2)
    assert "no such folder of reviews" in summarize("--reviews", tmp_path / "typo", code=1)
    assert not (tmp_path / "out").exists()
    assert "each radiograph counts as a patient" in summarize(patients="study,id\na,3")


def test_the_citation_is_of_this_version():
    citation = yaml.safe_load((ROOT / "CITATION.cff").read_text(encoding="utf-8"))
    assert citation["version"] == opg.__version__
