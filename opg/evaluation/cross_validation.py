"""Joins the evaluations of an experiment's folds into one evaluation of all their studies."""

from collections.abc import Mapping

from opg.data.folds import Fold
from opg.errors import OpgError
from opg.evaluation import metrics
from opg.evaluation.metrics import Evaluation
from opg.evaluation.split import digest_of


def pool_folds(folds: Mapping[str, Evaluation]) -> Evaluation:
    """From the results of every fold, by folder. Each study keeps its own fold's chart."""
    _require_every_fold_once(folds)
    ordered = sorted(folds.values(), key=lambda each: Fold.parse(each.metrics["fold"]))
    outcomes = [outcome for each in ordered for outcome in each.outcomes]
    if len({outcome.study for outcome in outcomes}) < len(outcomes):
        raise OpgError(
            f"{', '.join(folds)}: these folds share studies. Only their `test` splits can be "
            "pooled, and the dataset must not change between them"
        )
    every = [each.metrics for each in ordered]
    if len({(each["dataset"], each["split"]) for each in every}) > 1:
        raise OpgError(f"{', '.join(folds)}: these folds are not of one dataset and split")
    digests = [each["run"]["training_digest"] for each in every]
    header = {
        "fold": f"all {len(ordered)}",
        "data_digest": digest_of(each["data_digest"] for each in every),
        "run": every[0]["run"] | {"training_digest": digest_of(digests) if all(digests) else None},
        "thresholds": None,  # Each fold has its own.
    }
    return metrics.measure(every[0] | header, outcomes)


def _require_every_fold_once(folds: Mapping[str, Evaluation]) -> None:
    folders: dict[Fold, str] = {}
    for folder, evaluation in folds.items():
        fold = Fold.parse(evaluation.metrics["fold"])
        if folders.setdefault(fold, folder) != folder:
            raise OpgError(f"{folders[fold]} and {folder} are both fold {fold} of one experiment")
    counts = {fold.count for fold in folders}
    if len(counts) > 1:
        raise OpgError(f"{', '.join(folds)}: these divide the studies into other numbers of folds")
    (count,) = counts
    if absent := [str(n) for n in range(1, count + 1) if Fold(n, count) not in folders]:
        raise OpgError(
            f"{', '.join(folds)}: this cross-validation lacks fold {', '.join(absent)} of {count}. "
            "Give every fold of each experiment, with the same settings, or results of one fold"
        )
