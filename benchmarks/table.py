"""Figures as Markdown tables."""

from collections.abc import Iterable, Sequence

from benchmarks.results import Figure

SCALES = {
    "s": [(3600, "h"), (1, "s"), (1e-3, "ms"), (1e-6, "µs")],
    "B": [(1e12, "TB"), (1e9, "GB"), (1e6, "MB"), (1e3, "kB"), (1, "B")],
}


def number(value: float) -> str:
    """To three significant digits."""
    return f"{float(f'{value:.3g}'):,.10g}"


def quantity(value: float, unit: str) -> str:
    scales = SCALES.get(unit, [(1, unit)])
    size, name = next((scale for scale in scales if abs(value) >= scale[0]), scales[-1])
    return f"{number(value / size)} {name}".strip()


def markdown(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))


def figure_table(figures: Iterable[Figure]) -> str:
    return markdown(["Measure", "Tagtide", "Against", "Ratio", "Target", "Met"], map(_row, figures))


def _row(figure: Figure) -> list[str]:
    return [
        figure.measure,
        quantity(figure.value, figure.unit),
        "" if figure.other is None else f"{figure.against}: {quantity(figure.other, figure.unit)}",
        "" if figure.ratio is None else f"{number(figure.ratio)}x",
        _target(figure),
        {True: "yes", False: "**no**", None: ""}[figure.met],
    ]


def _target(figure: Figure) -> str:
    for sign, limit in (("≥", figure.at_least), ("≤", figure.at_most)):
        if limit is not None:
            shown = quantity(limit, figure.unit) if figure.ratio is None else f"{limit:g}x"
            return f"{sign} {shown}"
    return ""
