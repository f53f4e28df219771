"""Whose list to recompute next, and the kernels through which the refresher keeps its books."""

import numpy as np

from tagtide_core.graph.tables import Graph, has_list
from tagtide_core.native.arrays import grown
from tagtide_core.native.bundle import Bundle, Ints
from tagtide_core.native.compile import inline_step, kernel, lean_step
from tagtide_core.ranking.draft import Draft, start
from tagtide_core.refresh.agenda import (
    ACTORS,
    COUNTS,
    LANES,
    NEIGHBORHOODS,
    QUICK_CAUSES,
    REMOVALS,
    SWEEP,
    leave_lane,
    length_of,
    mark,
    open_agenda,
    settle,
    unmark,
)
from tagtide_core.refresh.rules import FIRST_CAUSE, Tracker, read_journal, trace
from tagtide_core.refresh.watch import UNREPORTED, remember

NOBODY, TRACED = -1, -2
_ACTOR_TURNS = 3
"""Of every four, if they want them."""
_ROTA = LANES
"""Not a lane: the users who wait in NEIGHBORHOODS or COUNTS, in the order of their numbers. Under
steady load the lanes keep serving the busiest users; this reaches everyone once a round."""
_PATIENT = [
    lane
    for first in (NEIGHBORHOODS, COUNTS, NEIGHBORHOODS, SWEEP)
    for lane in (first, _ROTA, _ROTA)
]
_WHEEL = np.array([lane for last in _PATIENT for lane in (*[REMOVALS] * 8, QUICK_CAUSES, last)])
"""The other turns go round this wheel, past the lanes that have no work."""
_ROTA_STEPS = 64
_CAUSES_A_TURN = 8


class Turns(Bundle):
    tracker: Tracker
    turn: int
    spoke: int
    rota: int
    allowance: int
    """How many more lists the sweep may recompute for now."""
    blank: Draft


@kernel
def open_turns(turns: Turns, batch: int) -> None:
    open_agenda(turns.tracker.agenda, batch)
    start(turns.blank)


@kernel
def after_batch(turns: Turns, graph: Graph, batch: int) -> None:
    settle(turns.tracker.agenda, batch - 1)
    read_journal(turns.tracker, graph, batch)


@kernel
def track(turns: Turns, graph: Graph, users: Ints, wanted: Ints, again: bool, batch: int) -> None:
    """Start or stop tracking each user. With `again`, report their lists even if unchanged."""
    tracker = turns.tracker
    agenda, watch = tracker.agenda, tracker.watch
    agenda.users = grown(agenda.users, graph.users.count)
    watch.lists = grown(watch.lists, graph.users.count)
    for at, user in enumerate(users):
        status = agenda.users[user]
        if status.tracked == wanted[at] and not again:
            continue
        tracker.tracked += wanted[at] - status.tracked
        status.tracked, status.seen = wanted[at], 0
        if not status.tracked:
            unmark(agenda, user)
            remember(watch, graph, user, turns.blank)
        watch.lists[user].digest = UNREPORTED
        # A list that was never reported is behind on the newest batch, however settled that was.
        if status.tracked and agenda.settled >= batch:
            agenda.waiting.size, agenda.settled = 0, batch - 1
        mark(agenda, user, NEIGHBORHOODS, batch, batch)


@kernel
def next_user(turns: Turns, graph: Graph) -> int:
    """A user to recompute; or TRACED, if the turn went to causes; or NOBODY."""
    lane = _next_lane(turns)
    if lane == NOBODY:
        return NOBODY
    if lane == _ROTA:
        return turns.rota
    agenda, traced = turns.tracker.agenda, 0
    while length_of(agenda, lane) and traced < _CAUSES_A_TURN:
        entry = leave_lane(agenda, lane)
        if entry >= FIRST_CAUSE:
            trace(turns.tracker, graph, entry, lane)
            traced += 1
            if lane == SWEEP:  # one round for each allowance, however few lists it has
                turns.allowance = min(turns.allowance, length_of(agenda, lane))
        else:
            agenda.users[entry].lanes &= ~(1 << lane)
            if agenda.users[entry].since:
                turns.allowance -= lane == SWEEP
                return entry
    return TRACED


@lean_step
def _next_lane(turns: Turns) -> int:
    turns.turn = (turns.turn + 1) % 4
    if turns.turn < _ACTOR_TURNS and _has_work(turns, ACTORS):
        return ACTORS
    for _ in range(len(_WHEEL)):
        turns.spoke = (turns.spoke + 1) % len(_WHEEL)
        lane: int = _WHEEL[turns.spoke]
        if _rota_finds_user(turns) if lane == _ROTA else _has_work(turns, lane):
            return lane
    return ACTORS if _has_work(turns, ACTORS) else NOBODY


@lean_step
def _rota_finds_user(turns: Turns) -> bool:
    users = turns.tracker.agenda.users
    for _ in range(min(_ROTA_STEPS, len(users))):
        turns.rota = turns.rota + 1 if turns.rota + 1 < len(users) else 0
        if users[turns.rota].since and users[turns.rota].lanes & (1 << NEIGHBORHOODS | 1 << COUNTS):
            return True
    return False


@inline_step
def _has_work(turns: Turns, lane: int) -> bool:
    return length_of(turns.tracker.agenda, lane) > 0 and (lane != SWEEP or turns.allowance > 0)


@kernel
def finish(turns: Turns, graph: Graph, user: int, draft: Draft, batch: int) -> tuple[int, bool]:
    """The oldest batch that the list missed, or 0 if unchanged; and whether there is a list."""
    agenda = turns.tracker.agenda
    since, listed = agenda.users[user].since, has_list(graph, user)
    unmark(agenda, user)
    agenda.users[user].seen = batch
    changed = remember(turns.tracker.watch, graph, user, draft if listed else turns.blank)
    return since if changed else 0, listed


@kernel
def allow(turns: Turns, lists: int) -> None:
    turns.allowance = lists


@kernel
def progress(turns: Turns, batch: int) -> tuple[int, int, bool]:
    """How much work waits, the newest settled batch, and whether any can be done now."""
    agenda = turns.tracker.agenda
    settle(agenda, batch)
    has_work = False
    for lane in range(LANES):
        has_work |= _has_work(turns, lane)
    return agenda.pending, agenda.settled, agenda.pending > 0 and has_work
