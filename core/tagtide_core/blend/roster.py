"""Give the users, items or tags that one request meets places from 1 up, and pick their best."""

import numpy as np

from tagtide_core.native.arrays import Array, grown, part
from tagtide_core.native.best import Best, offer, reset
from tagtide_core.native.bundle import Bundle, Floats, Ints
from tagtide_core.native.compile import inline_step, step
from tagtide_core.native.names import Names

ABSENT = 0
_BUCKETS = 512


class Roster(Bundle):
    """A table by number, so that a look-up needs no branch: a miss reads the blank place 0."""

    places: Ints
    numbers: Ints
    weights: Floats
    size: int


@step
def open_roster(roster: Roster, names: Names, most: int) -> None:
    """Empty it, and make room for `most` of the things that `names` numbers."""
    places, numbers = roster.places, roster.numbers
    for place in range(1, roster.size + 1):
        places[np.uint32(numbers[place])] = ABSENT
    most = min(most, names.count)
    roster.places = grown(places, names.count)
    roster.numbers = grown(numbers, most + 1)
    roster.weights = blank(roster.weights, most + 1)
    roster.size = 0


@inline_step
def enroll(roster: Roster, number: int, weight: float) -> int:
    """Add to the number's weight, and return its place."""
    known = roster.places[np.uint32(number)]
    size = roster.size + (known == ABSENT)
    place: int = size if known == ABSENT else known
    roster.size = size
    roster.places[np.uint32(number)] = place
    roster.numbers[np.uint32(place)] = number
    roster.weights[np.uint32(place)] += weight
    return place


@inline_step
def place_of(roster: Roster, number: int) -> int:
    return np.uint32(roster.places[np.uint32(number)])  # type: ignore[return-value]


@step
def blank(array: Array, size: int) -> Array:
    """The array, or a longer one, with its first `size` elements zeroed."""
    array = grown(array, size)
    part(array, 0, size).view(np.uint8).fill(0)
    return array


@step
def choose(best: Best, roster: Roster, names: Names, limit: int) -> None:
    """Fill `best` with the heaviest of those that weigh above 0. A pick's note is its place."""
    reset(best, limit)
    weights, numbers = part(roster.weights, 0, roster.size + 1), roster.numbers
    floor = _floor(weights, limit) if roster.size > limit else 0.0
    for place in range(1, len(weights)):
        if weights[place] > floor:
            offer(best, names, numbers[place], weights[place], 0, place)


@step
def _floor(weights: Floats, limit: int) -> float:
    """A weight safely below the heaviest `limit`, which spares sorting the others in and out."""
    heaviest = 1e-9
    for weight in weights:
        heaviest = max(heaviest, weight)
    counts, scale = np.zeros(_BUCKETS + 1, np.int32), _BUCKETS / heaviest
    for weight in weights:
        counts[np.uint32(max(weight, 0.0) * scale)] += 1
    for bucket in range(_BUCKETS, 0, -1):
        limit -= counts[bucket]
        if limit <= 0:
            return max(bucket / scale - 1e-8, 0.0)
    return 0.0
