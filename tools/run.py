"""Sets up .venv in this checkout if need be, then runs opg or its tests there.

    python3 tools/run.py predict samples/images/361.jpg --output_dir charts
    python3 tools/run.py test [pytest's arguments]
    python3 tools/run.py setup

It needs only Python, and is written so that an unsupported Python 3 can still say so.
"""

import hashlib
import os
import subprocess
import sys
from pathlib import Path

_ROOT = Path(__file__).resolve().parents[1]
_VENV = _ROOT / ".venv"
_PYTHON = str(_VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python"))
_SUPPORTED = (3, 10), (3, 11), (3, 12)


def _step(purpose: str, *command: str) -> None:
    if subprocess.call(command, stdout=sys.stderr):
        sys.exit("opg: could not " + purpose + "; the cause is above.")


def _set_up() -> None:
    stamp = _VENV / "opg-installed"
    wanted = hashlib.sha256((_ROOT / "setup.py").read_bytes() + os.fsencode(str(_ROOT))).hexdigest()
    if stamp.exists() and stamp.read_text() == wanted:
        return
    if sys.version_info[:2] not in _SUPPORTED:
        sys.exit(
            "opg needs Python 3.10, 3.11 or 3.12, as TensorFlow's Model Garden does, and this is "
            "Python " + sys.version.split()[0] + ". Try: python3.12 " + " ".join(sys.argv)
        )
    print("Installing into .venv: about 3 GB and a few minutes, once.", file=sys.stderr)
    _step("make .venv", sys.executable, "-m", "venv", str(_VENV))
    install = _PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"
    _step("install opg", *install, "--no-compile", "--editable", str(_ROOT) + "[dev]")
    # imgaug and Model Garden each bring an OpenCV into one folder, and imgaug's needs libGL.
    headless = "--force-reinstall", "--no-deps", "opencv-python-headless<4.12"
    _step("install OpenCV's headless build", *(install + headless))
    stamp.write_text(wanted)


def main() -> int:
    _set_up()
    arguments = sys.argv[1:]
    if arguments == ["setup"]:
        return 0
    if arguments[:1] == ["test"]:
        chosen = arguments[1:] or ["--numprocesses=2", "--dist=worksteal"]
        return subprocess.call([_PYTHON, "-m", "pytest", *chosen], cwd=str(_ROOT))
    return subprocess.call([_PYTHON, "-m", "opg", *arguments])


if __name__ == "__main__":
    sys.exit(main())
