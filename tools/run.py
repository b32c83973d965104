"""Installs what a command needs into .venv in this checkout, then runs opg or its tests there.

    python3 tools/run.py predict samples/images/361.jpg --output_dir charts
    python3 tools/run.py test [pytest's arguments]
    python3 tools/run.py setup [plain | dev | train]

It needs only Python, and is written so that an unsupported Python 3 can still say so.
"""

import hashlib
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

_ROOT = Path(__file__).resolve().parents[1]
_VENV = _ROOT / ".venv"
_IS_WINDOWS = os.name == "nt"
_SCRIPTS = _VENV / ("Scripts" if _IS_WINDOWS else "bin")
_PYTHON = str(_SCRIPTS / ("python.exe" if _IS_WINDOWS else "python"))
_STAMP = _VENV / "opg-installed"  # the level, and a digest of what it was installed from
_OLDEST, _NEWEST, _NEWEST_FOR_TRAINING = (3, 10), (3, 13), (3, 12)

# Each level has a file in requirements/, and can do all that those before it can.
_LEVELS = ["plain", "dev", "train"]
_SIZES = {"plain": "under 1 GB", "dev": "about 1 GB", "train": "about 3.5 GB"}
_TRAINING_COMMANDS = {"train", "reproduce", "export"}
# Compiling every installed file takes minutes, and compiling none doubles each command's start
# where PYTHONDONTWRITEBYTECODE is set, as in many containers. So the usual imports are compiled.
_COMPILE = (
    "import sys; sys.dont_write_bytecode = False; "
    "from opg.cli import main, predict, review, summarize, evaluate, compare; "
    "import opg.evaluation.evaluate, opg.evaluation.figures, opg.reading.decoders; "
    "import ortools.sat.python.cp_model"
)


def main() -> int:
    arguments = sys.argv[1:]
    # opg starts this script again with --train if it finds that it needs that extra.
    needs_train = arguments[:1] == ["--train"]
    arguments = arguments[needs_train:]
    command = arguments[0] if arguments else ""
    can_train = _prepare_venv() <= _NEWEST_FOR_TRAINING and not _IS_WINDOWS
    if command == "setup":
        _install(_level_to_set_up(arguments[1:], can_train))
        return 0
    if command == "test":
        _install(_level_to_set_up([], can_train))
        os.chdir(str(_ROOT))
        chosen = arguments[1:] or ["--numprocesses=2", "--dist=worksteal"]
        return _become(_PYTHON, "-m", "pytest", *chosen)
    needs_train |= command in _TRAINING_COMMANDS and not {"-h", "--help"} & set(arguments)
    _install("train" if needs_train and can_train else "plain")
    may_ask = can_train and not needs_train
    os.environ["OPG_RUN_TOOL"] = str(_ROOT / "tools" / "run.py") if may_ask else ""
    # With `python -m opg`, a folder in the working directory could hide a package.
    return _become(str(_SCRIPTS / "opg"), *arguments)


def _level_to_set_up(named: "list[str]", can_train: bool) -> str:
    if not named:
        return "train" if can_train else "dev"
    if len(named) > 1 or named[0] not in _LEVELS:
        sys.exit("opg: setup takes one of " + ", ".join(_LEVELS))
    if named[0] == "train" and not can_train:
        sys.exit("opg: training needs Linux or macOS, and a .venv made by Python 3.10 to 3.12.")
    return named[0]


def _prepare_venv() -> "tuple[int, ...]":
    """Makes .venv unless it has a Python, and gives that Python's version."""
    if not Path(_PYTHON).exists():
        _check_version(sys.version_info[:2])
        _step("make .venv", sys.executable, "-m", "venv", "--clear", "--without-pip", str(_VENV))
    said = subprocess.check_output([_PYTHON, "--version"]).split()[1]
    return _check_version(tuple(map(int, said.split(b".")[:2])))


def _check_version(version: "tuple[int, ...]") -> "tuple[int, ...]":
    if not _OLDEST <= version <= _NEWEST:
        this = ".".join(map(str, version))
        again = ("py -3.12 " if _IS_WINDOWS else "python3.12 ") + " ".join(sys.argv)
        remove = "remove .venv, then " if _VENV.exists() else ""
        sys.exit("opg needs Python 3.10 to 3.13, not " + this + ". Try: " + remove + again)
    return version


def _install(needed: str) -> None:
    """Brings .venv up to the level that is needed, and never down."""
    present, _, digest = _STAMP.read_text().partition(" ") if _STAMP.exists() else ("plain", "", "")
    if present not in _LEVELS:
        present = "train"  # opg 0.1 installed everything, and stamped only a digest.
    level = max(present, needed, key=_LEVELS.index)
    requirements = _ROOT / "requirements" / (level + ".txt")
    sources = (_ROOT / "setup.py").read_bytes(), requirements.read_bytes(), os.fsencode(str(_ROOT))
    wanted = hashlib.sha256(b"".join(sources)).hexdigest()
    if digest == wanted:
        return
    print(
        "Installing opg (" + level + ") into .venv: " + _SIZES[level] + ", once.", file=sys.stderr
    )
    _STAMP.write_text(present + " unfinished")
    if not list(_SCRIPTS.glob("pip3*")):
        _step("put pip into .venv", _PYTHON, "-m", "ensurepip", "--default-pip")
    # The file names every package, so nothing is left to resolve.
    packages = "--no-deps", "--requirement", str(requirements), "--editable", str(_ROOT)
    _step("install opg", *_installer(), *packages)
    # A library that does not load is for the command to explain.
    subprocess.call([_PYTHON, "-I", "-c", _COMPILE], stderr=subprocess.DEVNULL)
    _STAMP.write_text(level + " " + wanted)


def _installer() -> "list[str]":
    """uv is several times faster, for those who have it."""
    uv = shutil.which("uv")
    if uv:
        return [uv, "pip", "install", "--python", str(_VENV)]
    return [_PYTHON, "-m", "pip", "install", "--disable-pip-version-check", "--no-compile"]


def _step(purpose: str, *command: str) -> None:
    if subprocess.call(command, stdout=sys.stderr):
        sys.exit("opg: could not " + purpose + "; the cause is above.")


def _become(*command: str) -> int:
    """Runs the command so that Ctrl-C is its own to handle."""
    if not _IS_WINDOWS:
        os.execv(command[0], command)
    signal.signal(signal.SIGINT, lambda *_: None)
    return subprocess.call(command)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        print("opg: interrupted; the same command goes on from here", file=sys.stderr)
        sys.exit(130)
