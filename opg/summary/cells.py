"""What the text in a spreadsheet's cell stands for."""

import re
import unicodedata
from decimal import Decimal

_BLANKS = {"", "na", "n/a", "#n/a", "nan", "null", "unknown", "-", ".", "?"}
_NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)(e[+-]?\d{1,2})?")
_THOUSANDS_OR_DECIMALS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")


def folded(text: str) -> str:
    """The same for texts that differ in letter case, in spacing, or in how a letter is stored."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def is_blank(text: str) -> bool:
    """Empty, or one of the usual ways to write that a value is not known."""
    return folded(text) in _BLANKS


def number(text: str) -> Decimal | None:
    """With a decimal point or comma. None for other text, and for 1,234, which may be either."""
    text = folded(text)
    if not _NUMBER.fullmatch(text) or _THOUSANDS_OR_DECIMALS.fullmatch(text):
        return None
    return Decimal(text.replace(",", "."))
