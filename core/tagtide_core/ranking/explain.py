"""RScore's inner values, by name, for people who ask why."""

import math

import numpy as np
from msgspec import Struct

from tagtide_core.graph.damping import damped
from tagtide_core.graph.lookup import cells_of, names_of
from tagtide_core.graph.tables import RELATION_NAMES, Graph
from tagtide_core.native.best import picks
from tagtide_core.native.bundle import Floats, Records
from tagtide_core.native.compile import kernel
from tagtide_core.native.rows import get, row
from tagtide_core.ranking.candidates import each_candidate
from tagtide_core.ranking.draft import Draft
from tagtide_core.ranking.likelihood import clear_tags, weigh_tags
from tagtide_core.ranking.rscore import RScore, Scoring, score_at
from tagtide_core.settings import ModelSettings


class Neighbor(Struct):
    user: str
    adj: float
    relation: str


class TagTerm(Struct):
    """One of the user's tags that the item carries."""

    tag: str
    user_count: int
    item_count: int
    x: float
    gain: float
    """ln(1 + x): what the tag adds to the score, over an item without it."""


class Explanation(Struct):
    """score = ln(prior) + log_likelihood."""

    user: str
    item: str
    score: float
    prior: float
    log_likelihood: float
    candidates: int
    savers: list[Neighbor]
    tags: list[TagTerm]


class Explainer:
    """Reads the working arrays that RScore leaves behind, so it cannot disagree with it."""

    def __init__(self, graph: Graph, model: ModelSettings) -> None:
        self._graph = graph
        self._rscore = RScore(graph, model)
        self._draft = Draft()

    def neighbors(self, user: int) -> list[Neighbor]:
        self._rscore.rank(user, self._draft)
        return self._named(_neighbors(self._rscore.scoring))

    def explain(self, user: int, item: int) -> Explanation | None:
        """None if the item is not one of the user's candidates."""
        graph, scoring = self._graph, self._rscore.scoring
        self._rscore.rank(user, self._draft)
        score, prior, candidates, strengths = _terms(graph, user, item, scoring)
        if prior == 0:
            return None
        neighbors, savers = _neighbors(scoring), dict(cells_of(graph.savers, item))
        item_counts = dict(cells_of(graph.item_tags, item))
        own = cells_of(graph.user_tags, user)
        tags = [
            TagTerm(name, count, item_counts[tag], x, math.log1p(x))
            for (tag, count), name, x in zip(
                own, names_of(graph.tags, dict(own)), strengths.tolist(), strict=True
            )
            if x
        ]
        return Explanation(
            user=names_of(graph.users, [user])[0],
            item=names_of(graph.items, [item])[0],
            score=score,
            prior=prior,
            log_likelihood=score - math.log(prior),
            candidates=candidates,
            savers=self._named(
                neighbors[[other in savers for other in neighbors["number"].tolist()]]
            ),
            tags=sorted(tags, key=lambda term: (-round(term.x, 9), term.tag)),
        )

    def _named(self, neighbors: Records) -> list[Neighbor]:
        names = names_of(self._graph.users, neighbors["number"])
        return [
            Neighbor(name, float(pick["value"]), RELATION_NAMES[pick["rank"]])
            for name, pick in zip(names, neighbors, strict=True)
        ]


@kernel
def _neighbors(scoring: Scoring) -> Records:
    return picks(scoring.search.neighbors).copy()


@kernel
def _terms(
    graph: Graph, user: int, item: int, scoring: Scoring
) -> tuple[float, float, int, Floats]:
    """The item's score and prior, |I|, and x for each of the user's tags."""
    score = prior = 0.0
    for place, candidate in enumerate(each_candidate(scoring.candidates)):
        if candidate.item == item:
            score = score_at(scoring, place)
            prior = candidate.weight / scoring.prior_total
    own = row(graph.user_tags, user)
    strengths = np.zeros(len(own))
    likelihood = scoring.likelihood
    weigh_tags(graph, user, scoring.tau, likelihood)
    for place, tag in enumerate(own):
        strengths[place] = damped(get(graph.item_tags, item, tag.key)) * likelihood.boost[tag.key]
    clear_tags(graph, user, likelihood)
    return score, prior, scoring.candidates.size, strengths
