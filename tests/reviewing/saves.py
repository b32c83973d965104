"""Writes review files for tests, and reads what the page saved."""

import json
import os

import numpy as np

from opg.data.reviews import heading
from opg.dentition import FINDINGS, SITES

ODD_NAME = "sub/=a &amp; #1 é" + " <img src=x onerror=alert(1)>" * (os.name != "nt")


def cells(table):
    """The true cells of a [32, 6] table, as pairs of an FDI number and a finding."""
    return {(SITES[site], FINDINGS[column]) for site, column in np.argwhere(table)}


def write_review(path, ticks=(), unsure=(), *, digest="d", minute=0, sites=SITES, **keys):
    """A finished review. `ticks` and `unsure` are pairs of an FDI number and a finding."""
    findings = [
        {"fdi": fdi, "finding": name, "positive": (fdi, name) in ticks}
        | ({"unsure": True} if (fdi, name) in unsure else {})
        for fdi in sites
        for name in FINDINGS
    ]
    record = heading("study", digest, False) | {
        "reviewed": True,
        "saved_at": f"2026-01-01T10:{minute:02}:00.000Z",
        "findings": findings,
    }
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(record | keys), encoding="utf-8")
    return path
