"""The charts of the performance page."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib import style
from matplotlib.figure import Figure as Canvas
from matplotlib.ticker import FormatStrFormatter

from benchmarks.results import Figure
from benchmarks.table import number
from tagtide.report.figures import ORANGE, STYLE, TEAL


@style.context(STYLE)
def speedups(figures: Sequence[Figure], path: Path) -> None:
    canvas = Canvas((10, 0.9 + 0.36 * len(figures)), layout="constrained")
    axes = canvas.subplots()
    labels = [f"{figure.measure}\nagainst {figure.against}".replace("`", "") for figure in figures]
    ratios = [figure.ratio or 0 for figure in figures]
    targets = [figure.at_least or 0 for figure in figures]
    axes.barh(labels, ratios, color=[TEAL if figure.met else ORANGE for figure in figures])
    axes.plot(targets, labels, "k|", markersize=18, label="target")
    for place, (ratio, target) in enumerate(zip(ratios, targets, strict=True)):
        axes.text(max(ratio, target) * 1.08, place, f"{number(ratio)}x", va="center")
    axes.set(xscale="log", xlabel="times as fast", ylim=(len(figures) - 0.5, -0.5))
    axes.set_xlim(left=min(1, *ratios) * 0.8)
    axes.xaxis.set_major_formatter(FormatStrFormatter("%g"))
    axes.tick_params(axis="y", labelsize=7.5)
    axes.legend(frameon=False)
    canvas.savefig(path, metadata={"Date": None})


@style.context(STYLE)
def latencies(quantiles: Mapping[str, Sequence[float]], path: Path) -> None:
    canvas = Canvas((10, 3.6), layout="constrained")
    axes = canvas.subplots()
    for label, seconds in quantiles.items():
        axes.plot(np.multiply(seconds, 1000), np.linspace(0, 100, len(seconds)), label=label)
    axes.set(xscale="log", xlabel="milliseconds from the send", ylabel="percent of events")
    axes.xaxis.set_major_formatter(FormatStrFormatter("%g"))
    axes.grid(alpha=0.3)
    canvas.legend(frameon=False, loc="outside right center")
    canvas.savefig(path, metadata={"Date": None})
