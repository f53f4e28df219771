"""Look into a user: who is close to them, what they tag, and why an item scores as it does."""

from itertools import islice
from typing import Annotated

import msgspec
from fastapi import APIRouter, HTTPException, Query, Request, Response

from tagtide.http.answers import Failure, answer, content, returns
from tagtide.http.parameters import USER, ItemId, Limit, UserId, readable_node
from tagtide_core.engine import TagCount
from tagtide_core.ranking.explain import Explanation, Neighbor
from tagtide_schemas.fields import MAX_USER_LENGTH

router = APIRouter(tags=["users"])


class Users(msgspec.Struct):
    users: list[str]


class Neighbors(msgspec.Struct):
    user: str
    neighbors: list[Neighbor]


class Tags(msgspec.Struct):
    user: str
    tags: list[TagCount]


@router.get("/v1/users", responses=returns(Users))
async def users(
    request: Request,
    prefix: Annotated[str, Query(max_length=MAX_USER_LENGTH)] = "",
    limit: Limit = 20,
) -> Response:
    """Those who have a list, and whose id begins with `prefix`, in code-point order."""
    known = readable_node(request).engine.users()
    return answer(Users(list(islice((user for user in known if user.startswith(prefix)), limit))))


@router.get(f"{USER}/neighbors", responses=returns(Neighbors))
async def neighbors(request: Request, user: UserId) -> Response:
    """The users whose bookmarks this user's list is drawn from, closest first."""
    return answer(Neighbors(user, readable_node(request).engine.neighbors(user)))


@router.get(f"{USER}/tags", responses=returns(Tags))
async def tags(request: Request, user: UserId, limit: Limit = 100) -> Response:
    """The tags on the user's public bookmarks, most used first."""
    return answer(Tags(user, readable_node(request).engine.tags(user)[:limit]))


@router.get(
    f"{USER}/explanation",
    responses={**returns(Explanation), 404: content(Failure, "The item is not a candidate.")},
)
async def explanation(request: Request, user: UserId, item: ItemId) -> Response:
    """The terms of one item's score."""
    explained = readable_node(request).engine.explain(user, item)
    if explained is None:
        raise HTTPException(404, "the item has no score: none of the user's neighbors saved it")
    return answer(explained)
