"""The rankers, by the name that the `ranker` setting gives."""

from tagtide_core.blend.ranker import Blend
from tagtide_core.graph.tables import Graph
from tagtide_core.ranking.draft import Ranker
from tagtide_core.ranking.rscore import RScore
from tagtide_core.settings import ModelSettings


def make_ranker(graph: Graph, model: ModelSettings) -> Ranker:
    return Blend(graph, model) if model.ranker == "blend" else RScore(graph, model)
