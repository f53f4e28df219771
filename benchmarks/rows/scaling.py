"""Time and memory at ten times the users."""

from collections import deque
from concurrent.futures import ProcessPoolExecutor
from itertools import islice
from multiprocessing import get_context
from pathlib import Path
from random import Random

import psutil

from benchmarks.bench import Bench, batches
from benchmarks.results import Figure, Outcome, relative
from benchmarks.workloads.traffic import mixed
from tagtide_core.engine import Engine
from tagtide_core.refresh import Refresher
from tagtide_core.settings import ModelSettings
from tagtide_schemas import Clock, Event

BATCH = 10
TIMES = {
    "list": "A whole list",
    "apply": "Applying an event",
    "settle": "An event and every list that it affects",
}


def run(bench: Bench) -> Outcome:
    small, large = bench.platform("paper"), bench.platform("paper-large")
    before, after = _in_a_new_process(bench, "paper"), _in_a_new_process(bench, "paper-large")
    against = f"{len(small.users):,} users"
    figures = [
        relative(f"{label}, {large.name}", after[key], against, before[key], at_most=1.5)
        for key, label in TIMES.items()
    ]
    each = after["resident"] / large.tagging.nnz
    figures.append(
        Figure(f"Resident memory a tag assignment, {large.name}", each, "B", at_most=100)
    )
    costs = {
        "users": len(large.users),
        "resident a user": after["resident"] / len(large.users),
        "disk a user": after["disk"] / len(large.users),
        "apply": after["apply"],
        "refresh": after["settle"] - after["apply"],
    }
    return Outcome(figures, costs, shapes={large.name: large.shape()})


def _in_a_new_process(bench: Bench, name: str) -> dict[str, float]:
    """Only there does resident memory show what the state takes."""
    traffic = islice(mixed(bench.platform(name), bench.seed), bench.size(1500, 50))
    events = list(map(Clock().stamp, traffic))
    lean = Bench(bench.scratch, bench.datasets, bench.quick, bench.tuning)
    with bench.copy_of(name) as copy, ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(_measure, lean, copy, events).result()


def _measure(bench: Bench, folder: Path, events: list[Event]) -> dict[str, float]:
    with Engine(None, ModelSettings()) as empty:
        empty.warm_up()
    idle = psutil.Process().memory_info().rss
    with Engine(folder, ModelSettings()) as engine:
        users = list(engine.users())
        sample = Random(bench.seed).sample(users, min(len(users), 2000))
        a_list = bench.seconds_each(engine.encode, sample)

        refresher = Refresher(engine)
        refresher.assign(lambda _: True)
        deque(refresher.drain(), maxlen=0)
        applying, start = 0.0, bench.clock()
        for batch in batches(events, BATCH):
            applying += bench.seconds_each(engine.apply, [batch])
            _catch_up(refresher)
        return {
            "list": a_list,
            "apply": applying / len(events),
            "settle": (bench.clock() - start) / len(events),
            "resident": psutil.Process().memory_info().rss - idle,
            "disk": engine.stats().disk_bytes,
        }


def _catch_up(refresher: Refresher) -> None:
    """All but the sweep, which has a fixed rate."""
    while refresher.ready:
        refresher.refresh()
