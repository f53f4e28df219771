"""Limit a request's line and headers, which uvicorn's fast parser would buffer without end."""

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

# Room for the longest item id with every character percent-encoded.
MAX_HEAD_BYTES = 128 << 10


class BoundedHeads(HttpToolsProtocol):
    _head_bytes: int | None = None
    """None except while a head is incomplete."""

    def on_message_begin(self) -> None:
        super().on_message_begin()
        self._head_bytes = 0

    def on_headers_complete(self) -> None:
        self._head_bytes = None
        super().on_headers_complete()

    def data_received(self, data: bytes) -> None:
        if self._head_bytes is not None:
            self._head_bytes += len(data)
        super().data_received(data)
        if (self._head_bytes or 0) > MAX_HEAD_BYTES and not self.transport.is_closing():
            self.send_400_response("The request's headers are too large.")
