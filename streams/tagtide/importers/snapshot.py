"""The events that a row of a snapshot stands for."""

import re
from datetime import datetime

from tagtide.importers.options import ImportOptions
from tagtide.importers.source import Source
from tagtide.importers.tally import Record
from tagtide_schemas import Bookmark, Clock, Follow, Item, Tag
from tagtide_schemas.fields import MAX_TITLE_LENGTH

_WEB_ADDRESS = re.compile(r"https?://[^\s/?#]", re.IGNORECASE)
_clock = Clock()  # rows are dated already, so it only refuses times in the future


def bookmark_row(
    user: str, item: str, tags: list[str], ts: datetime, private: bool | None = None
) -> Record:
    """Rows add up, so the bookmark has no `tags` field: that would replace another row's tags."""
    saved = _clock.stamp(Bookmark(user=user, item=item, private=private, ts=ts))
    return (saved, Tag(user=user, item=item, tags=tags, ts=ts)) if tags else (saved,)


def follow_row(user: str, target: str, ts: datetime) -> Record:
    return (_clock.stamp(Follow(user=user, target=target, ts=ts)),)


def title_row(item: str, title: str, ts: datetime) -> Record:
    return (_clock.stamp(Item(item=item, title=title[:MAX_TITLE_LENGTH], ts=ts)),)


class Bookmarks:
    """The rules for files in which each bookmark should say whether it is private."""

    def __init__(self, source: Source, options: ImportOptions) -> None:
        self._source = source
        self._options = options

    def owner(self) -> str:
        if self._options.user is None:
            raise self._source.unreadable("is one person's export; name its owner with --user")
        return self._options.user

    def skips(self, link: str) -> bool:
        """Browsers export their queries, scripts and local files among the links."""
        if _WEB_ADDRESS.match(link):
            return False
        self._source.skip("not a web address")
        return True

    def row(
        self, user: str, item: str, tags: list[str], ts: datetime, private: bool | None
    ) -> Record:
        if private is not None:
            return bookmark_row(user, item, tags, ts, private)
        record = bookmark_row(user, item, tags, ts, not self._options.public)
        self._source.tally.unmarked += 1
        return record
