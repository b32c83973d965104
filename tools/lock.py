"""Writes requirements/*.txt: the versions that tools/run.py installs and CI tests.

    python tools/lock.py [--upgrade]

It needs uv on the PATH. Versions stay as they are where setup.py allows, unless told to upgrade.
"""

import subprocess
import sys
from pathlib import Path

_ROOT = Path(__file__).resolve().parents[1]
_OPTIONS = {
    "plain": [],
    "dev": ["--extra=dev", "--constraints=requirements/plain.txt"],
    # imgaug asks for opencv-python, which needs libGL. The headless build serves it as well.
    "train": ["--extra=dev", "--extra=train", "--no-emit-package=opencv-python"],
}


def main() -> None:
    for level, options in _OPTIONS.items():
        command = ["uv", "pip", "compile", "setup.py", f"--output-file=requirements/{level}.txt"]
        command += ["--universal", "--python-version=3.10", "--no-annotate", "--quiet"]
        command += ["--custom-compile-command=python tools/lock.py"]
        command += ["--constraints=requirements/constraints.in"]
        subprocess.run([*command, *options, *sys.argv[1:]], cwd=_ROOT, check=True)


if __name__ == "__main__":
    main()
