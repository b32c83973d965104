"""Flags that several commands take."""

from pathlib import Path

from absl import flags

from opg.config import DECODERS, RUNTIMES
from opg.data.folds import Fold
from opg.training.launch import Launch


def define_folder(values: flags.FlagValues, name: str, meaning: str) -> None:
    """A folder that must be named."""
    flags.DEFINE_string(name, None, meaning, flag_values=values)
    flags.register_validator(name, bool, f"--{name} is required", flag_values=values)


def define_model(values: flags.FlagValues) -> None:
    meaning = "A run's folder or an export. The default is the bundled model."
    flags.DEFINE_string("model", None, meaning, flag_values=values)


def define_decoder(values: flags.FlagValues) -> None:
    meaning = "How teeth get their numbers. The default is the model's own, usually coherence."
    flags.DEFINE_enum("decoder", None, DECODERS, meaning, flag_values=values)


def define_runtime(values: flags.FlagValues) -> None:
    meaning = "What runs the networks. The default is litert; tensorflow can use a GPU."
    flags.DEFINE_enum("runtime", None, RUNTIMES, meaning, flag_values=values)


def define_fold(values: flags.FlagValues) -> None:
    meaning = "Cross-validation: i/n replaces the dataset's splits with those of fold i of n."
    flags.DEFINE_string("fold", None, meaning, flag_values=values)


def fold_from(values: flags.FlagValues) -> Fold | None:
    return None if values.fold is None else Fold.parse(values.fold)


def define_launch(values: flags.FlagValues) -> None:
    for name, minimum, meaning in (
        ("num_replicas", 1, "GPUs, or logical CPUs where there is none. Default: every GPU, or 1."),
        ("max_steps", 1, "Stops each stage after this many steps."),
        ("checkpoint_every", 1, "Steps between checkpoints."),
        ("input_workers", 0, "Processes that augment. Default: four a GPU, and none on a CPU."),
    ):
        flags.DEFINE_integer(name, getattr(Launch, name), meaning, minimum, flag_values=values)
    meaning = "Other runs, from which to take each first stage that has the same settings and data."
    flags.DEFINE_multi_string("share_from", [], meaning, flag_values=values)


def launch_from(values: flags.FlagValues) -> Launch:
    return Launch(
        values.num_replicas,
        values.max_steps,
        values.checkpoint_every,
        values.input_workers,
        tuple(map(Path, values.share_from)),
    )
