"""The splits that rankers are compared on."""

import random
from collections.abc import Iterator
from dataclasses import dataclass

from tagtide_core.evaluation.splits import Split, moment_for, split_at, split_given
from tagtide_core.tuning.episodes import NEWCOMER_BOOKMARKS, as_newcomers, has_times, hold_out
from tagtide_schemas import Event

SEEDS = (1, 2)
FOLDS = 4


@dataclass(frozen=True)
class Scenario:
    name: str
    parts: list[Split]
    """Tuning sees the first one's training part. Figures are over the users of them all."""


def inner_split(scenario: Scenario) -> Split:
    """The same kind of split, made inside the training part, for tuning the peers."""
    part = scenario.parts[0]
    if scenario.name == "one cut in time":
        return split_at(part.train, moment_for(part.train))
    inner = hold_out(part.train, seed=0)
    return _newcomers(inner)[0] if scenario.name == "newcomers" else inner


def scenarios(train: list[Event], test: list[Event]) -> Iterator[Scenario]:
    given, events = split_given(train, test), train + test
    yield Scenario("given split", [given])
    for seed in SEEDS:
        yield Scenario(f"seed {seed}", [hold_out(events, seed)])
    if has_times(events):
        yield Scenario("one cut in time", [split_at(events, moment_for(events))])
    yield Scenario("newcomers", _newcomers(given))


def _newcomers(split: Split) -> list[Split]:
    """Every user is a newcomer once, among users who are mostly not."""
    users = random.Random(0).sample(list(split.test), len(split.test))
    return [
        as_newcomers(split, dict.fromkeys(users[fold::FOLDS], NEWCOMER_BOOKMARKS), seed=0)
        for fold in range(FOLDS)
    ]
