"""Finds the subcommand, parses its flags, and turns faults into messages and exit codes."""

import gc
import glob
import importlib
import keyword
import logging
import os
import sys
from collections.abc import Sequence

from absl import flags
from tqdm.contrib.logging import logging_redirect_tqdm

import opg
from opg import extras
from opg.errors import OpgError, UsageError

COMMANDS = {
    "predict": "Chart radiographs.",
    "review": "Correct charts in a browser.",
    "summarize": "Turn charts and their reviews into a study's tables.",
    "evaluate": "Measure a model on a labelled set, beside the paper's numbers.",
    "compare": "Set several evaluations side by side, with paired intervals.",
    "train": "Train a model, or resume its training.",
    "reproduce": "Run every row of the paper's ablation study, and judge its claims.",
    "export": "Write a model as a TensorFlow SavedModel.",
    "import": "Make a dataset of outlines from another tool, or of saved reviews.",
    "verify": "Name every fault of a dataset.",
}
_WITH_PATHS = {"predict", "review", "summarize", "compare"}  # These take more than flags.
_WITH_TENSORFLOW = {"train", "reproduce", "export"}
_HELP_FLAGS = {"-h", "--help", "--helpshort", "--helpfull"}
_HEADLESS = (
    "This OpenCV needs a desktop's libraries. Put its headless build on top: "
    'pip install --force-reinstall --no-deps "opencv-python-headless<4.12"'
)
# What to do about a library that is installed but does not load, by a part of its error.
_REMEDIES = {
    "libGL": _HEADLESS,
    "libgthread": _HEADLESS,
    "libxcb": _HEADLESS,
    "DLL load failed": "Try installing the latest Microsoft Visual C++ Redistributable for x64.",
}

_log = logging.getLogger("opg")


def main(argv: Sequence[str] | None = None) -> int:
    """Gives 0 if all was done, 1 if something was refused or failed, and 2 for wrong usage."""
    arguments = list(sys.argv[1:] if argv is None else argv)
    _quieten_libraries()
    _log.handlers, _log.propagate = [logging.StreamHandler()], False
    _log.setLevel(logging.INFO)
    try:
        with logging_redirect_tqdm([_log]):
            return _dispatch(arguments, is_own_process=argv is None)
    except (UsageError, flags.Error) as error:
        _log.error("opg: %s", error)
        return 2
    except extras.MissingExtraError as error:
        # tools/run.py names itself there, so that it can install the extra and run us again.
        if tool := os.environ.get("OPG_RUN_TOOL"):
            os.execv(sys.executable, [sys.executable, tool, "--train", *arguments])
        _log.error("opg: %s", error)
    except OpgError as error:
        _log.error("opg: %s", error)
    except OSError as error:
        _log.error("opg: %s", f"{error.filename}: {error.strerror}" if error.filename else error)
    except ImportError as error:
        if not (remedies := [text for sign, text in _REMEDIES.items() if sign in str(error)]):
            raise
        _log.error("opg: %s. %s", error, remedies[0])
    except KeyboardInterrupt:
        _log.error("opg: interrupted; the same command goes on from here")
        return 130
    return 1


def _dispatch(arguments: list[str], is_own_process: bool) -> int:
    name = arguments[0] if arguments else None
    if name == "--version":
        print(f"opg {opg.__version__}")
        return 0
    if name not in COMMANDS:
        commands = "\n".join(f"  {command:10} {purpose}" for command, purpose in COMMANDS.items())
        usage = f"usage: opg COMMAND [--help]\n\n{commands}"
        if name not in _HELP_FLAGS:
            raise UsageError(f"{f'no command {name!r}' if name else 'name a command'}\n{usage}")
        print(usage)
        return 0
    command = importlib.import_module(f"opg.cli.{name}" + "_" * keyword.iskeyword(name))
    if is_own_process:
        gc.freeze()  # The collector would search the imported modules again and again.
    values = flags.FlagValues()
    command.define_flags(values)
    if _HELP_FLAGS & set(arguments):
        print(f"{command.__doc__}\n{values.get_help(include_special_flags=False)}")
        return 0
    positional = values(arguments)[1:]
    if name in _WITH_TENSORFLOW:
        extras.require_train(f"`opg {name}`")
    if name in _WITH_PATHS:
        return command.run(values, _expand(positional) if sys.platform == "win32" else positional)
    if positional:
        raise UsageError(f"{name} takes only flags, not {positional[0]!r}")
    return command.run(values)


def _expand(patterns: list[str]) -> list[str]:
    """Windows's shells leave * and ? to the program. Brackets are ordinary in its file names."""
    matches = (sorted(glob.glob(each.replace("[", "[[]"))) or [each] for each in patterns)  # noqa: PTH207
    return [path for paths in matches for path in paths]


def _quieten_libraries() -> None:
    """TensorFlow's log is for its own developers. Setting the variable yourself brings it back."""
    if os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3") == "3":
        logging.captureWarnings(True)
        for name in "tensorflow", "absl", "py.warnings", "huggingface_hub", "matplotlib":
            logging.getLogger(name).addFilter(lambda record: record.levelno >= logging.ERROR)
