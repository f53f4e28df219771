"""The CPU time of a whole list, as JSON with its reasons, under each ranker."""

import random
import time
from collections.abc import Iterable

from benchmarks.bench import batches
from tagtide_core.graph.lookup import number_of
from tagtide_core.ranking.lister import Lister
from tagtide_core.settings import ModelSettings
from tagtide_core.tuning.trial import loaded
from tagtide_schemas import Event


def microseconds(events: Iterable[Event], models: list[ModelSettings]) -> list[float]:
    """Means over all users. The rankers take turns, so that a slow spell hits them all alike."""
    with loaded(events) as engine:
        users = [(user, number_of(engine.graph.users, user)) for user in engine.users()]
        listers = [Lister(engine.graph, model) for model in models]
    random.Random(0).shuffle(users)
    for _ in range(2):  # the first pass compiles, and builds the leaderboards
        totals = [0.0] * len(listers)
        for turn in batches(users, 250):
            for place, lister in enumerate(listers):
                start = time.process_time()
                for user, number in turn:
                    lister.make(number)
                    lister.encode(user)
                totals[place] += time.process_time() - start
    return [1e6 * total / len(users) for total in totals]
