"""Loads a model folder's networks, converted or as TensorFlow runs them."""

import os
from pathlib import Path

from opg.charting.model_folder import CONVERTED_DIR
from opg.charting.survey import Networks
from opg.config import Config
from opg.runtimes.litert import ConvertedNetworks

_MOST_THREADS = 4  # The networks are too small to keep more busy.


def usable_cores() -> int:
    """Those that a scheduler has left to this process, up to as many as one model can use."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, _MOST_THREADS)


def default_runtime(folder: Path) -> str:
    """LiteRT, if the folder has converted networks."""
    return "litert" if (folder / CONVERTED_DIR).is_dir() else "tensorflow"


def load_networks(folder: Path, config: Config, runtime: str, threads: int) -> Networks:
    """Only the runtime "tensorflow" imports TensorFlow, which sets its own number of threads."""
    if runtime == "litert":
        return ConvertedNetworks(folder / CONVERTED_DIR, config.localization, threads)
    from opg.modeling.parts import ReferenceNetworks

    return ReferenceNetworks(folder, config)
