"""Experiments: flagfiles of settings, found by name."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from absl import flags

from opg.config import Config, settings
from opg.errors import UsageError

_PACKAGE = Path(__file__).parent
# A wheel holds the checkout's `experiments/` inside the package.
EXPERIMENTS_DIR = next(
    folder
    for folder in (_PACKAGE / "experiments", _PACKAGE.parent / "experiments")
    if folder.exists()
)

_DEFINE: dict[type, Callable[..., Any]] = {
    bool: flags.DEFINE_boolean,
    int: flags.DEFINE_integer,
    float: flags.DEFINE_float,
    str: flags.DEFINE_string,
}


def experiment_names() -> list[str]:
    """The experiments that come with opg."""
    return sorted(path.stem for path in EXPERIMENTS_DIR.glob("*.flags"))


def define_settings(values: flags.FlagValues) -> None:
    """Adds `--experiment`, and a flag for each setting."""
    flags.DEFINE_string(
        "experiment",
        None,
        f"One of {', '.join(experiment_names())}. Flags override its settings.",
        flag_values=values,
    )
    for name, default, field in settings(Config()):
        _DEFINE[type(default)](name, default, field.metadata["meaning"], flag_values=values)


def config_from(values: flags.FlagValues, base: Config | None = None) -> Config:
    """`base`, under the settings of `--experiment`, under those given as flags."""
    return (base or Config()).override(_given(values))


def load_experiment(name: str, overrides: Sequence[str] = (), base: Config | None = None) -> Config:
    """The settings of an experiment, with flags such as `--seed=1` on top."""
    return config_from(_parse(name, [f"--experiment={name}", *overrides]), base)


def _given(values: flags.FlagValues) -> dict[str, Any]:
    given = {name: values[name].value for name in Config().flat() if values[name].present}
    name = values.experiment
    if name is None:
        return given
    if name not in experiment_names():
        raise UsageError(f"no experiment {name!r}; there are: {', '.join(experiment_names())}")
    # A flagfile may itself start from an --experiment.
    return _given(_parse(name, [f"--flagfile={EXPERIMENTS_DIR / name}.flags"])) | given


def _parse(name: str, arguments: Sequence[str]) -> flags.FlagValues:
    values = flags.FlagValues()
    define_settings(values)
    try:
        values([name, *arguments])
    except flags.Error as error:
        raise UsageError(f"experiment {name}: {error}") from error
    return values
