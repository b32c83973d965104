"""Charts dental panoramic radiographs: `opg.Model().chart("radiograph.png")`."""

from typing import TYPE_CHECKING, Any

from opg.chart import Chart, ChartObject, Finding, Pontic
from opg.dentition import FINDINGS, SITES
from opg.errors import OpgError, RefusalError
from opg.marks import Mark

if TYPE_CHECKING:
    from opg.charting.model import Model

__version__ = "0.2.0"
__all__ = [
    "FINDINGS",
    "SITES",
    "Chart",
    "ChartObject",
    "Finding",
    "Mark",
    "Model",
    "OpgError",
    "Pontic",
    "RefusalError",
]


def __getattr__(name: str) -> Any:
    """`Model` brings OpenCV and OR-Tools, which a process that only reads files can do without."""
    if name != "Model":
        raise AttributeError(f"module 'opg' has no attribute {name!r}")
    from opg.charting.model import Model

    return Model
