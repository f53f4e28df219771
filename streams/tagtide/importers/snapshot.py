"""The events that a row of a snapshot stands for."""

from datetime import datetime

from tagtide.importers.options import ImportOptions
from tagtide.importers.tally import Record
from tagtide_schemas import Bookmark, Clock, Follow, Item, Tag


class Snapshot:
    """Rows add up: a bookmark never carries `tags`, which would replace another row's."""

    def __init__(self, options: ImportOptions) -> None:
        self._clock = Clock()

    def bookmark(
        self, user: str, item: str, tags: list[str], ts: datetime, private: bool | None = None
    ) -> Record:
        saved = self._clock.stamp(Bookmark(user=user, item=item, private=private, ts=ts))
        return (saved, Tag(user=user, item=item, tags=tags, ts=ts)) if tags else (saved,)

    def follow(self, user: str, target: str, ts: datetime) -> Record:
        return (self._clock.stamp(Follow(user=user, target=target, ts=ts)),)

    def title(self, item: str, title: str, ts: datetime) -> Record:
        return (self._clock.stamp(Item(item=item, title=title, ts=ts)),)
