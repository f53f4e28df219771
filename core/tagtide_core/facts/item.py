"""The facts about an item: its title, and whether it is hidden."""

from collections.abc import Iterator
from datetime import datetime

from msgspec import Struct

from tagtide_schemas.events import Item
from tagtide_schemas.fields import NEVER


class ItemFacts(Struct, omit_defaults=True, gc=False):
    item: str
    titled: datetime = NEVER
    title: str = ""
    hidden_set: datetime = NEVER
    hidden: bool = False

    def merge(self, event: Item, ts: datetime) -> bool:
        """False if newer facts contradict the event. On equal times, the greater value wins."""
        if event.title is not None and (ts, event.title) > (self.titled, self.title):
            self.titled, self.title = ts, event.title
        if event.hidden is not None and (ts, event.hidden) > (self.hidden_set, self.hidden):
            self.hidden_set, self.hidden = ts, event.hidden
        return event.title in (None, self.title) and event.hidden in (None, self.hidden)

    def events(self) -> Iterator[Item]:
        if self.hidden_set != NEVER:
            yield Item(self.item, hidden=self.hidden, ts=self.hidden_set)
        if self.titled != NEVER:
            yield Item(self.item, title=self.title, ts=self.titled)
