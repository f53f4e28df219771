"""Step 8 of RScore: how well each candidate's tags match the user's.

    x(i,k) = L(IT[i,k]) · (τ + w(k))        P(T|i) = Π (1 + x(i,k)) / (|I| + Σ x(j,k))

A tag that an item lacks has x = 0 and a factor of 1, so only the matches need a visit.
"""

import math
from typing import Annotated

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from tagtide_core.graph.damping import damped
from tagtide_core.graph.tables import Graph
from tagtide_core.native.arrays import LOOKAHEAD, grown, part, prefetch
from tagtide_core.native.best import Best, offer, reset
from tagtide_core.native.bundle import Bundle, Floats, Ints, Records
from tagtide_core.native.compile import inline_step, lean_step, step
from tagtide_core.native.rows import row, size
from tagtide_core.ranking.draft import REASONS

NUMERATOR = np.dtype([("product", "f8"), ("logarithm", "f8")])
"""Its value is product · exp(logarithm). The second part takes over before the first overflows."""
_NEAR_OVERFLOW = 1e250
_ABOVE_ZERO = 1e-300


class Likelihood(Bundle):
    boost: Floats
    """By tag: τ + w(k) for the tags in T, else 0."""
    totals: Floats
    """By tag in T: Σ x(j,k) over I."""
    numerators: Annotated[Records, NUMERATOR]
    """By candidate: f(i) · Π (1 + x(i,k))."""
    places: Ints
    """By item: its place among the candidates + 1, while tags are matched; else 0."""


@lean_step
def weigh_tags(graph: Graph, user: int, tau: float, likelihood: Likelihood) -> None:
    """w(k) = L(UT[t,k]) / Σ L(UT[t,·]). `clear_tags` must follow before the next user."""
    _make_room(graph, likelihood, 0)
    total = 0.0
    for tag in row(graph.user_tags, user):
        total += damped(tag.value)
    for tag in row(graph.user_tags, user):
        likelihood.boost[tag.key] = tau + damped(tag.value) / total
        likelihood.totals[tag.key] = 0.0


@lean_step
def match_tags(graph: Graph, user: int, candidates: Records, likelihood: Likelihood) -> None:
    """Fill `numerators` and `totals`, reading IT from whichever side has less to read."""
    _make_room(graph, likelihood, len(candidates))
    by_item = by_tag = 0
    for place, candidate in enumerate(candidates):
        numerator = likelihood.numerators[place]
        numerator.product, numerator.logarithm = candidate.weight, 0.0
        by_item += size(graph.item_tags, candidate.item)
    for tag in row(graph.user_tags, user):
        by_tag += size(graph.tag_items, tag.key)
    if by_tag < 3 * by_item:  # a cell read by tag costs about a third as much
        _match_by_tag(graph, user, candidates, likelihood)
    else:
        _match_by_item(graph, candidates, likelihood)


@lean_step
def _match_by_item(graph: Graph, candidates: Records, likelihood: Likelihood) -> None:
    boost, totals = likelihood.boost, likelihood.totals
    for place, candidate in enumerate(candidates):
        if place + LOOKAHEAD < len(candidates):
            prefetch(row(graph.item_tags, candidates[place + LOOKAHEAD].item), 0)
        for tag in row(graph.item_tags, candidate.item):
            x = damped(tag.value) * boost[np.uint32(tag.key)]
            totals[np.uint32(tag.key)] += x
            _multiply(likelihood.numerators, place, x)


@lean_step
def _match_by_tag(graph: Graph, user: int, candidates: Records, likelihood: Likelihood) -> None:
    places = likelihood.places
    for place, candidate in enumerate(candidates):
        places[candidate.item] = place + 1
    for tag in row(graph.user_tags, user):
        items, boost, total = row(graph.tag_items, tag.key), likelihood.boost[tag.key], 0.0
        for start in range(0, len(items), 64):
            # Which items are candidates is too random for a branch, so they are gathered as bits.
            block, matches = part(items, start, min(64, len(items) - start)), 0
            for at in range(len(block)):
                matches |= (places[np.uint32(block[at].key)] != 0) << at
            while matches:
                item = block[trailing_zeros(matches)]
                matches &= matches - 1
                x = damped(item.value) * boost
                total += x
                _multiply(likelihood.numerators, places[np.uint32(item.key)] - 1, x)
        likelihood.totals[tag.key] = total
    for candidate in candidates:
        places[candidate.item] = 0


@inline_step
def _multiply(numerators: Records, place: int, x: float) -> None:
    numerator = numerators[np.uint64(place)]
    numerator.product *= 1 + x
    if numerator.product > _NEAR_OVERFLOW:
        numerator.logarithm += math.log(numerator.product)
        numerator.product = 1.0


@lean_step
def log_denominator(graph: Graph, user: int, candidates: int, likelihood: Likelihood) -> float:
    """ln Π (|I| + Σ x(j,k)), which is the same for every candidate."""
    logarithm = 0.0
    for tag in row(graph.user_tags, user):
        logarithm += math.log(candidates + likelihood.totals[tag.key])
    return logarithm


@lean_step
def choose_tags(graph: Graph, item: int, likelihood: Likelihood, best: Best) -> None:
    """The user's tags on the item that have the highest x(i,k)."""
    reset(best, REASONS)
    boost, floor = likelihood.boost, _ABOVE_ZERO
    for tag in row(graph.item_tags, item):
        x = damped(tag.value) * boost[np.uint32(tag.key)]
        if x >= floor:
            offer(best, graph.tags, tag.key, x, 0, 0)
            floor = max(floor, best.floor)


@lean_step
def clear_tags(graph: Graph, user: int, likelihood: Likelihood) -> None:
    for tag in row(graph.user_tags, user):
        likelihood.boost[tag.key] = 0.0


@step
def _make_room(graph: Graph, likelihood: Likelihood, candidates: int) -> None:
    likelihood.boost = grown(likelihood.boost, graph.tags.count)
    likelihood.totals = grown(likelihood.totals, graph.tags.count)
    likelihood.numerators = grown(likelihood.numerators, candidates)
    likelihood.places = grown(likelihood.places, graph.items.count)
