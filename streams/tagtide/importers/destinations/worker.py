"""Post records to a running worker."""

import time
from collections.abc import Iterable, Iterator
from typing import Self, TypeVar

import httpx
import msgspec

from tagtide.settings import HttpSettings
from tagtide_core.errors import TagtideError
from tagtide_schemas import Event, encode_event
from tagtide_schemas.fields import MAX_MESSAGE_BYTES

T = TypeVar("T")

_BODY_BYTES = MAX_MESSAGE_BYTES // 2  # passes a proxy's usual limit of 1 MiB
_PATIENCE = 120  # seconds for which a worker may be starting, or without its broker


class _Rejected(msgspec.Struct):
    index: int
    reason: str


class _Receipt(msgspec.Struct):
    accepted: int
    rejected: list[_Rejected]


class _Stats(msgspec.Struct):
    at_rest: bool


class Worker:
    def __init__(self, url: str, http: HttpSettings) -> None:
        headers = {"Content-Type": "application/json"}
        if http.token:
            headers["Authorization"] = f"Bearer {http.token.get_secret_value()}"
        try:
            self._client = httpx.Client(base_url=url, headers=headers, timeout=_PATIENCE)
        except httpx.InvalidURL as error:
            raise TagtideError(f"--url is not an address: {error}") from None
        self._name = self._client.base_url.copy_with(userinfo=b"")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        self._client.close()

    def send(self, events: Iterable[Event]) -> None:
        for payloads in _bodies(events):
            receipt = self._ask("POST", "v1/events", _Receipt, b"[%b]" % b",".join(payloads))
            if receipt.rejected:
                # The file's checks are the worker's, so its clock or version must differ.
                first = receipt.rejected[0]
                raise TagtideError(
                    f"{self._name} rejected an event that is valid here: {first.reason}"
                )

    def wait_for_rest(self) -> None:
        while not self._ask("GET", "v1/stats", _Stats).at_rest:
            time.sleep(0.25)

    def _ask(self, method: str, path: str, shape: type[T], body: bytes | None = None) -> T:
        """Events are dated, so sending them again is safe."""
        deadline = time.monotonic() + _PATIENCE
        try:
            while True:
                reply = self._client.request(method, path, content=body)
                if reply.status_code not in (429, 503) or time.monotonic() > deadline:
                    break
                time.sleep(1)
        except httpx.HTTPError as error:
            raise TagtideError(f"cannot reach {self._name}: {error}") from None
        if reply.status_code == 401:
            raise TagtideError(f"{self._name} needs its token: set TAGTIDE_HTTP__TOKEN")
        try:
            return msgspec.json.decode(reply.content, type=shape)
        except msgspec.MsgspecError:
            answer = f"{reply.status_code} {reply.text[:200]!r}"
            raise TagtideError(f"{self._name} answered {method} /{path} with {answer}") from None


def _bodies(events: Iterable[Event]) -> Iterator[list[bytes]]:
    payloads: list[bytes] = []
    size = 0
    for payload in map(encode_event, events):
        if payloads and size + len(payload) > _BODY_BYTES:
            yield payloads
            payloads, size = [], 0
        payloads.append(payload)
        size += len(payload) + 1
    if payloads:
        yield payloads
