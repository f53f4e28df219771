"""A platform's follows and bookmarks as arrays, from which every contestant is loaded."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from tagtide_schemas import Bookmark, Event, Follow

START = datetime(2024, 1, 1, tzinfo=UTC)
PAUSE = timedelta(minutes=10)
Numbers = NDArray[np.integer]


def pairs(rows: Numbers, columns: Numbers, shape: tuple[int, int]) -> csr_array:
    """A matrix with sorted rows that counts how often each pair occurs."""
    coordinates = rows.astype(np.int32), columns.astype(np.int32)
    return csr_array((np.ones(len(rows), np.int32), coordinates), shape=shape)


def row(matrix: csr_array, number: int) -> Numbers:
    columns: Numbers = matrix.indices[matrix.indptr[number] : matrix.indptr[number + 1]]
    return columns


def row_numbers(matrix: csr_array) -> Numbers:
    """The row of each stored entry."""
    return np.repeat(np.arange(matrix.shape[0], dtype=np.int32), np.diff(matrix.indptr))


@dataclass(frozen=True)
class Platform:
    """Users, items and tags are numbered in the code-point order of their names."""

    name: str
    users: list[str]
    tags: list[str]
    item_name: Callable[[int], str]
    follows: csr_array
    """Users by the users they follow."""
    saves: csr_array
    """Users by items. Its stored entries, in order, are the bookmarks."""
    tagging: csr_array
    """Bookmarks by tags."""

    @property
    def event_count(self) -> int:
        return int(self.follows.nnz + self.saves.nnz)

    def user_tags(self) -> csr_array:
        return self._count_tags(row_numbers(self.saves), self.saves.shape[0])

    def item_tags(self) -> csr_array:
        return self._count_tags(self.saves.indices, self.saves.shape[1])

    def _count_tags(self, owners: Numbers, size: int) -> csr_array:
        rows = owners[row_numbers(self.tagging)]
        return pairs(rows, self.tagging.indices, (size, len(self.tags)))

    def history(self) -> Iterator[Event]:
        """Every follow, then every bookmark, a user at a time as in a database dump."""
        for user, target in zip(*self.follows.nonzero(), strict=True):
            yield Follow(self.users[user], self.users[target], ts=START)
        for user, (first, end) in zip(self.users, pairwise(self.saves.indptr), strict=True):
            starts = self.tagging.indptr[first : end + 1]
            tags = [self.tags[tag] for tag in self.tagging.indices[starts[0] : starts[-1]].tolist()]
            spans, ts = pairwise((starts - starts[0]).tolist()), START
            for item, span in zip(self.saves.indices[first:end].tolist(), spans, strict=True):
                ts += PAUSE
                yield Bookmark(user, self.item_name(item), tags[slice(*span)], ts=ts)

    def tags_of(self, bookmark: int) -> list[str]:
        return [self.tags[tag] for tag in row(self.tagging, bookmark).tolist()]

    def shape(self) -> dict[str, float]:
        friends = self.follows + self.follows.T
        sample = friends[np.linspace(0, len(self.users) - 1, 500).astype(int)]
        reached = np.diff((sample @ friends + sample).indptr)
        return {
            "users": len(self.users),
            "items": len(np.unique(self.saves.indices)),
            "bookmarks": self.saves.nnz,
            "tag assignments": self.tagging.nnz,
            "follows": self.follows.nnz,
            "items a user": self.saves.nnz / len(self.users),
            "tags a user": self.user_tags().nnz / len(self.users),
            "users within two steps": float((reached - 1).clip(min=0).mean()),
        }
