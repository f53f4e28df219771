"""Give the users, items or tags that one request meets places from 1 up, and pick their best."""

import numpy as np

from tagtide_core.native.arrays import Array, grown, part
from tagtide_core.native.best import Best, offer, picks, reset
from tagtide_core.native.bundle import Bundle, Floats, Ints
from tagtide_core.native.compile import inline_step, lean_step, step
from tagtide_core.native.names import Names

ABSENT = 0
_BUCKETS = 512
_MARGIN = 1e-8
"""More than rounding moves a weight by."""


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
    weights = part(roster.weights, 0, roster.size + 1)
    reset(best, limit)
    _offer_between(best, roster, names, _contested(weights, limit)[0], np.inf)


@step
def narrow(roster: Roster, names: Names, limit: int, best: Best) -> None:
    """Keep only those that `choose` would take. They get new places, in no order, and no weight."""
    weights, numbers = part(roster.weights, 0, roster.size + 1), roster.numbers
    low, high = _contested(weights, limit)
    reset(best, limit - int(np.count_nonzero(weights > high)))
    _offer_between(best, roster, names, low, high)
    for pick in picks(best):
        weights[pick.note] = np.inf
    places, kept = roster.places, 0
    for place in range(1, len(weights)):
        number, stays = numbers[place], weights[place] > high
        weights[place] = 0.0
        numbers[np.uint32(kept + 1)] = number
        kept += stays
        places[np.uint32(number)] = kept * stays
    roster.size = kept


@lean_step
def _offer_between(best: Best, roster: Roster, names: Names, low: float, high: float) -> None:
    weights, numbers = part(roster.weights, 0, roster.size + 1), roster.numbers
    for place in range(1, len(weights)):
        if low < weights[place] <= high:
            offer(best, names, numbers[place], weights[place], 0, place)


@step
def _contested(weights: Floats, limit: int) -> tuple[float, float]:
    """A narrow range: what is heavier is among the heaviest `limit`, and what is lighter is not."""
    heaviest = _MARGIN
    for weight in weights:
        heaviest = max(heaviest, weight)
    counts, scale = np.zeros(_BUCKETS + 1, np.int32), _BUCKETS / heaviest
    for weight in weights:
        counts[np.uint32(max(weight, 0.0) * scale)] += 1
    bucket = _BUCKETS
    while bucket > 0 and counts[bucket] < limit:
        limit -= counts[bucket]
        bucket -= 1
    return max(bucket / scale - _MARGIN, 0.0), (bucket + 1) / scale + _MARGIN
