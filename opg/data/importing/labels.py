"""What a label such as "36", "tooth_14" or "11 - Central Incisor" means."""

import re
from collections.abc import Iterable
from pathlib import Path

from opg import dentition
from opg.errors import OpgError

NUMBERINGS = {
    "fdi": {fdi: fdi for fdi in dentition.SITES},
    "universal": {dentition.universal_number(fdi): fdi for fdi in dentition.SITES},
}

# Words after the number must name a tooth: "36 caries" outlines something else.
_TOOTH = re.compile(
    r"(?:tooth|teeth|fdi|t|#)?[\s_-]*(\d{1,2})(?:\.0+)?"
    r"(?:[\s_:(-]+(?:[\w\s-]*[\s_-])?(?:incisor|canine|(?:bi)?cuspid|(?:pre)?molar|tooth)\)?)?"
)
_IMPLANT = re.compile(r"(?:\d\d? )?(?:dental ?)?implants?(?: implant)?(?: \d\d?)?")
_MAX_LENGTH = 80  # A longer label is no tooth's name, and would make `_TOOTH` slow.

# What the words of a label that is left out say of the thing under it.
_GAP_WORDS = re.compile(r"\b(?:missing|absent|extracted|edentulous|pontic|implant)")
_TOOTH_WORDS = re.compile(r"tooth|teeth|incisor|canine|cuspid|molar|wisdom|impacted|remnant")
_OTHER_WORDS = re.compile(
    r"\b(?:abscess|abutment|background|bone|braces|bracket|bridge|calculus|canal|caries|cavity|"
    r"condyle|cyst|filling|foramen|lesion|mandible|maxilla|nerve|periapical|plate|restoration|"
    r"screw|sinus|wire)(?:e?s)?\b"
)


def _words(label: str) -> str:
    """Its words and numbers in lower case, with one space between them."""
    return " ".join(re.findall(r"\d+|[^\W\d_]+", label.lower()))


def is_implant(label: str) -> bool:
    """Its site may be in the label, as in "implant 36"."""
    return bool(_IMPLANT.fullmatch(_words(label)))


def implant_site(attribute: object) -> int | None:
    """The FDI number in an implant's attribute: 36, "36", or the 36.0 that CVAT writes."""
    return NUMBERINGS["fdi"].get(tooth_number(str(attribute)) or 0)


def numbers_in(label: str) -> list[int]:
    return [int(word) for word in _words(label).split() if word.isdecimal() and len(word) <= 2]


def names_a_gap(label: str) -> bool:
    """Whether it says that there is no natural tooth, as "36 missing" and "pontic" do."""
    return bool(_GAP_WORDS.search(_words(label)))


def names_a_tooth(label: str) -> bool:
    """Whether it speaks of a tooth, with or without a number that can be used."""
    return tooth_number(label) is not None or bool(_TOOTH_WORDS.search(label.lower()))


def names_no_tooth(label: str) -> bool:
    """Whether it is a lesion, dental work or anatomy. A "crown" may stand for a crowned tooth."""
    return bool(_OTHER_WORDS.search(_words(label))) and not names_a_tooth(label)


def is_supernumerary(label: str) -> bool:
    return bool(re.search("supernumerary|mesiodens", label.lower()))


def tooth_number(label: str) -> int | None:
    """The number in a tooth's label, in whichever numbering."""
    found = _TOOTH.fullmatch(label.strip().lower()) if len(label) <= _MAX_LENGTH else None
    return int(found[1]) if found else None


def is_primary(label: str, numbering: str) -> bool:
    """Primary teeth are 51 to 85 in FDI numbering, and A to T in Universal."""
    if numbering == "universal":
        return bool(re.fullmatch("[A-T]", label.strip()))
    quadrant, tooth = divmod(tooth_number(label) or 0, 10)
    return 5 <= quadrant <= 8 and 1 <= tooth <= 5


def settle_numbering(source: Path, labels: Iterable[str], stated: str | None) -> str:
    """11 to 18, 21 to 28, 31 and 32 are numbers in both systems, and of different teeth."""
    numbers = {number for label in labels if (number := tooth_number(label)) is not None}
    if 0 in numbers and not stated:
        raise OpgError(
            f"{source}: a label is 0, so these may be indices and not tooth numbers; "
            "if they are tooth numbers, give --numbering"
        )
    fdi, universal = (numbers & table.keys() for table in NUMBERINGS.values())
    evidence = {"fdi": fdi - universal, "universal": universal - fdi}
    possible = [name for name, own in evidence.items() if own]
    if stated and possible and stated not in possible:
        raise OpgError(
            f"{source}: label {min(evidence[possible[0]])} is no {stated} number; "
            f"these labels seem to be {possible[0]}"
        )
    if not stated and numbers and len(possible) != 1:
        raise OpgError(
            f"{source}: the labels could be FDI or Universal numbers; "
            "give --numbering=fdi or --numbering=universal"
        )
    return stated or (possible or ["fdi"])[0]
