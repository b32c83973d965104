"""Says how to get the extra `train`, which a plain install lacks."""

import importlib.util
import platform
import sys

from opg.errors import OpgError

_TRAIN_MODULES = ("tensorflow", "tf_keras", "official", "imgaug", "safetensors")


class MissingExtraError(OpgError):
    """The task needs the extra `train`, which is not installed."""


def has_train() -> bool:
    """Whether the extra is installed. Nothing is imported to find out."""
    return all(map(importlib.util.find_spec, _TRAIN_MODULES))


def require_train(purpose: str) -> None:
    """Raises `MissingExtraError` without the extra. `purpose` is the subject of its message."""
    if not has_train():
        raise MissingExtraError(f"{purpose} needs TensorFlow, in opg's extra `train`. {_remedy()}")


def _remedy() -> str:
    install = 'run this in opg\'s source folder: pip install ".[train]"'
    if platform.system() == "Windows":
        return f"It does not exist for Windows. Use Linux, as in WSL, and {install}"
    if sys.version_info[:2] > (3, 12):
        return f"It needs Python 3.10, 3.11 or 3.12. With one of those, {install}"
    return f"To get it, {install}"
