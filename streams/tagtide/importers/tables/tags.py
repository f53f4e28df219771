"""A cell that holds several tags."""

import csv
import re
from collections.abc import Callable

import msgspec

from tagtide.importers.tables.columns import Header

TagSplitter = Callable[[str], list[str]]

_SEPARATORS = "|;,"
_ANY_SEPARATOR = re.compile(f"[{_SEPARATORS}]")
_WORD_OR_PHRASE = re.compile(r'"[^"]*"|\S+')
_QUOTED_LIST = re.compile(r"\[\s*+(['\"].*['\"]\s*+)?\]", re.DOTALL)
_decode_list = msgspec.json.Decoder(list[str]).decode


def tag_splitter(header: Header, sample: list[str], given: str | None) -> TagSplitter:
    """Splits on the separator that the user gave, that the service uses, or that most rows have."""
    if given:
        return lambda cell: cell.split(given)
    if header.has("timeadded", "status"):  # Pocket
        return lambda cell: cell.split("|")
    if header.has("excerpt", "folder"):  # Raindrop
        return lambda cell: cell.split(",")
    if header.has("comments", "annotations"):  # Diigo has written both commas and spaces
        commas = any("," in cell for cell in sample)
        return lambda cell: _diigo_tags(cell, commas)
    counts = {mark: sum(mark in cell for cell in sample) for mark in _SEPARATORS}
    usual = max(counts, key=counts.__getitem__)
    separator = re.compile(re.escape(usual)) if counts[usual] else _ANY_SEPARATOR
    return lambda cell: _listed(cell) if _is_list(cell) else separator.split(cell)


def looks_space_separated(sample: list[str]) -> bool:
    return any(" " in cell for cell in sample) and not any(map(_ANY_SEPARATOR.search, sample))


def _diigo_tags(cell: str, commas: bool) -> list[str]:
    tags = cell.split(",") if commas or "," in cell else _WORD_OR_PHRASE.findall(cell)
    return [tag.strip().strip('"') for tag in tags if tag != "no_tag"]


def _is_list(cell: str) -> bool:
    return cell[0] + cell[-1] == "{}" or (cell[0] == "[" and bool(_QUOTED_LIST.fullmatch(cell)))


def _listed(cell: str) -> list[str]:
    """An array as JSON, Python or PostgreSQL prints it."""
    try:
        return _decode_list(cell)
    except (ValueError, msgspec.MsgspecError):
        inner = cell[1:-1].strip().replace("\n", " ")
        quote = "'" if cell[0] == "[" else '"'
        try:
            return next(
                csv.reader([inner], quotechar=quote, escapechar="\\", skipinitialspace=True)
            )
        except csv.Error:
            return [cell]
