"""What a DICOM header says of the patient and the visit. Only the key of `--key` receives it."""

import dataclasses
import datetime
import json
import re
import warnings
from pathlib import Path

from opg.reading import dicom
from opg.reading.radiograph import read_head

_DATES = (
    "StudyDate",
    "AcquisitionDate",
    "ContentDate",
    "SeriesDate",
)  # The first valid one counts.
_PATIENT = ("PatientID", "IssuerOfPatientID", "PatientName", "PatientBirthDate")
_KEYWORDS = (*_DATES, *_PATIENT, "PatientAge", "PatientSex")
# What anonymizers write for every patient alike.
_PLACEHOLDER = re.compile(r"(anonym[a-z]*|anon|unknown|none|null|removed|n/?a|[\W0_])*", re.I)
_EARLIEST_DATE = datetime.date(1900, 1, 2)  # The day before is another such placeholder.
_AGE_UNITS_A_YEAR = {"Y": 1, "M": 12, "W": 52, "D": 365}


@dataclasses.dataclass(frozen=True)
class Visit:
    """Each field is "" if the header does not give it."""

    identity: str = ""  # the same for all of a patient's files; it is never written anywhere
    date: str = ""  # ISO 8601
    age: str = ""  # whole years
    sex: str = ""  # "F", "M" or "O"


def read_visit(path: Path) -> Visit:
    """Blank for a picture, or for a header that cannot be read."""
    header = _read_header(path) if dicom.is_dicom(read_head(path)) else {}
    if not header:
        return Visit()
    date = next(filter(None, (_date(header[keyword]) for keyword in _DATES)), None)
    birth, sex = _date(header["PatientBirthDate"]), header["PatientSex"].upper()
    return Visit(
        _identity(header, birth),
        date.isoformat() if date else "",
        _age(header["PatientAge"], birth, date),
        sex if sex in ("F", "M", "O") else "",
    )


def _read_header(path: Path) -> dict[str, str]:
    from opg.reading.decoders import pydicom

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # pydicom's may quote a patient's name.
            dataset = pydicom.dcmread(path, stop_before_pixels=True, force=True)
            return {keyword: str(dataset.get(keyword) or "").strip() for keyword in _KEYWORDS}
    except Exception:  # pydicom raises a dozen kinds. Charting will give the cause.
        return {}


def _identity(header: dict[str, str], birth: datetime.date | None) -> str:
    """The birth date keeps apart the patients of two clinics that give out the same numbers."""
    if not _PLACEHOLDER.fullmatch(header["PatientID"]):
        return json.dumps([header["PatientID"], header["IssuerOfPatientID"], str(birth)])
    if birth and not _PLACEHOLDER.fullmatch(header["PatientName"]):
        return json.dumps([header["PatientName"].casefold().rstrip("^"), str(birth)])
    return ""


def _date(text: str) -> datetime.date | None:
    """From YYYYMMDD, or from the older YYYY.MM.DD."""
    found = re.fullmatch(r"(\d{4})[.-]?(\d\d)[.-]?(\d\d)", text)
    try:
        date = datetime.date(*map(int, found.groups())) if found else None
    except ValueError:
        return None
    return date if date and date >= _EARLIEST_DATE else None


def _age(stated: str, birth: datetime.date | None, date: datetime.date | None) -> str:
    """The stated age comes first, since anonymizers keep it and change the dates."""
    found = re.fullmatch(r"(\d{1,3})([YMWD]?)", stated.upper())
    if found and int(found[1]):
        return str(int(found[1]) // _AGE_UNITS_A_YEAR[found[2] or "Y"])
    if birth and date and birth < date:
        return str(date.year - birth.year - ((date.month, date.day) < (birth.month, birth.day)))
    return ""
