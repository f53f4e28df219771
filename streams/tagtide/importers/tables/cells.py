"""Lines into rows of cells. A broken row costs that row alone."""

import csv
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from tagtide.importers.source import TOO_LONG
from tagtide_schemas.fields import MAX_MESSAGE_BYTES

Line = tuple[int, str | None]


class EndlessRow(Exception):
    """A quoted cell runs past the size limit, so there is no telling where rows start again."""

    def __init__(self, line: int) -> None:
        self.line = line


def split_rows(
    lines: Iterable[Line], delimiter: str, reject: Callable[[int, str], None]
) -> Iterator[tuple[int, list[str]]]:
    """Each row's first line number and its cells, without the white space around them."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_MESSAGE_BYTES))
    dialect = csv.reader([], delimiter=delimiter, skipinitialspace=True, strict=True).dialect
    unread = iter(lines)
    swallowed: deque[Line] = deque()  # by a stray quote; they are read again, each on its own
    while line := (swallowed.popleft() if (again := bool(swallowed)) else next(unread, None)):
        number, text = line
        if text is None:
            reject(number, f"the line {TOO_LONG}")
            continue
        cells = text.split(delimiter) if '"' not in text else _parsed([text], dialect)
        if cells is None and not again:  # reading a line twice at most bounds the work
            taken: list[Line] = []
            if (cells := _parsed(_row_lines(number, text, unread, taken), dialect)) is None:
                swallowed.extend(taken)
        if cells is None and delimiter == "\t":  # many programs write TSV with quotes as plain text
            cells = text.split(delimiter)
        if cells is None:
            reject(number, 'has a stray quote; inside a quoted cell, write " as ""')
        else:
            yield number, list(map(str.strip, cells))


def _parsed(lines: Iterable[str], dialect: Any) -> list[str] | None:
    try:
        return next(csv.reader(lines, dialect))
    except csv.Error:
        return None


def _row_lines(number: int, first: str, unread: Iterator[Line], taken: list[Line]) -> Iterator[str]:
    yield first + "\n"
    size = len(first)
    for line in unread:
        taken.append(line)
        if line[1] is None or (size := size + len(line[1]) + 1) > MAX_MESSAGE_BYTES:
            raise EndlessRow(number)
        yield line[1] + "\n"
