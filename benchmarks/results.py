"""What a row of the benchmark reports, and how it is kept between runs."""

from pathlib import Path

import msgspec


class Unavailable(Exception):
    """A row cannot run here. The message says what it needs."""


class Figure(msgspec.Struct, omit_defaults=True):
    """A target applies to `ratio` where there is one, and otherwise to `value`."""

    measure: str
    value: float
    unit: str
    against: str = ""
    other: float | None = None
    ratio: float | None = None
    at_least: float | None = None
    at_most: float | None = None

    @property
    def met(self) -> bool | None:
        judged = self.value if self.ratio is None else self.ratio
        if self.at_least is not None:
            return judged >= self.at_least
        return None if self.at_most is None else judged <= self.at_most


def faster(
    measure: str, seconds: float, against: str, theirs: float, at_least: float | None = None
) -> Figure:
    """How many times faster than `against` Tagtide is."""
    return Figure(measure, seconds, "s", against, theirs, theirs / seconds, at_least=at_least)


def relative(
    measure: str,
    value: float,
    against: str,
    other: float,
    *,
    unit: str = "s",
    at_least: float | None = None,
    at_most: float | None = None,
) -> Figure:
    """Tagtide's value as a multiple of another."""
    return Figure(measure, value, unit, against, other, value / other, at_least, at_most)


class Outcome(msgspec.Struct, omit_defaults=True):
    figures: list[Figure] = []
    costs: dict[str, float] = {}
    """Unit costs, from which the sizing is worked out."""
    latencies: dict[str, list[float]] = {}
    """Evenly spaced quantiles in seconds, for the plot."""
    shapes: dict[str, dict[str, float]] = {}


class Record(msgspec.Struct):
    outcome: Outcome
    machine: str
    seed: int
    seconds: float
    version: int = 1


def save(folder: Path, row: str, record: Record) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{row}.json").write_bytes(msgspec.json.format(msgspec.json.encode(record)) + b"\n")


def load(folder: Path, rows: list[str]) -> dict[str, Record]:
    """The newest record of each row that has been run."""
    paths = {row: folder / f"{row}.json" for row in rows}
    return {
        row: msgspec.json.decode(path.read_bytes(), type=Record)
        for row, path in paths.items()
        if path.exists()
    }
