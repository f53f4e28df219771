import math

import pytest

from tests.reference import Reference, reference_lists
from tests.reference.cases import CASES, load_case


@pytest.mark.parametrize("name", CASES)
def test_the_reference_gives_the_known_answers(name):
    events, settings, expected = load_case(name)
    reference = Reference(events, settings | {"fill": False})
    if name != "lastfm":
        assert reference.users == sorted(record["user"] for record in expected)
    for record in expected:
        found = reference.list_of(record["user"])
        assert found.neighbors == [
            (n["user"], pytest.approx(n["adj"], abs=1e-9), n["relation"])
            for n in record["neighbors"]
        ]
        assert found.items == [
            (e["item"], pytest.approx(e["score"], abs=1e-6), "network", e["tags"], e["via"])
            for e in record["items"]
        ]


def save(user, item, *tags, **fields):
    return {"type": "bookmark", "ts": 1, "user": user, "item": item, "tags": tags, **fields}


def test_fill_follows_the_network_with_interests_and_then_popular_items():
    events = [
        {"type": "follow", "ts": 1, "user": "ana", "target": "ben"},
        {"type": "dismiss", "ts": 1, "user": "ana", "item": "dismissed"},
        {"type": "item", "ts": 1, "item": "hidden", "hidden": True},
        save("ana", "own", "go", "web"),
        save("ben", "near", "go"),
        save("cy", "secret", "go", private=True),
        *(save("cy", item, "go") for item in ("dismissed", "hidden", "matching")),
        save("di", "matching", "go", "web"),
        *(save(user, "hit") for user in ("cy", "di", "ed")),
        save("ed", "also"),
    ]
    items = reference_lists(events)["ana"].items
    assert items[0].item == "near"
    assert items[1:] == [
        ("matching", pytest.approx(0.5 * (1 + math.log(2)) + 0.5), "interests", ["go", "web"], []),
        ("hit", 3, "popular", [], []),
        ("also", 1, "popular", [], []),
    ]
    assert len(reference_lists(events, {"top": 2})["ana"].items) == 2


def test_fill_looks_at_ten_tags_and_a_hundred_leaders_of_each():
    events = [save("ana", "own", *"abcdefghijk"), save("ben", "eleventh", "k")]
    events += [save("ben", f"{number:03}", "a") for number in range(101)]
    sources = {e.item: e.source for e in reference_lists(events, {"top": 200})["ana"].items}
    assert (sources["099"], sources["100"]) == ("interests", "popular")
    assert sources["eleventh"] == "popular"
