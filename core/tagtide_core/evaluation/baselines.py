"""The paper's four baselines, and how far any list that draws on the network could get."""

from collections.abc import Mapping

import numpy as np

from tagtide_core.evaluation.judge import Model
from tagtide_core.evaluation.results import Reach
from tagtide_core.evaluation.surroundings import (
    filled_rows,
    listable_saves,
    neighbors_of,
    network_of,
)
from tagtide_core.graph.lookup import cells_of, names_of, number_of
from tagtide_core.graph.tables import Graph
from tagtide_core.native.bundle import Ints
from tagtide_core.ranking.neighbors import NeighborSearch, configure_search
from tagtide_core.settings import ModelSettings


class Baselines:
    def __init__(self, graph: Graph, model: ModelSettings, seed: int) -> None:
        self._graph, self._model, self._seed = graph, model, seed
        self._search = NeighborSearch()
        configure_search(self._search, model)
        self._savers = filled_rows(graph.saved)

    def models(self) -> dict[str, Model]:
        return {
            "popular_fn": lambda user: self._list(user, outside=False, popular=True),
            "random_fn": lambda user: self._list(user, outside=False, popular=False),
            "popular_nonefn": lambda user: self._list(user, outside=True, popular=True),
            "random_nonefn": lambda user: self._list(user, outside=True, popular=False),
        }

    def _list(self, name: str, outside: bool, popular: bool) -> list[str]:
        graph = self._graph
        user = number_of(graph.users, name)
        rng = np.random.default_rng([self._seed, *name.encode()])
        sources = self._outsiders(user, rng) if outside else neighbors_of(graph, user, self._search)
        items, counts = np.unique(listable_saves(graph, user, sources), return_counts=True)
        order = rng.permutation(len(items))
        if popular:  # equally popular items stay in a random order
            order = order[np.argsort(-counts[order], kind="stable")]
        return names_of(graph.items, items[order[: self._model.top]])

    def _outsiders(self, user: int, rng: np.random.Generator) -> Ints:
        inside = np.append(network_of(self._graph, user, self._search), user)
        enough = min(len(inside) + self._model.neighbors, len(self._savers))
        drawn: Ints = rng.choice(self._savers, enough, replace=False)
        return drawn[~np.isin(drawn, inside)][: self._model.neighbors]

    def reach(self, test: Mapping[str, frozenset[str]]) -> Reach:
        graph, anywhere, in_network, by_neighbors = self._graph, 0, 0, 0
        for name, wanted in test.items():
            user = number_of(graph.users, name)
            network = set(network_of(graph, user, self._search).tolist())
            neighbors = set(neighbors_of(graph, user, self._search).tolist())
            for item in wanted:
                savers = dict(cells_of(graph.savers, number_of(graph.items, item))).keys()
                anywhere += bool(savers)
                in_network += not savers.isdisjoint(network)
                by_neighbors += not savers.isdisjoint(neighbors)
        total = sum(map(len, test.values()))
        return Reach(anywhere / total, in_network / total, by_neighbors / total)
