"""Cut JSON into its values without parsing them, so that a bad one costs only itself."""

import re
from collections.abc import Iterator
from itertools import chain

from tagtide.importers.source import TOO_LONG, Source, is_too_long

_STRING = r'"(?:[^"\\]++|\\.)*+"'
_GAP = re.compile(r"[\s,]*")
_UP_TO_BRACKET = re.compile(rf'(?:[^"{{}}\[\]]++|{_STRING})*+([{{}}\[\]])', re.DOTALL)
_SCALAR = re.compile(rf'(?:{_STRING}|[^\s,"{{\[][^\s,"{{\[\]]*+)(?=.)', re.DOTALL)
_WHOLE_OBJECT = re.compile(r"\s*\{.*\}\s*")


def json_values(source: Source) -> Iterator[tuple[int, bytes]]:
    """Each line of JSON Lines, or each element of an array, with the line that it starts on."""
    for number, text in _lines(source) if _has_one_a_line(source) else _elements(source):
        if text is None:
            source.reject(number, f"the event {TOO_LONG}")
        else:
            yield number, text.encode(errors="surrogateescape")


def _has_one_a_line(source: Source) -> bool:
    lines = [line.strip() for line in source.head.split("\n")]
    first, *others = [line for line in lines if line.startswith(("[", "{"))] or [""]
    if first in ("[", "{") or (first.startswith("[") and first.endswith((",", "{"))):
        return False
    return not first.startswith("[") or any(map(_WHOLE_OBJECT.fullmatch, others))


def _lines(source: Source) -> Iterator[tuple[int, str | None]]:
    for number, line in enumerate(source.lines(), 1):
        if line is None or (line and not line.isspace()):
            yield number, line


def _elements(source: Source) -> Iterator[tuple[int, str | None]]:
    text, line, in_array = "", 1, False
    for chunk in chain(source.chunks(), ["\n"]):
        text += chunk
        at = 0
        while gap := _GAP.match(text, at):
            line += gap[0].count("\n")
            at = gap.end()
            if text.startswith("]" if in_array else "[", at):
                in_array = not in_array
                at += 1
            elif end := _end_of_value(text, at):
                value = text[at:end]
                yield line, None if is_too_long(value) else value
                line += value.count("\n")
                at = end
            else:
                break
        text = text[at:]
        if is_too_long(text):
            raise source.unreadable(f"this JSON value is not closed, or {TOO_LONG}", line)
    if text or in_array:
        raise source.unreadable("the JSON is cut short, or lacks a closing quote or bracket", line)


def _end_of_value(text: str, at: int) -> int | None:
    """None if the text ends first."""
    if not text.startswith(("{", "["), at):
        scalar = _SCALAR.match(text, at)
        return scalar.end() if scalar else None
    depth = 0
    while found := _UP_TO_BRACKET.match(text, at):
        at = found.end()
        depth += 1 if found[1] in "{[" else -1
        if depth == 0:
            return at
    return None
