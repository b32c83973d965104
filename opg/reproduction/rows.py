"""The rows of the ablation study. Each is a flagfile that starts from `paper_cpu`."""

import dataclasses

from opg import experiment
from opg.config import Config
from opg.evaluation import published

_BASE = "paper_cpu"


@dataclasses.dataclass(frozen=True)
class Row:
    """One method of the study."""

    name: str
    title: str
    flagfile: str

    def configs(self, base: Config, seeds: int) -> list[Config]:
        """`base` with this row's own settings: one for each seed, if it has a third stage."""
        own = experiment.load_experiment(self.flagfile)
        config = base.override(own.changes_from(experiment.load_experiment(_BASE)))
        first = config.weak_supervision.seed
        count = seeds if config.weak_supervision.steps else 1
        return [config.override({"weak_supervision.seed": first + n}) for n in range(count)]


def _row(name: str, title: str) -> Row:
    return Row(name, title, name if name.startswith("few_outlines") else f"{_BASE}_{name}")


FULL = Row("full", published.FULL, _BASE)
WITHOUT_RL = _row("without_rl", published.WITHOUT_RL)
CLASS_NMS = _row("without_coherence", "w/o RL, `nms`")
ARGMAX_NMS = _row("argmax_nms", "w/o RL, `argmax_nms`")
AGNOSTIC_NMS = _row("agnostic_nms", "w/o RL, `agnostic_nms`")
WITHOUT_SEGMENTATION = _row("without_segmentation", published.WITHOUT_SEGMENTATION)
CONTROL = _row("control", "Control, without L_DCR")
SHUFFLED = _row("shuffled", "Shuffled weak labels")

FEW_FULL = _row("few_outlines", "Few outlines, with RL")
FEW_WITHOUT_RL = _row("few_outlines_without_rl", "Few outlines, w/o RL")
FEW_CONTROL = _row("few_outlines_control", "Few outlines, control")
FEW_SHUFFLED = _row("few_outlines_shuffled", "Few outlines, shuffled labels")

# The paper's baseline has about as many false teeth as missed ones, so it gave an object one
# number. These two do, and the better on `val` stands for it.
ONE_NUMBER_BASELINES = (ARGMAX_NMS, AGNOSTIC_NMS)
DECODER_ROWS = (WITHOUT_RL, CLASS_NMS, *ONE_NUMBER_BASELINES)
MAIN_ROWS = (FULL, *DECODER_ROWS, WITHOUT_SEGMENTATION, CONTROL, SHUFFLED)
FEW_OUTLINES_ROWS = (FEW_FULL, FEW_WITHOUT_RL, FEW_CONTROL, FEW_SHUFFLED)
ROWS = (*MAIN_ROWS, *FEW_OUTLINES_ROWS)


def first_of_its_kind(row: Row) -> Row:
    """The row without a third stage that is run before `row`, and lends it other thresholds."""
    return FEW_WITHOUT_RL if row in FEW_OUTLINES_ROWS else WITHOUT_RL
