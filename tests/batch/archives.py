"""Small archives, and a way to chart them in which each distinct radiograph is charted once."""

import contextlib
import functools
import io
import json
from unittest import mock

from PIL import Image

from opg.batch.isolation import IsolatedProcess
from opg.batch.run import Request, chart_files
from opg.charting.model import Model
from opg.errors import RefusalError
from tests.support import SAMPLES, rows

PATIENTS = ("51", "361", "306")

_chart, _charts = Model.chart, {}


@functools.cache
def picture(patient):
    return Image.open(SAMPLES / f"images/{patient}.jpg").convert("L").resize((640, 320))


@functools.cache
def encoded(patient, kind="PNG"):
    """PNG and BMP hold the same pixels in other bytes."""
    buffer = io.BytesIO()
    picture(patient).save(buffer, kind)
    return buffer.getvalue()


def put(path, content):
    """Writes bytes, or a patient's radiograph."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else encoded(content))
    return path


def _cached_chart(model, radiograph, *, mirrored, chart_anyway):
    key = radiograph.digest, radiograph.sides_from, model.decoder, mirrored
    if key not in _charts:
        _charts[key] = _chart(model, radiograph, mirrored=mirrored, chart_anyway=True)
    if _charts[key].objection and not chart_anyway:
        raise RefusalError("the radiograph", _charts[key].objection)
    return _charts[key]


@contextlib.contextmanager
def quick_runs():
    """Runs reuse the real model's charts, and decode in this process."""
    with (
        mock.patch.object(Model, "chart", _cached_chart),
        mock.patch.object(IsolatedProcess, "call", lambda _, function, *args: function(*args)),
    ):
        yield


def predict(model, inputs, out, formats=("csv", "json"), **request):
    inputs = inputs if isinstance(inputs, list) else [inputs]
    return chart_files(model, inputs, out, Request(formats, **{"workers": 1} | request))


def status(out, column="status"):
    return {row["study"]: row[column] for row in rows(out / "status.csv")}


def record(out, study):
    return json.loads((out / f"{study}.json").read_text(encoding="utf-8"))


def charted(out):
    """The studies of `findings.csv`, each of which must be there once."""
    table = rows(out / "findings.csv")
    studies = {row["study"] for row in table}
    assert len(table) == 192 * len(studies)
    return studies


def everything_in(folder):
    """The names and bytes of all its files."""
    paths = sorted(folder.rglob("*"))
    names = "\n".join(str(path.relative_to(folder)) for path in paths).encode()
    return names + b"".join(path.read_bytes() for path in paths if path.is_file())
