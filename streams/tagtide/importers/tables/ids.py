"""Numeric ids that have been through a spreadsheet or a data frame."""

import re
from collections.abc import Mapping

from tagtide.importers.source import Source
from tagtide.importers.tables.columns import Header

_WITH_POINT = re.compile(r"\d+\.0")
_ROUNDED = re.compile(r"\d(?:[.,]\d+)?E\+\d\d")


def columns_with_points(
    source: Source, header: Header, sample: list[list[str]], given: Mapping[str, str]
) -> list[int]:
    """Where every id is written like 12.0. A column that the user named stays as it is."""
    positions = []
    for field in ("user", "item", "target"):
        if (position := header.columns.get(field)) is None or field in given:
            continue
        name = header.names[position]
        ids = [cells[position] for cells in sample if cells[position]]
        as_written = f"to keep them as written, pass --column {field}={name}"
        if rounded := next(filter(_ROUNDED.fullmatch, ids), None):
            raise source.unreadable(f"{name}: ids like {rounded} have lost digits; {as_written}")
        if ids and all(map(_WITH_POINT.fullmatch, ids)):
            source.note(f"{name}: ids like {ids[0]} are read as {ids[0][:-2]}; {as_written}")
            positions.append(position)
    return positions
