"""A file or standard input as text, in pieces of bounded size."""

import gzip
import io
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, cast

from tagtide.importers.tally import Tally, UnreadableInput
from tagtide_schemas.fields import MAX_MESSAGE_BYTES

STANDARD_INPUT = Path("-")
TOO_LONG = "is longer than 1 MiB"
_CHUNK = 1 << 16
_GZIP_MAGIC = b"\x1f\x8b"


def is_too_long(text: str) -> bool:
    # A character takes four bytes at most, so short text need not be encoded to be measured.
    return (
        len(text) > MAX_MESSAGE_BYTES // 4
        and len(text.encode(errors="replace")) > MAX_MESSAGE_BYTES
    )


class Source:
    """Read once, as chunks or as lines. `head` shows how it starts."""

    def __init__(self, name: str, stream: io.BufferedReader, encoding: str, tally: Tally) -> None:
        self.name = name
        self.tally = tally
        self._stream = stream
        self._position = 0
        zipped = stream.peek(2).startswith(_GZIP_MAGIC)
        plain = cast(IO[bytes], gzip.GzipFile(fileobj=stream)) if zipped else stream
        # Bytes that do not decode become lone surrogates, so they cost one record, not the file.
        self._text = io.TextIOWrapper(plain, encoding, errors="surrogateescape")
        self.head = self._read().removeprefix("\ufeff")

    def head_lines(self) -> list[str]:
        """The lines that `head` holds whole."""
        lines = self.head.split("\n")
        return lines if len(self.head) < _CHUNK - 1 else lines[:-1]

    def chunks(self) -> Iterator[str]:
        yield self.head
        yield from iter(self._read, "")

    def lines(self) -> Iterator[str | None]:
        """Each line without its end. One that is too long is None, and is never held whole."""
        partial: str | None = ""
        for chunk in self.chunks():
            first, *others = chunk.split("\n")
            if partial is not None:
                partial += first
                if is_too_long(partial):
                    partial = None
                    yield None
            if others:
                if partial is not None:
                    yield partial
                partial = others.pop()
                yield from others
        if partial:
            yield partial

    def reject(self, line: int, cause: object) -> None:
        if "surrogate" in (cause := str(cause)) or "UTF-8" in cause.upper():
            cause += f"; if the file is not {self._text.encoding}, pass --encoding, such as cp1252"
        self.tally.reject(f"{self.name}:{line}: {cause}")

    def skip(self, cause: str) -> None:
        self.tally.skipped[cause] += 1

    def note(self, text: str) -> None:
        self.tally.on_note(f"{self.name}: {text}")

    def unreadable(self, cause: str, line: int | None = None) -> UnreadableInput:
        return UnreadableInput(f"{self.name}:{line}: {cause}" if line else f"{self.name}: {cause}")

    def _read(self) -> str:
        try:
            chunk = self._text.read(_CHUNK)
        except (OSError, EOFError, zlib.error, UnicodeError) as error:
            raise self.unreadable(f"cannot be read to its end: {error}") from None
        if self._stream.seekable():
            position = self._stream.tell()
            self.tally.bytes_read += position - self._position
            self._position = position
        return chunk


@contextmanager
def open_source(path: Path, encoding: str, tally: Tally) -> Iterator[Source]:
    with ExitStack() as stack:
        try:
            if path == STANDARD_INPUT:
                stream = cast(io.BufferedReader, sys.stdin.buffer)
                source = Source("standard input", stream, encoding, tally)
            else:
                source = Source(str(path), stack.enter_context(path.open("rb")), encoding, tally)
        except OSError as error:
            raise UnreadableInput(f"{path}: {error.strerror}") from None
        yield source
