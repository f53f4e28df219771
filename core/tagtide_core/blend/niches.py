"""Two signals for the long tail, where an item has so few savers that counts say little."""

import numpy as np

from tagtide_core.blend.circle import Circle
from tagtide_core.blend.people import People
from tagtide_core.blend.roster import Roster, blank, enroll, open_roster, place_of
from tagtide_core.graph.tables import Graph
from tagtide_core.native.best import picks
from tagtide_core.native.bundle import Bundle, Floats, Records
from tagtide_core.native.compile import inline_step, step
from tagtide_core.native.rows import get, row, size

TOPIC_MEMBERS = 5
TOPIC_BOOKMARKS = 100
TOPIC_BUDGET = 1500
"""In tags of items."""
FEW_SAVERS = 12


class Niches(Bundle):
    tags: Roster
    """Weighed by how many of one member's items carry them."""
    shared: Floats
    """By place in `tags`: how many of those items the user has too."""
    outsiders: Roster


@step
def measure_topics(
    graph: Graph,
    user: int,
    people: People,
    circle: Circle,
    items: Roster,
    niches: Niches,
    evidence: Records,
) -> None:
    """Of a close member's items with this item's tags, the share that the user has saved too."""
    budget = TOPIC_BUDGET
    for member in picks(circle.members)[:TOPIC_MEMBERS]:
        bookmarks = row(graph.saved, member.number)
        if people.ties[member.note].shared == 0 or len(bookmarks) > TOPIC_BOOKMARKS:
            continue
        cost = 0
        for bookmark in bookmarks:
            cost += size(graph.item_tags, bookmark.key)
        if cost > budget:
            continue
        budget -= cost
        usual = _count_topics(graph, user, bookmarks, cost, niches)
        for bookmark in bookmarks:
            if place_of(items, bookmark.key):
                carried, shares = row(graph.item_tags, bookmark.key), usual
                for tag in carried:
                    at = place_of(niches.tags, tag.key)
                    shares += (niches.shared[at] + usual) / niches.tags.weights[at]
                evidence[place_of(items, bookmark.key)].shared_topics += shares / (1 + len(carried))


@step
def _count_topics(graph: Graph, user: int, bookmarks: Records, most: int, niches: Niches) -> float:
    """Returns the share of all these bookmarks that the user has too."""
    open_roster(niches.tags, graph.tags, most)
    niches.shared = blank(niches.shared, most + 1)
    tags, shared, total = niches.tags, niches.shared, 0
    for bookmark in bookmarks:
        is_shared = get(graph.saved, user, bookmark.key) != 0
        total += is_shared
        for tag in row(graph.item_tags, bookmark.key):
            shared[enroll(tags, tag.key, 1.0)] += is_shared
    return total / (len(bookmarks) + 1)


@step
def measure_companions(
    graph: Graph, people: People, items: Roster, niches: Niches, evidence: Records
) -> None:
    """One more step: an item gains from the other promising items that its savers have."""
    outsiders = niches.outsiders
    open_roster(outsiders, graph.users, items.size * FEW_SAVERS)
    for place in range(1, items.size + 1):
        promise = _promise(evidence, place)
        for saver in _few_savers(graph, items.numbers[place]):
            if people.ties[place_of(people.met, saver.key)].shared == 0:
                enroll(outsiders, saver.key, promise)
    for place in range(1, items.size + 1):
        promise = _promise(evidence, place)
        for saver in _few_savers(graph, items.numbers[place]):
            others = outsiders.weights[place_of(outsiders, saver.key)] - promise
            evidence[place].companions += max(others, 0.0)


@inline_step
def _promise(evidence: Records, place: int) -> float:
    # A whole number, so that taking an item's own part out of a sum leaves exactly nothing.
    return float(np.rint(1e6 * evidence[place].overlap ** (1 / 3)))


@inline_step
def _few_savers(graph: Graph, item: int) -> Records:
    return row(graph.savers, item if size(graph.savers, item) <= FEW_SAVERS else -1)
