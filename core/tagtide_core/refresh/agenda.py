"""The work that waits: users whose lists may be stale, and causes not yet traced to users.

Both wait in lanes, first in, first out. A repeat merges with the one that already waits. A busy
cause is traced once and then queues behind the users that it found, so none of them starves.
"""

from typing import Annotated, Any

import numba
import numpy as np

from tagtide_core.native.bundle import Bundle, Records
from tagtide_core.native.compile import inline_step, lean_step, step
from tagtide_core.native.queue import Queue, dequeue, enqueue

# The lanes, most urgent first.
ACTORS, REMOVALS, NEIGHBORHOODS, COUNTS, SWEEP = range(5)
LANES = 5

STATUS = np.dtype(
    [
        ("since", "i8"),  # the oldest batch that the list may miss, or 0
        ("seen", "i8"),  # the newest batch that the list reflects
        ("tracked", "?"),
        ("lanes", "u1"),  # bits: the lanes that hold an entry for the user
    ],
    align=True,
)
_PAIR = numba.types.UniTuple(numba.int64, 2)


class Agenda(Bundle):
    """An entry of a lane is a user's number, or a cause, which is a larger number."""

    users: Annotated[Records, STATUS]
    causes: Annotated[Any, numba.types.DictType(numba.int64, _PAIR)]
    """For each waiting cause: the oldest and the newest batch that raised it."""
    actors: Queue
    removals: Queue
    neighborhoods: Queue
    counts: Queue
    sweep: Queue

    pending: int
    settled: int
    """No waiting work stems from this batch or an earlier one."""
    waiting: Queue
    """For each batch after `settled`: how much waiting work stems from it."""


@step
def open_agenda(agenda: Agenda, batch: int) -> None:
    agenda.causes = numba.typed.Dict.empty(numba.int64, _PAIR)
    agenda.settled = batch


@step
def lane_of(agenda: Agenda, lane: int) -> Queue:
    return (agenda.actors, agenda.removals, agenda.neighborhoods, agenda.counts, agenda.sweep)[lane]


@inline_step
def mark(agenda: Agenda, user: int, lane: int, oldest: int, newest: int) -> None:
    """The user's list may miss something of the batches from `oldest` to `newest`."""
    status = agenda.users[user]
    if status.tracked and status.seen < newest:
        is_queued = status.lanes & (1 << lane) and 0 < status.since <= oldest
        if not is_queued:
            _queue_user(agenda, user, lane, max(oldest, status.seen + 1))


@step
def _queue_user(agenda: Agenda, user: int, lane: int, since: int) -> None:
    status = agenda.users[user]
    if status.since == 0 or since < status.since:
        _open(agenda, since)
        if status.since:
            _close(agenda, status.since)
        status.since = since
    # An entry stays behind when a more urgent lane serves the user first, and is used again.
    if not status.lanes & (1 << lane):
        status.lanes |= 1 << lane
        enqueue(lane_of(agenda, lane), user)


@lean_step
def unmark(agenda: Agenda, user: int) -> None:
    status = agenda.users[user]
    if status.since:
        _close(agenda, status.since)
        status.since = 0


@step
def raise_cause(agenda: Agenda, cause: int, lane: int, oldest: int, newest: int) -> None:
    if cause in agenda.causes:
        oldest = agenda.causes[cause][0]
    else:
        _open(agenda, oldest)
        enqueue(lane_of(agenda, lane), cause)
    agenda.causes[cause] = (oldest, newest)


@step
def take_cause(agenda: Agenda, cause: int) -> tuple[int, int]:
    """The oldest and the newest batch that raised it."""
    oldest, newest = agenda.causes[cause]
    del agenda.causes[cause]
    _close(agenda, oldest)
    return oldest, newest


@step
def settle(agenda: Agenda, batch: int) -> None:
    """Move `settled` as far as it can go, up to the engine's newest batch."""
    waiting = agenda.waiting
    while waiting.size and waiting.data[waiting.head] == 0:
        dequeue(waiting)
        agenda.settled += 1
    if waiting.size == 0:
        agenda.settled = batch


@step
def _open(agenda: Agenda, batch: int) -> None:
    waiting = agenda.waiting
    while waiting.size < batch - agenda.settled:
        enqueue(waiting, 0)
    waiting.data[waiting.head + batch - agenda.settled - 1] += 1
    agenda.pending += 1


@inline_step
def _close(agenda: Agenda, batch: int) -> None:
    agenda.waiting.data[agenda.waiting.head + batch - agenda.settled - 1] -= 1
    agenda.pending -= 1
