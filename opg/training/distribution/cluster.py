"""This process's place in the cluster that `TF_CONFIG` describes, if there is one."""

import json
import os
import time
from pathlib import Path

from opg.errors import UsageError


def worker_name() -> str:
    """Such as `worker0`; a process on its own is `chief0`."""
    return _names()[0]


def is_chief() -> bool:
    """Whether this is the one process that writes the run's folder."""
    ours, chiefs = _names()
    return ours == chiefs


def wait_for(path: Path) -> Path:
    """Returns once the chief has written `path`."""
    while not (is_chief() or path.exists()):
        time.sleep(1)
    return path


def _names() -> tuple[str, str]:
    if not os.environ.get("TF_CONFIG"):
        return "chief0", "chief0"
    try:
        config = json.loads(os.environ["TF_CONFIG"])
        chiefs = "chief0" if "chief" in config["cluster"] else "worker0"
        return f"{config['task']['type']}{config['task']['index']}", chiefs
    except (ValueError, KeyError, TypeError) as error:
        raise UsageError(f"TF_CONFIG needs a `cluster` and a `task`: {error!r}") from error
