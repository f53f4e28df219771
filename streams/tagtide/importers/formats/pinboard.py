"""Pinboard's JSON export."""

import re
from collections.abc import Iterator

import msgspec

from tagtide.importers.dates import read_date
from tagtide.importers.formats.json_values import json_values
from tagtide.importers.options import ImportOptions
from tagtide.importers.privacy import is_private, strictest, without_private_tags
from tagtide.importers.snapshot import Bookmarks
from tagtide.importers.source import Source
from tagtide.importers.tally import Record


class _Post(msgspec.Struct):
    href: str
    time: str | int | None = None
    tags: str | list[str] | None = None
    shared: str | bool | int | None = None
    private: str | bool | int | None = None
    """Not Pinboard's own, but other tools write posts like these."""


_decode_post = msgspec.json.Decoder(_Post).decode


def is_pinboard(head: str) -> bool:
    return bool(re.search(r'"href"\s*:', head)) and not re.search(r'"type"\s*:', head)


def read_pinboard(source: Source, options: ImportOptions) -> Iterator[Record]:
    bookmarks = Bookmarks(source, options)
    owner = bookmarks.owner()
    for number, value in json_values(source):
        try:
            post = _decode_post(value)
            if not bookmarks.skips(link := post.href.strip()):
                tags = post.tags.split() if isinstance(post.tags, str) else post.tags or []
                ts = options.as_of or read_date(str(post.time or "").strip(), options.dates)
                yield bookmarks.row(owner, link, without_private_tags(tags), ts, _private(post))
        except (ValueError, msgspec.MsgspecError, RecursionError) as error:
            source.reject(number, error)


def _private(post: _Post) -> bool | None:
    marks = (("public", post.shared, "shared"), ("private", post.private, "private"))
    return strictest(
        is_private(marker, str(value), label) for marker, value, label in marks if value is not None
    )
