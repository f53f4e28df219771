"""Make whole lists: the ranker's entries, then fill, as JSON."""

from collections.abc import Sequence
from datetime import UTC, datetime

import orjson

from tagtide_core.graph.tables import Graph
from tagtide_core.ranking.draft import Draft
from tagtide_core.ranking.encode import Text, encode_entries
from tagtide_core.ranking.fill import Fill
from tagtide_core.ranking.rankers import make_ranker
from tagtide_core.settings import ModelSettings

_LIST = b'{"user":%b,"ranker":"%b","computed_at":"%b","items":[%b]}'


class Lister:
    """Several listers with different settings can share one graph."""

    def __init__(self, graph: Graph, model: ModelSettings) -> None:
        self._graph = graph
        self._ranker = make_ranker(graph, model)
        self._ranker_name = self._ranker.name.encode()
        self._fill = Fill(graph, model.top) if model.fill else None
        self._text = Text()
        self.draft = Draft()

    def make(self, user: int, interests: Sequence[str] = ()) -> None:
        """Leaves the list in `draft`."""
        self._ranker.rank(user, self.draft)
        if self._fill:
            self._fill.top_up(user, self.draft, interests)

    def encode(self, user: str) -> bytes:
        """The list that was made last, as it is published."""
        now = datetime.now(UTC).isoformat("T", "milliseconds").replace("+00:00", "Z").encode()
        items = encode_entries(self._graph, self.draft, self._text)
        return _LIST % (orjson.dumps(user), self._ranker_name, now, items)
