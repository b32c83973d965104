"""The paper's Figures 3 and 4, drawn from our metrics."""

import io
from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from opg import dentition
from opg.evaluation import findings, published
from opg.evaluation.tables import Metrics

_BLUE, _ORANGE = "#0072b2", "#d55e00"


def roc_figure(metrics: Metrics, bands: Mapping[str, np.ndarray]) -> bytes:
    """A PNG of each finding's ROC curve, with its 95% band and the model's operating point."""
    figure = Figure(figsize=(10, 6.6), layout="constrained")
    panels = figure.subplots(2, 3, sharex=True, sharey=True).ravel()
    theirs = published.TABLE_1.rows[published.FULL]
    for panel, finding, their_auc in zip(panels, dentition.FINDINGS, theirs, strict=False):
        panel.set_title(f"{dentition.FINDING_TITLES[finding]} (published AUC {their_auc})", size=10)
        if finding in bands:
            _draw_curve(panel, metrics, finding, bands[finding])
        else:
            panel.text(0.5, 0.5, "not labelled in this set", ha="center")
    figure.supxlabel("1 - specificity")
    figure.supylabel("Sensitivity")
    return _png(figure)


def _draw_curve(panel: Axes, metrics: Metrics, finding: str, band: np.ndarray) -> None:
    rates = findings.FALSE_POSITIVE_RATES
    auc = f"AUC {metrics[f'auc_{finding}']:.1f}"
    if interval := metrics["interval_95"].get(f"auc_{finding}"):
        auc += " ({:.1f} to {:.1f})".format(*interval)
    panel.fill_between(rates, band[1], band[2], color=_BLUE, alpha=0.2, linewidth=0)
    panel.plot([0, *rates], [0, *band[0]], color=_BLUE, label=auc)
    point = 1 - metrics[f"specificity_{finding}"] / 100, metrics[f"sensitivity_{finding}"] / 100
    panel.plot(*point, "o", color=_ORANGE, label=f"threshold {metrics['thresholds'][finding]:.2f}%")
    panel.legend(loc="lower right", fontsize=9)


def iou_figure(metrics: Metrics) -> bytes:
    """A PNG of the IoU of each functional class, with its standard error."""
    figure = Figure(figsize=(8, 3), layout="constrained")
    panel = figure.subplots()
    names = [f"iou_{function.name.lower()}" for function in dentition.Function]
    bars = panel.bar(
        list(dentition.FUNCTION_TITLES.values()),
        [metrics[name] or 0 for name in names],
        yerr=[metrics["standard_error"].get(name, 0) for name in names],
        color=_BLUE,
    )
    panel.bar_label(
        bars, ["-" if metrics[name] is None else f"{metrics[name]:.1f}" for name in names]
    )
    panel.set(ylabel="IoU (%)", ylim=(0, 110))
    panel.tick_params(axis="x", labelsize=8)
    return _png(figure)


def _png(figure: Figure) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=90)
    return buffer.getvalue()
