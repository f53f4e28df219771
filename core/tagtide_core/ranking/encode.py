"""Write a draft's entries as JSON, straight from the arrays."""

import numpy as np

from tagtide_core.graph.tables import Graph
from tagtide_core.native.arrays import grown, move
from tagtide_core.native.bundle import Bundle, Bytes, Ints
from tagtide_core.native.compile import inline_step, kernel, lean_step, step
from tagtide_core.native.names import Names, spelling
from tagtide_core.ranking.draft import SOURCES, Draft, entries


def _literal(text: str) -> Bytes:
    return np.frombuffer(text.encode(), np.uint8).copy()


_ITEM, _SCORE, _VIA, _END = map(_literal, ('{"item":', ',"score":', '],"via":[', "]}"))
_SOURCES = tuple(_literal(f',"source":"{source}","tags":[') for source in SOURCES)
_ESCAPE, _HEX = _literal("\\u00"), _literal("0123456789abcdef")
_QUOTE, _BACKSLASH, _SPACE, _COMMA, _MINUS, _POINT, _ZERO = b'"\\ ,-.0'
_ENTRY_BYTES = 128
"""More than an entry takes without its names."""


class Text(Bundle):
    data: Bytes
    size: int


@kernel
def encode_entries(graph: Graph, draft: Draft, text: Text) -> Bytes:
    """The entries with commas between them, valid until the next call."""
    _write_entries(graph, draft, text)
    return text.data[: text.size]


@lean_step
def _write_entries(graph: Graph, draft: Draft, text: Text) -> None:
    text.size = 0
    _reserve(text, 1)
    for entry in entries(draft):
        _reserve(text, _ENTRY_BYTES)
        if text.size:
            _byte(text, _COMMA)
        _bytes(text, _ITEM)
        _name(text, graph.items, entry.item)
        _bytes(text, _SCORE)
        _decimal(text, entry.score)
        _bytes(text, _SOURCES[entry.source])
        _names(text, graph.tags, entry.tags, entry.tag_count)
        _bytes(text, _VIA)
        _names(text, graph.users, entry.via, entry.via_count)
        _bytes(text, _END)


@lean_step
def _names(text: Text, names: Names, numbers: Ints, count: int) -> None:
    for place in range(count):
        if place:
            _byte(text, _COMMA)
        _name(text, names, numbers[place])


@lean_step
def _name(text: Text, names: Names, number: int) -> None:
    name = spelling(names, number)
    _reserve(text, 6 * len(name) + _ENTRY_BYTES)
    _byte(text, _QUOTE)
    escapes = 0
    for place in range(len(name)):
        escapes += _needs_escape(name[place])
    if escapes == 0:
        _bytes(text, name)
    else:
        for byte in name:
            if _needs_escape(byte):
                _bytes(text, _ESCAPE)
                _byte(text, _HEX[byte >> 4])
                _byte(text, _HEX[byte & 15])
            else:
                _byte(text, byte)
    _byte(text, _QUOTE)


@inline_step
def _needs_escape(byte: int) -> bool:
    return (byte < _SPACE) | (byte == _QUOTE) | (byte == _BACKSLASH)


@lean_step
def _decimal(text: Text, value: float) -> None:
    """With 9 decimals."""
    if value < 0:
        _byte(text, _MINUS)
    rest = int(np.rint(abs(value) * 1e9))
    width, whole = 11, rest // 10**10
    while whole:
        width, whole = width + 1, whole // 10
    for place in range(width - 1, -1, -1):
        if place == width - 10:
            text.data[text.size + place] = _POINT
        else:
            text.data[text.size + place] = _ZERO + rest % 10
            rest //= 10
    text.size += width


@inline_step
def _reserve(text: Text, more: int) -> None:
    if text.size + more > len(text.data):
        _make_room(text, more)


@step
def _make_room(text: Text, more: int) -> None:
    text.data = grown(text.data, text.size + more)


@inline_step
def _byte(text: Text, byte: int) -> None:
    text.data[np.uint64(text.size)] = byte
    text.size += 1


@inline_step
def _bytes(text: Text, data: Bytes) -> None:
    move(text.data, text.size, data, 0, len(data))
    text.size += len(data)
