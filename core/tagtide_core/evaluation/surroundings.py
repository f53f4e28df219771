"""Who is around a user, and what they have saved, by number."""

import numpy as np

from tagtide_core.graph.network import walk
from tagtide_core.graph.tables import Graph, may_list
from tagtide_core.native.best import picks
from tagtide_core.native.bundle import Ints
from tagtide_core.native.compile import kernel
from tagtide_core.native.rows import Rows, row, size
from tagtide_core.ranking.neighbors import NeighborSearch, find_neighbors


@kernel
def neighbors_of(graph: Graph, user: int, search: NeighborSearch) -> Ints:
    find_neighbors(graph, user, search)
    return np.array([pick.number for pick in picks(search.neighbors)], np.int32)


@kernel
def network_of(graph: Graph, user: int, search: NeighborSearch) -> Ints:
    """With the members who have no public bookmark."""
    return walk(graph, user, search.hub_degree, search.network).copy()


@kernel
def listable_saves(graph: Graph, user: int, savers: Ints) -> Ints:
    """The item of each of these users' bookmarks, unless it is barred from the user's list."""
    saved = [cell.key for saver in savers for cell in row(graph.saved, saver)]
    return np.array([item for item in saved if may_list(graph, user, item)], np.int32)


@kernel
def filled_rows(rows: Rows) -> Ints:
    return np.array([number for number in range(len(rows.spans)) if size(rows, number)], np.int32)
