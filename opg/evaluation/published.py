"""The numbers of Hsu and Wang, "DeepOPG", arXiv 2103.08290, in percent.

A cell is a value, or a value and its standard error, under the name of our own metric.
"""

import dataclasses

Cell = float | tuple[float, float]

FULL = "DeepOPG (full)"
WITHOUT_RL = "w/o RL"
WITHOUT_COHERENCE = "w/o RL and dental coherence"
WITHOUT_SEGMENTATION = "w/o segmentation"


@dataclasses.dataclass(frozen=True)
class Table:
    """One of the paper's tables."""

    title: str
    columns: dict[str, str]  # headings, by our metric's name
    rows: dict[str, tuple[Cell | None, ...]]


TABLE_1 = Table(
    "Table 1: AUC of the findings",
    {
        "auc_missing": "Missing",
        "auc_impacted": "Impacted",
        "auc_crown_bridge": "Crown and bridge",
        "auc_restoration": "Restoration",
        "auc_root_filled": "Root filled",
        "auc_implant": "Implant",
        "macro_auc": "Mean of six",
        "macro_auc_without_implant": "Mean without implant",
    },
    {
        FULL: (90.6, 96.9, 86.5, 89.3, 88.2, 77.6, 88.2, None),
        WITHOUT_RL: (87.6, 96.5, 88.2, 86.4, 82.9, 78.1, 86.6, None),
    },
)

# The last row of Table 1: the area at the best F1.
THRESHOLDS = {
    "missing": 24.2,
    "impacted": 34.5,
    "crown_bridge": 25.9,
    "restoration": 2.70,
    "root_filled": 0.33,
}

TABLE_2 = Table(
    "Table 2: tooth localization",
    {"ap0": "AP at IoU 0", "ap50": "AP at IoU 0.5", "da": "DA", "fa": "FA", "iou": "IoU an image"},
    {
        FULL: ((98.6, 0.1), (97.6, 0.3), (98.7, 0.4), (97.5, 0.6), (80.5, 1.5)),
        WITHOUT_RL: ((98.4, 0.1), (97.2, 0.4), (98.7, 0.4), (97.5, 0.6), (80.1, 1.5)),
        WITHOUT_COHERENCE: ((93.0, 0.1), (91.3, 0.4), (93.7, 0.9), (87.4, 1.2), (79.7, 1.6)),
        WITHOUT_SEGMENTATION: ((97.7, 0.1), (96.2, 0.3), (97.9, 0.5), (95.7, 0.8), (80.2, 1.5)),
    },
)

TABLE_3_SEGMENTATION = Table(
    "Table 3: tooth segmentation",
    {
        "segmentation_precision": "Precision",
        "segmentation_recall": "Recall",
        "segmentation_f1": "F1",
    },
    {
        "Wirtz et al. 2018": (79.0, 82.7, 80.3),
        "Jader et al. 2018": ((94, 6), (84, 7), (88, 5)),
        FULL: ((90.7, 2.7), (90.6, 2.0), (90.6, 1.8)),
    },
)

TABLE_3_DETECTION = Table(
    "Table 3: detection",
    {
        "detection_sensitivity": "Tooth sensitivity",
        "detection_precision": "Tooth precision",
        "ap50": "Tooth AP 0.5",
        "ap70": "Tooth AP 0.7",
        "implant_ap50": "Implant AP 0.5",
        "implant_ap70": "Implant AP 0.7",
    },
    {
        "Tuzoff et al. 2019": (99.4, 99.4, None, None, None, None),
        "Kim et al. 2020": (None, None, 96.7, 75.4, 45.1, 26.6),
        FULL: (100.0, 99.8, (97.6, 0.3), (89.4, 1.0), (75.0, 0.1), (75.0, 0.1)),
    },
)

MISSING_TEETH = Table(
    "Section 3.4: missing teeth at 80.4% specificity",
    {
        "missing_sensitivity_at_specificity": "Sensitivity",
        "missing_precision_at_specificity": "Precision",
        "present_sensitivity_at_specificity": "Sensitivity, present as positive",
        "present_precision_at_specificity": "Precision, present as positive",
    },
    {"Kim et al. 2020": (75.5, 84.5, None, None), FULL: (94.3, 96.4, None, None)},
)


@dataclasses.dataclass(frozen=True)
class Claim:
    """That one row of a table beats another."""

    subject: str
    metric: str
    row: str
    baseline: str
    gain: float


CLAIMS = (
    Claim("Dental coherence", "ap50", WITHOUT_RL, WITHOUT_COHERENCE, 5.9),
    Claim("The functional map", "ap50", FULL, WITHOUT_SEGMENTATION, 1.4),
    Claim("Weak supervision", "ap50", FULL, WITHOUT_RL, 0.4),
    Claim("Weak supervision", "macro_auc", FULL, WITHOUT_RL, 1.6),
)
