"""Charts dental panoramic radiographs: `opg.Model().chart("radiograph.png")`."""

from opg.chart import Chart, ChartObject, Finding
from opg.dentition import FINDINGS, SITES
from opg.errors import OpgError, RefusalError
from opg.inference.model import Model

__version__ = "0.1.0"
__all__ = [
    "FINDINGS",
    "SITES",
    "Chart",
    "ChartObject",
    "Finding",
    "Model",
    "OpgError",
    "RefusalError",
]
