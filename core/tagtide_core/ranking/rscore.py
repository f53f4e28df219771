"""The RScore ranker. The step numbers are those of docs/model.md."""

import math
from typing import Annotated

import numpy as np

from tagtide_core.graph.damping import damped
from tagtide_core.graph.tables import Graph, may_list
from tagtide_core.native.arrays import grown, prefetch, push
from tagtide_core.native.best import Best, offer, picks, reset
from tagtide_core.native.bundle import Bundle, Floats, Records
from tagtide_core.native.compile import inline_step, kernel, lean_step, step
from tagtide_core.native.rows import CELL, get, row, size
from tagtide_core.ranking.candidates import Candidates, add_weight, clear_candidates, each_candidate
from tagtide_core.ranking.draft import (
    NETWORK,
    REASONS,
    Draft,
    add_entry,
    give_tags,
    give_via,
    start,
)
from tagtide_core.ranking.neighbors import NeighborSearch, configure_search, find_neighbors
from tagtide_core.settings import ModelSettings

_NEAR_OVERFLOW = 1e250
_LOOKAHEAD = 8


class Scoring(Bundle):
    """RScore's settings, and its working arrays."""

    top: int
    beta: float
    tau: float
    search: NeighborSearch

    candidates: Candidates
    """I. A candidate's weight is f(i)."""
    prior_total: float
    """Σ f over I."""
    boost: Floats
    """By tag: τ + w(k) for the tags in T, else 0."""
    tag_totals: Floats
    """By tag: Σ x(j,k) over I."""
    matches: Annotated[Records, CELL]
    numerators: Floats
    """By candidate: ln(f(i) · Π (1 + x(i,k)))."""
    denominator: float
    best: Best
    best_tags: Best


class RScore:
    """score(i) = ln(P(i) · P(T|i)) over the items that the user's neighbors saved."""

    name = "rscore"

    def __init__(self, graph: Graph, model: ModelSettings) -> None:
        self._graph = graph
        self.scoring = Scoring()
        _configure(self.scoring, model.top, float(model.beta), float(model.tau))
        configure_search(self.scoring.search, model)

    def rank(self, user: int, draft: Draft) -> None:
        _rank(self._graph, user, self.scoring, draft)


@kernel
def _configure(scoring: Scoring, top: int, beta: float, tau: float) -> None:
    scoring.top, scoring.beta, scoring.tau = top, beta, tau


@kernel
def _rank(graph: Graph, user: int, scoring: Scoring, draft: Draft) -> None:
    find_neighbors(graph, user, scoring.search)
    gather_candidates(graph, scoring)
    weigh_tags(graph, user, scoring)
    match_tags(graph, scoring)
    scoring.denominator = denominator(graph, user, scoring)
    write_list(graph, user, scoring, draft)
    clear_tags(graph, user, scoring)


@lean_step
def gather_candidates(graph: Graph, scoring: Scoring) -> None:
    """Steps 6 and 7: I, and f(i) = Σ (β + adj) over the neighbors who saved i."""
    neighbors, candidates = picks(scoring.search.neighbors), scoring.candidates
    most = 0
    for neighbor in neighbors:
        most += size(graph.saved, neighbor.number)
    clear_candidates(candidates, most)
    scoring.prior_total = 0.0
    for neighbor in neighbors:
        weight = scoring.beta + neighbor.value
        for bookmark in row(graph.saved, neighbor.number):
            add_weight(candidates, bookmark.key, weight)
        scoring.prior_total += weight * size(graph.saved, neighbor.number)


@lean_step
def weigh_tags(graph: Graph, user: int, scoring: Scoring) -> None:
    """Step 8: τ + w(k), with w(k) = L(UT[t,k]) / Σ L(UT[t,·])."""
    _make_room(graph, scoring)
    total = 0.0
    for tag in row(graph.user_tags, user):
        total += damped(tag.value)
    for tag in row(graph.user_tags, user):
        scoring.boost[tag.key] = scoring.tau + damped(tag.value) / total
        scoring.tag_totals[tag.key] = 0.0


