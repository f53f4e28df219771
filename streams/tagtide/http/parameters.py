"""What routes take from a request."""

from typing import Annotated

from fastapi import Depends, HTTPException, Path, Query, Request
from starlette.convertors import PathConvertor, register_url_convertor

from tagtide.service import Node, Unavailable
from tagtide_schemas import fold_tag
from tagtide_schemas.fields import MAX_ITEM_LENGTH, MAX_TAG_LENGTH, MAX_USER_LENGTH

MAX_LIMIT = 1000


class _AnyText(PathConvertor):
    regex = "(?s:.+)"  # routes match the decoded path, where an id may hold slashes and newlines


register_url_convertor("id", _AnyText())
USER = "/v1/users/{user:id}"


def node_of(request: Request) -> Node:
    node: Node = request.app.state.node
    return node


def readable_node(request: Request) -> Node:
    node = node_of(request)
    if not node.caught_up:
        raise Unavailable(f"the worker is not ready: {node.why_unready()}")
    return node


async def _user(
    user: Annotated[str, Path(max_length=MAX_USER_LENGTH, description="Percent-encoded.")],
    stand_in: Annotated[
        str | None,
        Query(
            alias="user",
            min_length=1,
            max_length=MAX_USER_LENGTH,
            description="Replaces the id in the path, which cannot hold `.` or `..`.",
        ),
    ] = None,
) -> str:
    return stand_in or user


def folded(tag: str, parameter: str) -> str:
    if len(tag) > MAX_TAG_LENGTH:
        raise HTTPException(422, f"{parameter}: is longer than {MAX_TAG_LENGTH} characters")
    return fold_tag(tag)


UserId = Annotated[str, Depends(_user)]
ItemId = Annotated[str, Query(min_length=1, max_length=MAX_ITEM_LENGTH)]
Limit = Annotated[int, Query(ge=1, le=MAX_LIMIT, description="At most this many.")]
