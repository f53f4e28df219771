"""One bookmark and then its author's list, against implicit's ALS."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from itertools import islice

import msgspec
from threadpoolctl import threadpool_limits

from benchmarks.bench import Bench, load
from benchmarks.peers.als import FACTORS, IncrementalAls
from benchmarks.results import Figure, Outcome, faster
from benchmarks.workloads.traffic import Save, new_saves
from tagtide import Recommender
from tagtide_core.settings import ModelSettings

TARGETS = {"lastfm": 2, "delicious": None, "paper": 20}
PLACES = ["in memory", "on disk"]


def run(bench: Bench) -> Outcome:
    return Outcome([figure for name in TARGETS for figure in _compare(bench, name)])


def sample_saves(bench: Bench, name: str) -> list[Save]:
    return list(islice(new_saves(bench.platform(name), bench.seed), bench.size(2000, 100)))


@contextmanager
def recommenders(
    bench: Bench, name: str, saves: list[Save]
) -> Iterator[list[Callable[[Save], object]]]:
    """For each of `PLACES`, a function that applies a bookmark, as a dict, and recommends."""
    as_dict = {(save.user, save.item): msgspec.to_builtins(save.event) for save in saves}

    def contestant(recommender: Recommender) -> Callable[[Save], object]:
        def apply_and_recommend(save: Save) -> object:
            recommender.apply([as_dict[save.user, save.item]])
            return recommender.recommend(save.event.user)

        return apply_and_recommend

    with (
        bench.copy_of(name) as copy,
        closing(Recommender()) as in_memory,
        closing(Recommender(copy)) as on_disk,
    ):
        load(in_memory.engine, bench.platform(name))
        for recommender in (in_memory, on_disk):
            recommender.recommend(saves[0].event.user)  # allocates its working arrays
        yield [contestant(in_memory), contestant(on_disk)]


def _compare(bench: Bench, name: str) -> list[Figure]:
    platform, saves = bench.platform(name), sample_saves(bench, name)
    als = IncrementalAls(platform, saves, ModelSettings().top)

    def try_threads(threads: tuple[int, int]) -> float:
        blas, als.model.num_threads = threads
        with threadpool_limits(blas, "blas"):
            return bench.seconds_each(als.update_and_recommend, saves[:50])

    blas, als.model.num_threads = min([(1, 1), (1, 2), (2, 1)], key=try_threads)
    with recommenders(bench, name, saves) as contestants, threadpool_limits(blas, "blas"):
        *ours, theirs = bench.race(saves, *contestants, als.update_and_recommend)
    return [
        faster(
            f"Apply and recommend, {platform.name}, {place}",
            seconds,
            f"implicit ALS, {FACTORS} factors",
            theirs,
            TARGETS[name],
        )
        for place, seconds in zip(PLACES, ours, strict=True)
    ]
