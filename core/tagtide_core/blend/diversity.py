"""Trade some score for variety, by maximal marginal relevance over the items' tags."""

import numpy as np

from tagtide_core.blend.roster import Roster, blank, enroll, open_roster, place_of
from tagtide_core.blend.taste import tag_norm
from tagtide_core.graph.damping import damped
from tagtide_core.graph.tables import Graph
from tagtide_core.native.best import Best, picks
from tagtide_core.native.bundle import Bundle, Floats
from tagtide_core.native.compile import lean_step, step
from tagtide_core.native.rows import row

DEPTH = 3
"""The list is picked from this many times its length."""


class Variety(Bundle):
    tags: Roster
    likeness: Floats
    """For each item left: the highest cosine of its tags with those of an item already taken."""


@step
def diversify(graph: Graph, best: Best, top: int, diversity: float, variety: Variety) -> None:
    """Take in turn the item with the highest (1 - diversity) · relevance - diversity · likeness.

    Relevance is the score, scaled to run from 0 to 1. What an item won with becomes its score.
    """
    left = picks(best)
    variety.likeness = blank(variety.likeness, len(left))
    likeness = variety.likeness
    best.size = min(top, len(left))
    if best.size == 0:
        return
    lowest = left[len(left) - 1].rounded
    spread = max(left[0].rounded - lowest, 1.0)
    for turn in range(best.size):
        winner, highest = turn, -np.inf
        for at in range(turn, len(left)):
            relevance = (left[at].rounded - lowest) / spread
            worth = np.rint(1e9 * ((1 - diversity) * relevance - diversity * likeness[at]))
            if worth > highest:
                winner, highest = at, worth
        for at in range(winner, turn, -1):  # the others keep their order, which breaks ties
            _swap(best, likeness, at - 1, at)
        left[turn].value = highest / 1e9
        _note_likeness(graph, best, turn, len(left), variety)


@lean_step
def _swap(best: Best, likeness: Floats, first: int, second: int) -> None:
    one, other = best.picks[first], best.picks[second]
    one.number, other.number = other.number, one.number
    one.rounded, other.rounded = other.rounded, one.rounded
    one.note, other.note = other.note, one.note
    likeness[first], likeness[second] = likeness[second], likeness[first]


@step
def _note_likeness(graph: Graph, best: Best, taken: int, end: int, variety: Variety) -> None:
    tags, carried = variety.tags, row(graph.item_tags, best.picks[taken].number)
    open_roster(tags, graph.tags, len(carried))
    norm = tag_norm(carried)
    for tag in carried:
        enroll(tags, tag.key, damped(tag.value) / norm)
    for at in range(taken + 1, end):
        dot = squares = 0.0
        for tag in row(graph.item_tags, best.picks[at].number):
            dot += damped(tag.value) * tags.weights[place_of(tags, tag.key)]
            squares += damped(tag.value) ** 2
        variety.likeness[at] = max(variety.likeness[at], dot / np.sqrt(max(squares, 1.0)))
