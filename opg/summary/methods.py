"""The paragraph for a paper's methods, which says only what this summary did."""

import re
from collections.abc import Iterator

import opg
from opg.evaluation.bootstrap import RESAMPLES
from opg.summary.summary import EVERYONE, Summary

# By the words with which the paragraph cites them.
_REFERENCES = {
    "Bland and Altman 1986": "Bland JM, Altman DG. Statistical methods for assessing agreement "
    "between two methods of clinical measurement. Lancet 1986;1(8476):307-310.",
    "Clopper and Pearson 1934": "Clopper CJ, Pearson ES. The use of confidence or fiducial limits "
    "illustrated in the case of the binomial. Biometrika 1934;26:404-413.",
    "Cohen 1960": "Cohen J. A coefficient of agreement for nominal scales. Educational and "
    "Psychological Measurement 1960;20:37-46.",
    "Efron and Tibshirani 1993": "Efron B, Tibshirani RJ. An Introduction to the Bootstrap. "
    "New York: Chapman & Hall; 1993.",
    "Hsu and Wang 2021": "Hsu TMH, Wang YCC. DeepOPG: improving orthopantomogram finding "
    "summarization with weak supervision. arXiv:2103.08290; 2021.",
    "Korn and Graubard 1998": "Korn EL, Graubard BI. Confidence intervals for proportions with "
    "small expected number of positive counts estimated from survey data. Survey Methodology "
    "1998;24:193-201.",
    "Särndal et al. 1992": "Särndal CE, Swensson B, Wretman J. Model Assisted Survey Sampling. "
    "New York: Springer; 1992.",
    "Zou and Donner 2008": "Zou GY, Donner A. Construction of confidence limits about effect "
    "measures: a general approach. Statistics in Medicine 2008;27:1693-1702.",
}
_TRAINING_DATA = (
    "Mello Román JC, Fretes VR, Adorno CG, et al. Panoramic dental radiography image enhancement "
    "using multiscale mathematical morphology. Sensors 2021;21:3110. Zenodo record 4457648.",
    "Humans in the Loop. Teeth Segmentation on dental X-ray images. 2023. "
    "doi:10.34740/KAGGLE/DSV/5884500.",
)


def render_methods(summary: Summary) -> Iterator[str]:
    """`methods.md`."""
    text = paragraph(summary)
    yield f"# Methods\n\n{_escaped(text)}\n"
    if summary.omissions:
        yield "\n## Left out\n\n"
        yield from (
            f"- {_escaped(each.heading)}: {len(each.names)}\n" for each in summary.omissions
        )
    yield "\n## References\n\n"
    yield from (f"- {reference}\n" for reference in references(text))
    yield "\nIf the model is the bundled one, also credit the data that it was trained on:\n\n"
    yield from (f"- {reference}\n" for reference in _TRAINING_DATA)


def paragraph(summary: Summary) -> str:
    """As plain text."""
    parts = _charting, _reviewing, _prevalence, _agreement, _changes
    version = f"The tables were made with opg {opg.__version__}."
    return " ".join([*(sentence for part in parts for sentence in part(summary)), version])


def references(text: str) -> list[str]:
    """Those that a paragraph cites."""
    return [reference for citation, reference in _REFERENCES.items() if citation in text]


def counted(count: int, noun: str) -> str:
    """Such as "1 reader" or "2,000 readers"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _charting(summary: Summary) -> Iterator[str]:
    radiographs = summary.cohort.radiographs
    versions = " and ".join(sorted({each.study.opg_version for each in radiographs}))
    models = " and ".join(f"{name} (id {id_})" for id_, name in summary.cohort.models.items())
    yield (
        f"Panoramic radiographs were charted with opg {versions}, an independent implementation "
        f"of DeepOPG (Hsu and Wang 2021), and the model {models}. It records six findings at each "
        "of the 32 FDI sites: missing, impacted, crown and bridge, restoration, root filled and "
        f"implant. The input of {counted(summary.files, 'file')} gave "
        f"{counted(len(radiographs), 'distinct charted radiograph')}."
    )
    if forced := sum(bool(each.overview.charted_despite) for each in radiographs):
        yield f"The input check had objected to {forced:,} of them."


def _reviewing(summary: Summary) -> Iterator[str]:
    agreed = [each.consensus for each in summary.cohort.radiographs if each.consensus]
    reviews = [review for consensus in agreed for review in consensus.reviews]
    if not reviews:
        yield "No chart was checked by a reader, so all findings are the model's."
        return
    blind = sum(review.blind for review in reviews)
    hidden = {0: "none", len(reviews): "all"}.get(blind, f"{blind:,}")
    yield (
        f"In all, {counted(len({review.reader for review in reviews}), 'reader')} made "
        f"{counted(len(reviews), 'review')} of {counted(len(agreed), 'radiograph')}, {hidden} of "
        "them blind to the model's findings. Their findings replaced the model's."
    )
    if settled := sum(len(consensus.settled_by) for consensus in agreed):
        yield f"A final reading settled {counted(settled, 'disputed site')}."
    if disputed := sum(len(consensus.disputed_sites) for consensus in agreed):
        yield f"Counts and prevalence leave out {counted(disputed, 'site')} still in dispute."


def _prevalence(summary: Summary) -> Iterator[str]:
    everyone = summary.prevalence[EVERYONE]
    if summary.patients and summary.knows_patients:
        rows = summary.patients.rows.values()
        rule = "the earliest" if any(row.date for row in rows) else "the first by name"
        patients = counted(everyone.patients, "patient")
        yield f"Prevalence is from one radiograph, {rule}, of each of {patients}."
        if unnamed := sum(not row.patient for row in rows):
            yield f"Each radiograph whose patient was not known ({unnamed:,}) counted as a patient."
    else:
        radiographs = counted(everyone.patients, "radiograph")
        yield f"Prevalence is from {radiographs}, each counted as one patient."
    yield (
        "Its 95% confidence intervals are exact (Clopper and Pearson 1934). Where sites are "
        "pooled, they use the effective sample size, with the patient as the cluster "
        "(Korn and Graubard 1998)."
    )
    if everyone.sampled == everyone.patients:
        yield "All these radiographs were reviewed."
    elif everyone.corrected:
        yield (
            "Corrected prevalence adds to the model's prevalence its mean error in a reviewed "
            f"random sample of {everyone.sampled:,} of these radiographs, within each group "
            "(the difference estimator for two-phase sampling; Särndal et al. 1992). Its intervals "
            "combine those of the prevalence, of the missed cases and of the false ones by the "
            "method of variance estimates recovery (Zou and Donner 2008)."
        )
    else:
        yield "It was not corrected for the model's errors, for want of a reviewed random sample."


def _agreement(summary: Summary) -> Iterator[str]:
    if summary.agreement:
        yield (
            "Agreement is given as kappa (Cohen 1960), pooled over the 32 sites of the radiographs "
            f"that both had read, with percentile intervals from {RESAMPLES:,} bootstrap resamples "
            "of radiographs (Efron and Tibshirani 1993), and for the counts per radiograph as bias "
            "and 95% limits of agreement (Bland and Altman 1986)."
        )


def _changes(summary: Summary) -> Iterator[str]:
    if summary.changes:
        yield (
            "Changes were listed between a patient's consecutive visits, except at sites that the "
            "model had marked for review and no reader had checked."
        )


def _escaped(text: str) -> str:
    """Markdown would take these signs, in a model's name or a cause, for its own."""
    text = re.sub(r"[\\`*_\[\]|~$]", r"\\\g<0>", " ".join(text.split()))
    return text.replace("&", "&amp;").replace("<", "&lt;")
