"""Loads a model folder's networks into a runtime."""

from pathlib import Path

from opg.config import Config
from opg.runtimes.litert import CONVERTED_DIR, LiteRtNetworks
from opg.runtimes.networks import Networks
from opg.workers import usable_cores

_MAX_THREADS = 4  # The networks are too small to keep more busy.


def default_threads() -> int:
    return min(usable_cores(), _MAX_THREADS)


def default_runtime(folder: Path) -> str:
    """LiteRT, if the folder has converted networks."""
    return "litert" if (folder / CONVERTED_DIR).is_dir() else "tensorflow"


def load_networks(
    folder: Path, config: Config, runtime: str, threads: int | None = None
) -> Networks:
    """Only the runtime "tensorflow" imports TensorFlow, which sets its own number of threads."""
    if runtime == "litert":
        threads = threads or default_threads()
        return LiteRtNetworks(folder / CONVERTED_DIR, config.localization, threads)
    from opg.modeling.networks import restore_networks
    from opg.runtimes.tensorflow import TensorFlowNetworks

    return TensorFlowNetworks(*restore_networks(config, folder), config)
