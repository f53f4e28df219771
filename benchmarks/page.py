"""Put the recorded figures between the markers of the performance page."""

import re
from collections.abc import Mapping
from pathlib import Path

from benchmarks import plots
from benchmarks.results import Record
from benchmarks.sizing import sizing
from benchmarks.table import figure_table, markdown


def write_page(records: Mapping[str, Record], source: Path, folder: Path) -> Path:
    outcomes = [record.outcome for record in records.values()]
    parts = {
        "results": _results(records, folder),
        "workloads": _workloads({k: v for outcome in outcomes for k, v in outcome.shapes.items()}),
        "sizing": sizing({k: v for outcome in outcomes for k, v in outcome.costs.items()}),
    }
    text = re.sub(
        r"(<!-- begin (\w+) -->).*?(<!-- end \2 -->)",
        lambda marked: f"{marked[1]}\n{parts[marked[2]]}\n{marked[3]}",
        source.read_text("utf-8"),
        flags=re.DOTALL,
    )
    (folder / source.name).write_text(text, "utf-8")
    return folder / source.name


def _results(records: Mapping[str, Record], folder: Path) -> str:
    figures = [figure for record in records.values() for figure in record.outcome.figures]
    machines = sorted({f"{record.machine}, seed {record.seed}" for record in records.values()})
    blocks = [f"Measured on {'; and on '.join(machines)}.", figure_table(figures)]
    (folder / "images").mkdir(parents=True, exist_ok=True)
    if races := [figure for figure in figures if figure.ratio and figure.at_least]:
        plots.speedups(races, folder / "images/speedups.svg")
        blocks.append("![Each ratio beside its target](images/speedups.svg)")
    if curves := {k: v for record in records.values() for k, v in record.outcome.latencies.items()}:
        plots.latencies(curves, folder / "images/latency.svg")
        blocks.append("![The share of events by their latency](images/latency.svg)")
    return "\n\n".join(blocks)


def _workloads(shapes: Mapping[str, Mapping[str, float]]) -> str:
    header = ["Workload", *(key.capitalize() for key in next(iter(shapes.values()), ()))]
    return markdown(
        header, ([name, *(f"{n:,.0f}" for n in shape.values())] for name, shape in shapes.items())
    )
