"""Similar items: those that the same people saved, or that carry the same tags."""

import math

from tagtide_core.blend.roster import Roster, choose, enroll, open_roster, place_of
from tagtide_core.blend.taste import choose_newest, rarity, rarity_ceiling
from tagtide_core.discovery.workspace import Workspace
from tagtide_core.graph.damping import damped
from tagtide_core.graph.leaders import TAG_LEADERS, leaders
from tagtide_core.graph.tables import Graph, is_hidden
from tagtide_core.native.best import offer, picks, reset
from tagtide_core.native.bundle import Records
from tagtide_core.native.compile import kernel, step
from tagtide_core.native.rows import get, row, size

_SAVERS = 200
_BOOKMARKS_BUDGET = 40_000
_TAGS = 10
_POOL = 100


@kernel
def similar_items(graph: Graph, item: int, limit: int, space: Workspace) -> Records:
    """score = cosine of savers + cosine of tags. A pick's note is the savers in common."""
    best, pool = space.best, space.pool
    reset(best, limit)
    reset(pool, 0)
    if size(graph.savers, item) and not is_hidden(graph, item):
        _weigh_tags(graph, item, space.tags)
        _gather(graph, item, space)
        choose(pool, space.items, graph.items, max(_POOL, limit))
    for other in picks(pool):
        shared = _shared_savers(graph, item, other.number)
        # One saver in common is often chance, and the 2 keeps it from counting as a perfect match.
        savers = shared / (
            2 + math.sqrt(size(graph.savers, item) * size(graph.savers, other.number))
        )
        score = savers + _tag_cosine(graph, space.tags, other.number)
        offer(best, graph.items, other.number, score, 0, shared)
    return picks(best).copy()


@step
def _weigh_tags(graph: Graph, item: int, tags: Roster) -> None:
    """Damped count times rarity, scaled to length 1."""
    open_roster(tags, graph.tags, size(graph.item_tags, item))
    ceiling, squares = rarity_ceiling(graph), 0.0
    for tag in row(graph.item_tags, item):
        weight = damped(tag.value) * rarity(graph, tag.key, ceiling)
        enroll(tags, tag.key, weight)
        squares += weight**2
    for place in range(1, tags.size + 1):
        tags.weights[place] /= math.sqrt(squares)


@step
def _gather(graph: Graph, item: int, space: Workspace) -> None:
    """Weigh, roughly, what the item's newest savers saved and what leads its strongest tags."""
    items, chosen, budget = space.items, space.pool, _BOOKMARKS_BUDGET
    open_roster(items, graph.items, budget + _TAGS * TAG_LEADERS)
    choose_newest(chosen, space.users, graph.users, row(graph.savers, item), _SAVERS)
    for saver in picks(chosen):
        if size(graph.saved, saver.number) <= budget:
            budget -= size(graph.saved, saver.number)
            for other in row(graph.saved, saver.number):
                weight = 1 / (2 + math.sqrt(chosen.size * size(graph.savers, other.key)))
                enroll(items, other.key, weight)
    choose(chosen, space.tags, graph.tags, _TAGS)
    for tag in picks(chosen):
        for leader in leaders(graph, tag.number):
            enroll(items, leader.key, tag.value**2)
    for place in range(1, items.size + 1):
        if items.numbers[place] == item or is_hidden(graph, items.numbers[place]):
            items.weights[place] = 0.0


@step
def _shared_savers(graph: Graph, item: int, other: int) -> int:
    if size(graph.savers, other) < size(graph.savers, item):
        item, other = other, item
    shared = 0
    for saver in row(graph.savers, item):
        shared += get(graph.savers, other, saver.key) != 0
    return shared


@step
def _tag_cosine(graph: Graph, tags: Roster, other: int) -> float:
    ceiling, dot, squares = rarity_ceiling(graph), 0.0, 0.0
    for tag in row(graph.item_tags, other):
        weight = damped(tag.value) * rarity(graph, tag.key, ceiling)
        dot += weight * tags.weights[place_of(tags, tag.key)]
        squares += weight**2
    return dot / math.sqrt(squares) if dot else 0.0
