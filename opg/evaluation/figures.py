"""The paper's Figures 3 and 4, and the confusion of numbers.

Margins are fixed, because matplotlib's automatic layout takes longer than the drawing.
"""

import io
from collections.abc import Mapping

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from opg import dentition
from opg.evaluation import findings, published
from opg.evaluation.matching import NO_OBJECT
from opg.evaluation.tables import Metrics

_BLUE, _ORANGE = "#0072b2", "#d55e00"


def roc_figure(metrics: Metrics, bands: Mapping[str, np.ndarray]) -> bytes:
    """A PNG of each finding's ROC curve, with its 95% band and the model's operating point."""
    figure = Figure(figsize=(10, 6.6))
    figure.subplots_adjust(0.075, 0.09, 0.99, 0.96, wspace=0.05, hspace=0.12)
    panels = figure.subplots(2, 3, sharex=True, sharey=True).ravel()
    theirs = published.TABLE_1.rows[published.FULL]
    for panel, finding, their_auc in zip(panels, dentition.FINDINGS, theirs, strict=False):
        title = f"{dentition.FINDING_TITLES[finding]} (published AUC {their_auc})"
        panel.set_title(title, size=10, y=1)
        if finding in bands:
            _draw_curve(panel, metrics, finding, bands[finding])
        else:
            panel.text(0.5, 0.5, "not labelled in this set", ha="center")
    figure.supxlabel("1 - specificity")
    figure.supylabel("Sensitivity", x=0.01)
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
    figure = Figure(figsize=(8, 3))
    figure.subplots_adjust(0.08, 0.1, 0.99, 0.97)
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


def confusion_figure(counts: np.ndarray) -> bytes:
    """A PNG of teeth by labelled and predicted number, from `per_study.number_confusion`."""
    sites = [*dentition.UPPER_ARCH, *dentition.LOWER_ARCH]
    order = [*(dentition.detection_class("tooth", fdi) for fdi in sites), NO_OBJECT]
    counts, end = counts[np.ix_(order, order)], len(order) - 0.5
    figure = Figure(figsize=(8.6, 8.6))
    panel = figure.add_axes((0.09, 0.08, 0.89, 0.88))
    errors = np.where(np.eye(len(order)), 0, counts)
    # The errors have a scale of their own, since the right numbers are far more.
    colours = colormaps["Oranges"](0.25 + 0.4 * errors / max(errors.max(), 1))
    colours[errors == 0] = 1
    colours[counts > errors] = 0.85, 0.91, 0.96, 1
    panel.pcolormesh(np.arange(len(order)), np.arange(len(order)), colours)
    for row, column in np.argwhere(counts):
        panel.text(column, row, str(counts[row, column]), size=7, ha="center", va="center")
    # Plain text, since 66 ticks would take longer than all the rest.
    for place, name in enumerate([*map(str, sites), "none"]):
        panel.text(place, end + 0.3, name, size=8, ha="center", va="top")
        panel.text(-0.8, place, name, size=8, ha="right", va="center")
    edges = np.arange(-0.5, end)
    widths = np.where(np.arange(len(edges)) % 8, 0.2, 0.9)  # heavier between the quadrants
    panel.hlines(edges, -0.5, end, "grey", linewidths=widths)
    panel.vlines(edges, -0.5, end, "grey", linewidths=widths)
    panel.set(xticks=[], yticks=[], xlim=(-0.5, end), ylim=(end, -0.5))
    panel.set_title("Teeth by labelled and predicted number, along each arch", size=11, y=1)
    figure.supxlabel("Predicted (none: the tooth was missed)", size=11)
    figure.supylabel("Labelled (none: a false tooth)", size=11)
    return _png(figure)


def _png(figure: Figure) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=90)
    return buffer.getvalue()
