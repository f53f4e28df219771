"""The RScore ranker. The step numbers are those of docs/model.md."""

import math

from tagtide_core.graph.tables import Graph, may_list
from tagtide_core.native.arrays import prefetch, push
from tagtide_core.native.best import Best, offer, picks, reset
from tagtide_core.native.bundle import Bundle
from tagtide_core.native.compile import inline_step, kernel, lean_step
from tagtide_core.native.names import spelling
from tagtide_core.native.rows import get, row, size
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
from tagtide_core.ranking.likelihood import (
    Likelihood,
    choose_tags,
    clear_tags,
    log_denominator,
    match_tags,
    weigh_tags,
)
from tagtide_core.ranking.neighbors import NeighborSearch, configure_search, find_neighbors
from tagtide_core.settings import ModelSettings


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
    likelihood: Likelihood
    denominator: float
    """The logarithm of all that P(i) · P(T|i) divides by."""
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
    weigh_tags(graph, user, scoring.tau, scoring.likelihood)
    score_candidates(graph, user, scoring)
    write_list(graph, user, scoring, draft)
    clear_tags(graph, user, scoring.likelihood)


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
def score_candidates(graph: Graph, user: int, scoring: Scoring) -> None:
    """Step 8, after which `score_at` can answer."""
    candidates = each_candidate(scoring.candidates)
    if len(candidates):
        match_tags(graph, user, candidates, scoring.likelihood)
        shared = log_denominator(graph, user, len(candidates), scoring.likelihood)
        scoring.denominator = math.log(scoring.prior_total) + shared


@inline_step
def score_at(scoring: Scoring, place: int) -> float:
    """Step 9: ln(P(i) · P(T|i)) for the candidate at this place."""
    numerator = scoring.likelihood.numerators[place]
    return float(numerator.logarithm + math.log(numerator.product) - scoring.denominator)


@lean_step
def write_list(graph: Graph, user: int, scoring: Scoring, draft: Draft) -> None:
    """Step 10: the M best candidates that may be listed, with their reasons."""
    _choose_items(graph, user, scoring)
    neighbors = picks(scoring.search.neighbors)
    start(draft)
    draft.floor = scoring.search.neighbors.floor
    for neighbor in neighbors:
        push(draft.neighbors, neighbor.number)
    for pick in picks(scoring.best):
        prefetch(row(graph.item_tags, pick.number), 0)
        prefetch(graph.items.entries, pick.number)
    for pick in picks(scoring.best):
        prefetch(spelling(graph.items, pick.number), 0)  # for whoever writes the list out
        add_entry(draft, pick.number, pick.value, NETWORK)
        choose_tags(graph, pick.number, scoring.likelihood, scoring.best_tags)
        give_tags(draft, scoring.best_tags)
        missing = min(REASONS, size(graph.savers, pick.number))
        for neighbor in neighbors:
            if missing and get(graph.saved, neighbor.number, pick.number):
                give_via(draft, neighbor.number)
                missing -= 1


@lean_step
def _choose_items(graph: Graph, user: int, scoring: Scoring) -> None:
    best, numerators = scoring.best, scoring.likelihood.numerators
    reset(best, scoring.top)
    least_product = 0.0  # of a candidate that can still get in; it spares the others a logarithm
    for place, candidate in enumerate(each_candidate(scoring.candidates)):
        may_get_in = numerators[place].product >= least_product or numerators[place].logarithm
        if may_get_in and may_list(graph, user, candidate.item):
            offer(best, graph.items, candidate.item, score_at(scoring, place), 0, 0)
            if best.size == best.limit:
                least_product = math.exp(best.floor + scoring.denominator)
