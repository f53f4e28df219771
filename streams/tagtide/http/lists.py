"""Read a user's list."""

from collections.abc import Sequence
from itertools import compress
from typing import Annotated

import msgspec
from fastapi import APIRouter, Query, Request, Response

from tagtide.http.answers import answer, returns
from tagtide.http.parameters import MAX_LIMIT, USER, Limit, UserId, folded, readable_node
from tagtide_core.engine import Engine
from tagtide_schemas import Entry, RecommendationList

router = APIRouter(tags=["lists"])

MAX_INTERESTS = 100

TagFilter = Annotated[str | None, Query(description="Keep the entries whose item has this tag.")]
Interests = Annotated[
    Sequence[str],
    Query(max_length=MAX_INTERESTS, description="Tags to top the list up by, as on sign-up."),
]


class TitledEntry(Entry, gc=False):
    """One recommended item. Scores compare only within a source."""

    title: str | None = None


class TitledList(RecommendationList, gc=False):
    """A user's best items, best first. Scores are as of `computed_at`."""

    items: list[TitledEntry]  # type: ignore[assignment]


_decode = msgspec.json.Decoder(TitledList).decode


def with_titles(engine: Engine, encoded: bytes) -> TitledList:
    listed = _decode(encoded)
    titles = engine.titles([entry.item for entry in listed.items])
    for entry in listed.items:
        entry.title = titles.get(entry.item)
    return listed


@router.get(f"{USER}/recommendations", responses=returns(TitledList))
async def recommendations(
    request: Request,
    user: UserId,
    limit: Limit = MAX_LIMIT,
    tag: TagFilter = None,
    interest: Interests = (),
) -> Response:
    """Computed now. A user whom Tagtide has never seen gets popular items."""
    engine = readable_node(request).engine
    interests = [folded(each, "interest") for each in interest]
    listed = with_titles(engine, engine.encode(user, interests=interests))
    if tag and (wanted := folded(tag, "tag")):
        tagged = engine.items_tagged([entry.item for entry in listed.items], wanted)
        listed.items = list(compress(listed.items, tagged))
    del listed.items[limit:]
    return answer(listed)
