"""Merge a batch of events into the stored facts, and work out what that changes."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any

from tagtide_core.facts.bookmark import BookmarkFacts
from tagtide_core.facts.effects import NO_EFFECT, bookmark_effect, link_effect
from tagtide_core.facts.item import ItemFacts
from tagtide_core.facts.link import LinkFacts
from tagtide_core.facts.records import (
    ACCOUNT,
    BOOKMARK,
    ITEM,
    LINK,
    Facts,
    decode_bookmark,
    decode_item,
    decode_link,
    decode_user,
    digest,
    encode,
    scan_facts,
)
from tagtide_core.facts.user import UserFacts
from tagtide_core.graph.changes import Changes
from tagtide_core.store.base import Store, Table, Write
from tagtide_schemas.events import Block, EraseUser, Event, Follow, Item, Unblock, Unfollow, User
from tagtide_schemas.fields import NEVER

_LINK_EVENTS = frozenset({Follow, Unfollow, Block, Unblock})
_USER_EVENTS = frozenset({User, EraseUser})
_PLAIN_ACCOUNT = UserFacts("")

Positions = list[int]
"""The places in the batch of the events that concern one record."""


class Merge:
    """One batch. It only reads the store; the caller commits `writes` and applies `changes`."""

    def __init__(self, store: Store, events: Sequence[Event]) -> None:
        self._store = store
        self._events: Sequence[Any] = events
        self.writes: list[Write] = []
        self.changes = Changes()
        self.outdated: Positions = []
        """The events that newer facts contradict."""
        self.waiting_tags = 0
        """How many more tags now wait for their bookmark."""
        self.erases = False

        self._users: dict[str, Positions] = {}
        self._items: dict[str, Positions] = {}
        self._bookmarks: dict[tuple[str, str], Positions] = {}
        self._links: dict[tuple[str, str], Positions] = {}
        self._owners: dict[str, bytes] = {}
        self._accounts: dict[str, UserFacts] = {}
        self._was_hidden: dict[str, bool] = {}
        """The users whose erasure or suspension changes in this batch."""

    def run(self) -> Iterator[tuple[Facts, Positions]]:
        """Yields each record as it now stands, with its events."""
        self._group()
        # Accounts come first: they decide what the user's other events count for.
        yield from self._merge_accounts()
        if self._bookmarks:
            yield from self._merge_bookmarks()
        if self._links:
            yield from self._merge_links()
        if self._items:
            yield from self._merge_items()

    def _group(self) -> None:
        for position, event in enumerate(self._events):
            kind = type(event)
            if event.ts is None:
                raise ValueError("the engine takes dated events; stamp them with a Clock")
            if kind is Item:
                self._items.setdefault(event.item, []).append(position)
            elif kind in _LINK_EVENTS:
                self._links.setdefault(_pair(event.user, event.target), []).append(position)
            elif kind in _USER_EVENTS:
                self._users.setdefault(event.user, []).append(position)
            else:
                self._bookmarks.setdefault((event.user, event.item), []).append(position)

    def _merge_accounts(self) -> Iterator[tuple[Facts, Positions]]:
        if self._users:
            self._load_accounts(set(self._users))
        for user, positions in self._users.items():
            before = self._accounts[user]
            facts = self._accounts[user] = UserFacts(
                user, before.erased, before.hidden_set, before.hidden
            )
            for position in positions:
                if not facts.merge(self._events[position], self._events[position].ts):
                    self.outdated.append(position)
            self.writes.append((Table.FACTS, self._owners[user] + ACCOUNT, encode(facts)))
            if (facts.erased, facts.hidden) != (before.erased, before.hidden):
                self._was_hidden[user] = before.hidden
                self._revisit(user, erased=facts.erased != before.erased)
            yield facts, positions
        users = {user for user, _ in self._bookmarks}.union(*self._links)
        self._load_accounts(users.difference(self._users))

    def _load_accounts(self, users: set[str]) -> None:
        owners = {user: digest(user) for user in users}
        self._owners |= owners
        stored = self._store.read(Table.FACTS, [owner + ACCOUNT for owner in owners.values()])
        for user, value in zip(owners, stored, strict=True):
            self._accounts[user] = decode_user(value) if value else _PLAIN_ACCOUNT

    def _revisit(self, user: str, erased: bool) -> None:
        self.erases |= erased
        for facts in scan_facts(self._store, self._owners[user]):
            if isinstance(facts, BookmarkFacts):
                self._bookmarks.setdefault((user, facts.item), [])
            elif isinstance(facts, LinkFacts) and erased:
                self._links.setdefault(_pair(user, facts.target), [])

    def _merge_bookmarks(self) -> Iterator[tuple[Facts, Positions]]:
        events, owners = self._events, self._owners
        keys = [owners[user] + BOOKMARK + digest(item) for user, item in self._bookmarks]
        records = zip(
            self._bookmarks.items(), keys, self._store.read(Table.FACTS, keys), strict=True
        )
        for ((user, item), positions), key, stored in records:
            account = self._accounts[user]
            if stored is None:
                facts, before = BookmarkFacts(user, item), NO_EFFECT
            else:
                facts = decode_bookmark(stored)
                before = bookmark_effect(facts, self._was_hidden.get(user, account.hidden))
                if user in self._was_hidden:
                    facts.forget(account.erased)
            for position in positions:
                event = events[position]
                if event.ts <= account.erased or not facts.merge(event, event.ts):
                    self.outdated.append(position)
            hour, excluded, tags, waiting = after = bookmark_effect(facts, account.hidden)
            if after != before:
                self.waiting_tags += waiting - before[3]
                if after[:3] != before[:3]:
                    self.changes.bookmark(
                        user, item, hour, excluded, tags - before[2], before[2] - tags
                    )
            is_blank = after == NO_EFFECT and facts == BookmarkFacts(user, item)
            self._write(key, stored, None if is_blank else encode(facts))
            yield facts, positions

    def _merge_links(self) -> Iterator[tuple[Facts, Positions]]:
        """Both directions of a pair are kept or dropped together, so an erasure finds both."""
        directions = [ends for pair in self._links for ends in (pair, pair[::-1])]
        keys = [self._owners[user] + LINK + self._owners[target] for user, target in directions]
        stored = self._store.read(Table.FACTS, keys)
        for place, ((first, second), positions) in enumerate(self._links.items()):
            both = slice(2 * place, 2 * place + 2)
            blank = [LinkFacts(first, second), LinkFacts(second, first)]
            sides = [
                decode_link(value) if value else LinkFacts(*ends)
                for value, ends in zip(stored[both], directions[both], strict=True)
            ]
            before = link_effect(*sides)
            for facts in sides:
                own = [
                    position for position in positions if self._events[position].user == facts.user
                ]
                self._merge_link(facts, own)
                yield facts, own
            if (after := link_effect(*sides)) != before:
                self.changes.link(first, second, *after)
            for facts, key, value in zip(sides, keys[both], stored[both], strict=True):
                self._write(key, value, None if sides == blank else encode(facts))

    def _merge_link(self, facts: LinkFacts, positions: Positions) -> None:
        user_erased: datetime = self._accounts[facts.user].erased
        target_erased = self._accounts[facts.target].erased
        if self._was_hidden:
            facts.forget(user_erased, target_erased)
        for position in positions:
            event = self._events[position]
            if event.ts <= user_erased or not facts.merge(event, event.ts, target_erased):
                self.outdated.append(position)

    def _merge_items(self) -> Iterator[tuple[Facts, Positions]]:
        keys = [digest(item) + ITEM for item in self._items]
        records = zip(self._items.items(), keys, self._store.read(Table.FACTS, keys), strict=True)
        for (item, positions), key, stored in records:
            facts = decode_item(stored) if stored else ItemFacts(item)
            was_hidden = facts.hidden
            for position in positions:
                if not facts.merge(self._events[position], self._events[position].ts):
                    self.outdated.append(position)
            if facts.hidden != was_hidden:
                self.changes.item(item, facts.hidden)
            self._write(
                key, stored, None if facts.titled == facts.hidden_set == NEVER else encode(facts)
            )
            yield facts, positions

    def _write(self, key: bytes, stored: bytes | None, value: bytes | None) -> None:
        if value != stored:
            self.writes.append((Table.FACTS, key, value))


def _pair(user: str, other: str) -> tuple[str, str]:
    return (user, other) if user < other else (other, user)
