"""JSON answers from msgspec structs, and their description in OpenAPI."""

from collections.abc import Mapping
from typing import Any

import msgspec
from starlette.responses import Response

REFERENCE = "#/components/schemas/{name}"

described: list[Any] = []
"""Every type that a route mentions."""

encode = msgspec.json.Encoder().encode


class Failure(msgspec.Struct):
    error: str


def answer(value: object, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    return Response(encode(value), status, headers, "application/json")


def failure(status: int, reason: str, headers: Mapping[str, str] | None = None) -> Response:
    return answer(Failure(reason), status, headers)


def content(kind: Any, description: str, media_type: str = "application/json") -> dict[str, Any]:
    """An OpenAPI response or request body that holds `kind`."""
    described.append(kind)
    (schema,), _ = msgspec.json.schema_components([kind], ref_template=REFERENCE)
    return {"description": description, "content": {media_type: {"schema": schema}}}
