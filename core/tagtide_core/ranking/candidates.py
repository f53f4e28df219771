"""A set of candidate items, each with a weight that grows as evidence for it is added."""

from typing import Annotated

import numpy as np

from tagtide_core.native.arrays import grown, part
from tagtide_core.native.bundle import Bundle, Ints, Records
from tagtide_core.native.compile import inline_step, step

CANDIDATE = np.dtype([("item", "i4"), ("weight", "f8")], align=True)


class Candidates(Bundle):
    found: Annotated[Records, CANDIDATE]
    size: int
    slots: Ints
    """A hash table of place + 1. Unlike a table by item, it fits the processor's cache."""
    shift: int


@step
def clear_candidates(candidates: Candidates, most: int) -> None:
    """Empty the set, and make room for `most` items."""
    bits = 4
    while 1 << bits < 4 * most:
        bits += 1
    candidates.found = grown(candidates.found, most)
    candidates.slots = grown(candidates.slots, 1 << bits)
    candidates.slots[: 1 << bits] = 0
    candidates.size, candidates.shift = 0, 32 - bits


@inline_step
def _slot(candidates: Candidates, item: int) -> int:
    slots, found = candidates.slots, candidates.found
    slot = (item * 0x9E3779B1 & 0xFFFFFFFF) >> candidates.shift
    while slots[slot] and found[slots[slot] - 1].item != item:
        slot = (slot + 1) & (0xFFFFFFFF >> candidates.shift)
    return slot


@inline_step
def is_candidate(candidates: Candidates, item: int) -> bool:
    return bool(candidates.slots[_slot(candidates, item)])


@inline_step
def add_weight(candidates: Candidates, item: int, weight: float) -> int:
    """Returns the item's place among the candidates."""
    slots, found, slot = candidates.slots, candidates.found, _slot(candidates, item)
    if slots[slot] == 0:
        found[candidates.size].item, found[candidates.size].weight = item, 0.0
        candidates.size += 1
        slots[slot] = candidates.size
    place: int = slots[slot] - 1
    found[place].weight += weight
    return place


@inline_step
def each_candidate(candidates: Candidates) -> Records:
    view: Records = part(candidates.found, 0, candidates.size)
    return view
