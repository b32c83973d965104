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
    r"(?:tooth|teeth|fdi|t|#)?[\s_-]*(\d{1,2})"
    r"(?:[\s_:(-]+(?:[\w\s-]*[\s_-])?(?:incisor|canine|(?:bi)?cuspid|(?:pre)?molar|tooth)\)?)?"
)
_IMPLANT = re.compile(r"(?:dental[\s_-]*)?implants?(?:\W+implant)?")


def is_implant(label: str) -> bool:
    return bool(_IMPLANT.fullmatch(label.strip().lower()))


def tooth_number(label: str) -> int | None:
    """The number in a tooth's label, in whichever numbering."""
    found = _TOOTH.fullmatch(label.strip().lower())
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