@lean_step
def match_tags(graph: Graph, scoring: Scoring) -> None:
    """Step 8: each candidate's numerator, and each tag's total, from x = L(IT[i,k]) · (τ + w(k)).

    A tag that the item lacks has x = 0 and a factor of 1, so only matches are visited.
    """
    found = each_candidate(scoring.candidates)
    _make_room(graph, scoring)
    boost, totals, matches, numerators = (
        scoring.boost,
        scoring.tag_totals,
        scoring.matches,
        scoring.numerators,
    )
    for place, candidate in enumerate(found):
        _prefetch_tags(graph, found, place)
        logarithm, product = 0.0, 1.0
        for at in range(_matching_tags(graph, candidate.item, boost, matches)):
            tag = np.uint32(matches[at].key)
            x = damped(matches[at].value) * boost[tag]
            totals[tag] += x
            product *= 1 + x
            if product > _NEAR_OVERFLOW:
                logarithm, product = logarithm + math.log(product), 1.0
        numerators[place] = logarithm + math.log(product * candidate.weight)


@inline_step
def _matching_tags(graph: Graph, item: int, boost: Floats, matches: Records) -> int:
    """Copy the item's cells for the tags in T into `matches`, and count them."""
    count = 0
    for tag in row(graph.item_tags, item):
        # Without a branch: which tags match is too random to predict.
        matches[np.uint64(count)] = tag
        count += boost[np.uint32(tag.key)] > 0
    return count


@inline_step
def _prefetch_tags(graph: Graph, found: Records, place: int) -> None:
    """On a large platform each candidate's row is two cache misses away, so start early."""
    if place + 2 * _LOOKAHEAD < len(found):
        prefetch(graph.item_tags.spans, found[place + 2 * _LOOKAHEAD].item)
    if place + _LOOKAHEAD < len(found):
        prefetch(row(graph.item_tags, found[place + _LOOKAHEAD].item), 0)


@lean_step
def denominator(graph: Graph, user: int, scoring: Scoring) -> float:
    """ln(Σ f · Π (|I| + Σ x(j,k))), which is the same for every candidate."""
    if scoring.candidates.size == 0:
        return 0.0
    logarithm = math.log(scoring.prior_total)
    for tag in row(graph.user_tags, user):
        logarithm += math.log(scoring.candidates.size + scoring.tag_totals[tag.key])
    return logarithm


@lean_step
def write_list(graph: Graph, user: int, scoring: Scoring, draft: Draft) -> None:
    """Steps 9 and 10: the M best candidates that may be listed, with their reasons."""
    best, neighbors = scoring.best, picks(scoring.search.neighbors)
    reset(best, scoring.top)
    for place, candidate in enumerate(each_candidate(scoring.candidates)):
        score = scoring.numerators[place] - scoring.denominator
        if score >= best.floor and may_list(graph, user, candidate.item):
            offer(best, graph.items, candidate.item, score, 0, 0)

    start(draft)
    draft.floor = scoring.search.neighbors.floor
    for neighbor in neighbors:
        push(draft.neighbors, neighbor.number)
    for pick in picks(best):
        add_entry(draft, pick.number, pick.value, NETWORK)
        _choose_tags(graph, pick.number, scoring)
        give_tags(draft, scoring.best_tags)
        for neighbor in neighbors:
            if get(graph.saved, neighbor.number, pick.number):
                give_via(draft, neighbor.number)


@lean_step
def _choose_tags(graph: Graph, item: int, scoring: Scoring) -> None:
    """The user's tags on the item with the highest x(i,k)."""
    best, boost, matches = scoring.best_tags, scoring.boost, scoring.matches
    reset(best, REASONS)
    for at in range(_matching_tags(graph, item, boost, matches)):
        x = damped(matches[at].value) * boost[matches[at].key]
        if x >= best.floor:
            offer(best, graph.tags, matches[at].key, x, 0, 0)


@lean_step
def clear_tags(graph: Graph, user: int, scoring: Scoring) -> None:
    for tag in row(graph.user_tags, user):
        scoring.boost[tag.key] = 0.0


@step
def _make_room(graph: Graph, scoring: Scoring) -> None:
    scoring.boost = grown(scoring.boost, graph.tags.count)
    scoring.tag_totals = grown(scoring.tag_totals, graph.tags.count)
    scoring.matches = grown(scoring.matches, graph.tags.count + 1)
    scoring.numerators = grown(scoring.numerators, scoring.candidates.size)
