import random

import pytest

from tests.fuzz.targets import TARGETS, TOKENS


def mutated(seeds, chance):
    data = chance.choice(seeds)
    for _ in range(chance.randint(1, 3)):
        at, other = chance.randint(0, len(data)), chance.choice(seeds)
        start = chance.randrange(len(other))
        pieces = (b"", chance.randbytes(1), chance.choice(TOKENS), other[start : start + 12])
        data = data[:at] + chance.choice(pieces) + data[at + chance.choice((0, 0, 1, 5)) :]
    return data


@pytest.mark.parametrize("name", TARGETS)
def test_damaged_input_is_accepted_or_cleanly_rejected(name):
    target, seeds = TARGETS[name]
    chance = random.Random(1)
    for data in (*seeds, *(mutated(seeds, chance) for _ in range(5000))):
        try:
            target(data)
        except Exception as error:
            error.add_note(f"input: {data!r}")
            raise
