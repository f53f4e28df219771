"""A cheap first pass: items worth measuring, from the circle's bookmarks and the user's tags."""

import numpy as np

from tagtide_core.blend.circle import Circle
from tagtide_core.blend.roster import Roster, enroll, narrow, open_roster, place_of
from tagtide_core.blend.taste import Taste
from tagtide_core.graph.damping import damped
from tagtide_core.graph.leaders import leaders
from tagtide_core.graph.tables import Graph, is_hidden
from tagtide_core.native.arrays import part
from tagtide_core.native.best import Best, offer, picks, reset
from tagtide_core.native.bundle import Bundle
from tagtide_core.native.compile import inline_step, lean_step, step
from tagtide_core.native.rows import row, size

SHORTLIST = 128
TAGS = 10
LEADERS = 40
MONTH = 700
"""In hours, roughly."""


class Shortlist(Bundle):
    items: Roster
    """First every candidate, then only those that were chosen."""
    best: Best


@step
def draw_shortlist(
    graph: Graph, user: int, taste: Taste, circle: Circle, length: int, shortlist: Shortlist
) -> None:
    items = shortlist.items
    own = size(graph.saved, user) + size(graph.excluded, user)
    open_roster(items, graph.items, own + circle.bookmarks + TAGS * LEADERS)
    for bookmark in row(graph.saved, user):
        enroll(items, bookmark.key, -np.inf)
    for exclusion in row(graph.excluded, user):
        enroll(items, exclusion.key, -np.inf)
    _add_circle(graph, taste, circle, items)
    _add_leaders(graph, user, taste, shortlist)
    narrow(items, graph.items, length, shortlist.best)


@lean_step
def _add_circle(graph: Graph, taste: Taste, circle: Circle, items: Roster) -> None:
    """Σ closeness · (1 + timeliness) over an item's savers, scaled so that the best has 1."""
    last_hour = taste.last_hour
    for member in picks(circle.members):
        closeness = member.value
        for bookmark in row(graph.saved, member.number):
            enroll(
                items, bookmark.key, closeness * (1 + nearness(last_hour, bookmark.value, MONTH))
            )
    weights, numbers, heaviest = part(items.weights, 0, items.size + 1), items.numbers, 1e-30
    for place in range(1, len(weights)):
        if is_hidden(graph, numbers[place]):
            weights[place] = -np.inf
        heaviest = max(heaviest, weights[place])
    for place in range(len(weights)):
        weights[place] *= 1 / heaviest


@step
def _add_leaders(graph: Graph, user: int, taste: Taste, shortlist: Shortlist) -> None:
    """The leaders of the user's strongest tags. An item that tops them all gains 1."""
    reset(shortlist.best, TAGS)
    for tag in row(graph.user_tags, user):
        interest = taste.interests[place_of(taste.tags, tag.key)]
        if interest.own + interest.recent >= shortlist.best.floor:
            offer(shortlist.best, graph.tags, tag.key, interest.own + interest.recent, 0, 0)
    total = 0.0
    for pick in picks(shortlist.best):
        total += pick.value
    for pick in picks(shortlist.best):
        board = leaders(graph, pick.number)
        for leader in part(board, 0, min(len(board), LEADERS)):
            share = damped(leader.value) / damped(board[0].value)
            enroll(shortlist.items, leader.key, share * pick.value / total)


@inline_step
def nearness(last_hour: int, hour: int, scale: int) -> float:
    """1 for a bookmark made since the user's newest, and a half for one `scale` hours before."""
    return scale / (scale + max(last_hour - hour, 0))
