"""The facts of the permanent dentition, and the classes that the networks tell apart."""

import enum

import numpy as np

# FDI numbers, ascending. Every array with an axis of 32 sites is in this order.
SITES = tuple(10 * quadrant + tooth for quadrant in (1, 2, 3, 4) for tooth in range(1, 9))
SITE_INDEX = {fdi: index for index, fdi in enumerate(SITES)}

# Each arch from the image's left, which is the patient's right, to the image's right.
UPPER_ARCH = (*range(18, 10, -1), *range(21, 29))
LOWER_ARCH = (*range(48, 40, -1), *range(31, 39))
ARCHES = (UPPER_ARCH, LOWER_ARCH)
IS_UPPER = np.isin(SITES, UPPER_ARCH)  # by site
IN_ONE_ARCH = np.equal.outer(IS_UPPER, IS_UPPER)  # by pair of sites
ALONG_ARCHES = np.array([(UPPER_ARCH + LOWER_ARCH).index(fdi) for fdi in SITES])  # by site
ADJACENT = IN_ONE_ARCH & (np.abs(np.subtract.outer(ALONG_ARCHES, ALONG_ARCHES)) == 1)

# The detector's classes: background, the 32 sites, implant.
BACKGROUND_CLASS = 0
TOOTH_CLASSES = slice(1, 33)
IMPLANT_CLASS = 33
NUM_DETECTION_CLASSES = 34

# The most objects that the numbering head takes: a tooth at every site, and some to spare.
MAX_NUMBERED = 40

FINDINGS = ("missing", "impacted", "crown_bridge", "restoration", "root_filled", "implant")
FINDING_INDEX = {finding: index for index, finding in enumerate(FINDINGS)}


class Function(enum.IntEnum):
    """The classes of a functional map."""

    BACKGROUND = 0
    TOOTH = 1
    IMPACTION = 2
    CROWN_BRIDGE = 3
    RESTORATION = 4
    ROOT_FILLING = 5
    IMPLANT = 6


# A pixel of a labelled functional map that no loss or metric counts.
UNSURE = 255

# The class whose share of an object's mask is the evidence for each finding.
FINDING_FUNCTION = {
    "missing": Function.BACKGROUND,
    "impacted": Function.IMPACTION,
    "crown_bridge": Function.CROWN_BRIDGE,
    "restoration": Function.RESTORATION,
    "root_filled": Function.ROOT_FILLING,
    "implant": Function.IMPLANT,
}

FINDING_TITLES = {
    "missing": "Missing",
    "impacted": "Impacted",
    "crown_bridge": "Crown and bridge",
    "restoration": "Restoration",
    "root_filled": "Root filled",
    "implant": "Implant",
}
FUNCTION_TITLES = {
    Function.BACKGROUND: "Background",
    Function.TOOTH: "Tooth",
    Function.IMPACTION: "Impaction",
    Function.CROWN_BRIDGE: "Crown and bridge",
    Function.RESTORATION: "Restoration",
    Function.ROOT_FILLING: "Root filling",
    Function.IMPLANT: "Implant",
}


def detection_class(kind: str, fdi: int | None) -> int:
    """The detector's class for a "tooth" with its number, or for an "implant" at any site."""
    if kind == "implant":
        return IMPLANT_CLASS
    assert fdi is not None
    return 1 + SITE_INDEX[fdi]


def universal_number(fdi: int) -> int:
    """1 to 32, clockwise from the upper right third molar as the dentist sees it."""
    return 1 + (*UPPER_ARCH, *reversed(LOWER_ARCH)).index(fdi)


def notations(fdi: int) -> dict[str, str]:
    """A site's name in FDI, Universal and Palmer notation, the last as it is typed: UR6."""
    quadrant = {1: "UR", 2: "UL", 3: "LL", 4: "LR"}[fdi // 10]
    return {
        "fdi": str(fdi),
        "universal": str(universal_number(fdi)),
        "palmer": f"{quadrant}{fdi % 10}",
    }


def mirror_site(fdi: int) -> int:
    """The same tooth on the other side of the same jaw."""
    quadrant, tooth = divmod(fdi, 10)
    return 10 * {1: 2, 2: 1, 3: 4, 4: 3}[quadrant] + tooth


# Indexing an axis of 32 sites with this swaps its sides.
MIRRORED_SITE_ORDER = [SITE_INDEX[mirror_site(fdi)] for fdi in SITES]
# The same for an axis of the detector's 34 classes.
MIRRORED_CLASS_ORDER = [
    BACKGROUND_CLASS,
    *(1 + site for site in MIRRORED_SITE_ORDER),
    IMPLANT_CLASS,
]
