"""Who to follow: friends of friends and people with the same taste, then the most followed."""

import numpy as np

from tagtide_core.blend.people import meet_people, tag_similarity
from tagtide_core.blend.roster import choose
from tagtide_core.blend.taste import read_taste
from tagtide_core.discovery.workspace import Workspace
from tagtide_core.graph.tables import FOLLOWER, FOLLOWING, Graph
from tagtide_core.native.best import offer, picks, reset
from tagtide_core.native.bundle import Ints, Records
from tagtide_core.native.compile import kernel, step
from tagtide_core.native.rows import get, row, size
from tagtide_core.ranking.draft import REASONS

_POOL = 100


@kernel
def nearby_users(graph: Graph, user: int, limit: int, hub_degree: int, space: Workspace) -> Records:
    """score = common friends + overlap + 0.2 follows the user + 0.5 tags. Note: shared items."""
    taste, people, pool, best = space.taste, space.people, space.pool, space.best
    read_taste(graph, user, taste)
    meet_people(graph, user, taste, hub_degree, people)
    met, ties = people.met, people.ties
    for place in range(1, met.size + 1):
        tie, relation = ties[place], get(graph.friends, user, met.numbers[place])
        met.weights[place] += tie.common_friends + tie.overlap + 0.2 * (relation == FOLLOWER)
        if relation not in (0, FOLLOWER):
            met.weights[place] = 0.0
    choose(pool, met, graph.users, max(_POOL, limit))
    reset(best, limit)
    for person in picks(pool):
        score = person.value + 0.5 * tag_similarity(graph, taste, person.number)
        offer(best, graph.users, person.number, score, 0, int(ties[person.note].shared))
    return picks(best).copy()


@kernel
def most_followed(graph: Graph, user: int, limit: int, space: Workspace) -> Records:
    """score = followers. Left out are those whom `nearby_users` would leave out."""
    best = space.best
    reset(best, limit)
    for other in range(graph.users.count):
        if size(graph.friends, other) >= best.floor and _may_suggest(graph, user, other):
            followers = 0
            for friend in row(graph.friends, other):
                # An account without a public bookmark, such as a suspended one, has no vote.
                followers += friend.value != FOLLOWING and size(graph.saved, friend.key) > 0
            offer(best, graph.users, other, float(followers), 0, 0)
    return picks(best).copy()


@step
def _may_suggest(graph: Graph, user: int, other: int) -> bool:
    return (
        other != user
        and size(graph.saved, other) > 0
        and get(graph.friends, user, other) in (0, FOLLOWER)
        and not get(graph.blocked, user, other)
    )


@kernel
def common_friends(graph: Graph, user: int, other: int, space: Workspace) -> Ints:
    """The first few, by what they are to the user. Only those with a public bookmark are named."""
    best = space.best
    reset(best, REASONS)
    for friend in row(graph.friends, user):
        if size(graph.saved, friend.key) and get(graph.friends, other, friend.key):
            offer(best, graph.users, friend.key, 0.0, friend.value, 0)
    return np.array([pick.number for pick in picks(best)], np.int32)
