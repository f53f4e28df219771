"""The people near a user: those who saved the same items, friends, and friends of friends.

Each walk has a budget. It takes rows in an order that does not depend on their numbers, and skips
whole any row that no longer fits.
"""

import math
from typing import Annotated

import numpy as np

from tagtide_core.blend.roster import Roster, blank, choose, enroll, open_roster, place_of
from tagtide_core.blend.taste import Taste
from tagtide_core.graph.damping import damped
from tagtide_core.graph.tables import FOLLOWER, Graph
from tagtide_core.native.best import Best, picks
from tagtide_core.native.bundle import Bundle, Records
from tagtide_core.native.compile import inline_step, lean_step, step
from tagtide_core.native.rows import get, row, size

SAVERS_BUDGET = 8000
FRIENDS = 128
LINKS_BUDGET = 8000

TIE = np.dtype(
    [
        ("shared", "f8"),
        ("overlap", "f8"),
        ("recent_overlap", "f8"),
        ("rare_overlap", "f8"),
        ("friend", "f8"),
        ("common_friends", "f8"),
    ]
)
"""What links another person to the user. The overlaps are cosines of their bookmarks."""


class People(Bundle):
    met: Roster
    """Left without weights, which callers give. One who may not be named weighs minus infinity."""
    ties: Annotated[Records, TIE]
    """By place in `met`."""
    friends: Best
    """Those whom the walk passes through."""


@step
def meet_people(graph: Graph, user: int, taste: Taste, hub_degree: int, people: People) -> None:
    _choose_friends(graph, user, people)
    most = people.friends.size + _rows_within_reach(graph, taste, people)
    open_roster(people.met, graph.users, most)
    people.ties = blank(people.ties, most + 1)
    _meet_savers(graph, taste, people)
    _meet_friends(graph, user, hub_degree, people)
    _scale_overlaps(graph, taste, people)
    if people.met.size:
        people.met.weights[place_of(people.met, user)] = -np.inf
        for other in row(graph.blocked, user):
            people.met.weights[place_of(people.met, other.key)] = -np.inf


@step
def _choose_friends(graph: Graph, user: int, people: People) -> None:
    """Those whom the user follows before mere followers; then those who have saved most."""
    open_roster(people.met, graph.users, size(graph.friends, user))
    for friend in row(graph.friends, user):
        weight = 100 * _friendship(friend.value) + damped(size(graph.saved, friend.key))
        enroll(people.met, friend.key, weight)
    choose(people.friends, people.met, graph.users, FRIENDS)


@inline_step
def _friendship(relation: int) -> float:
    return 0.5 if relation == FOLLOWER else 1.0


@lean_step
def _rows_within_reach(graph: Graph, taste: Taste, people: People) -> int:
    savers = links = 0
    for bookmark in picks(taste.history):
        savers += size(graph.savers, bookmark.number)
    for friend in picks(people.friends):
        links += size(graph.friends, friend.number)
    return min(savers, SAVERS_BUDGET) + min(links, LINKS_BUDGET)


@lean_step
def _meet_savers(graph: Graph, taste: Taste, people: People) -> None:
    met, ties, budget = people.met, people.ties, SAVERS_BUDGET
    for at, bookmark in enumerate(picks(taste.history)):
        savers = row(graph.savers, bookmark.number)
        if 1 < len(savers) <= budget:
            budget -= len(savers)
            weight, rare = 1 / math.sqrt(math.sqrt(len(savers))), 1 / (len(savers) - 1)
            recent = weight * taste.recency[at]
            for saver in savers:
                tie = ties[enroll(met, saver.key, 0.0)]
                tie.shared += 1
                tie.overlap += weight
                tie.recent_overlap += recent
                tie.rare_overlap += rare


@lean_step
def _meet_friends(graph: Graph, user: int, hub_degree: int, people: People) -> None:
    met, ties, budget = people.met, people.ties, LINKS_BUDGET
    for friend in picks(people.friends):
        strength = _friendship(get(graph.friends, user, friend.number))
        ties[enroll(met, friend.number, 0.0)].friend = strength
        links = row(graph.friends, friend.number)
        if len(links) <= min(budget, hub_degree):
            budget -= len(links)
            weight = strength / math.sqrt(len(links) * people.friends.size)
            for other in links:
                ties[enroll(met, other.key, 0.0)].common_friends += weight


@lean_step
def _scale_overlaps(graph: Graph, taste: Taste, people: People) -> None:
    squares = 0.0
    for at in range(taste.history.size):
        squares += taste.recency[at] ** 2
    own, recent = 1 / math.sqrt(max(taste.history.size, 1)), 1 / math.sqrt(max(squares, 1.0))
    met, ties = people.met, people.ties
    for place in range(1, met.size + 1):
        tie, saved = ties[place], size(graph.saved, met.numbers[place])
        theirs = thinning(saved)
        tie.overlap *= own * theirs
        tie.recent_overlap *= recent * theirs
        tie.rare_overlap /= max(saved, 1)
        if saved == 0:  # also every hidden user
            met.weights[place] = -np.inf


@inline_step
def thinning(bookmarks: int) -> float:
    """How much one bookmark says of a person who has so many."""
    return 1 / math.sqrt(bookmarks + 5)


@lean_step
def tag_similarity(graph: Graph, taste: Taste, other: int) -> float:
    """The cosine of the user's tag weights and another's damped tag counts."""
    tags, interests, dot = taste.tags, taste.interests, 0.0
    for tag in row(graph.user_tags, other):
        dot += interests[place_of(tags, tag.key)].own * damped(tag.value)
    return dot / graph.norms[other] if dot else 0.0
