"""Judge a deployment by its input and output topics alone, against the plain reference."""

import json
import time

from tests.reference import reference_lists

TYPES = {"bookmark", "unbookmark", "dismiss", "undismiss", "item", "tag", "untag", "follow",
         "unfollow", "block", "unblock", "user", "erase_user"}  # fmt: skip
HEALING_SECONDS = 20


def input_events(cluster):
    """The valid ones, dated. Tests make an event invalid by its JSON or its type only."""
    events, clocks = [], {}
    for topic in set(cluster.names.inputs):
        for record in cluster.read(topic):
            for event in _parts(record.value):
                valid = isinstance(event, dict) and event.get("type") in TYPES
                if not valid or "ts" not in event:
                    place = topic, record.partition
                    clocks[place] = max(record.timestamp * 1000, clocks.get(place, 0) + 1)
                    event = {"ts": clocks[place], **event} if valid else None
                events += [event] if valid else []
    return events


def _parts(value):
    try:
        message = json.loads(value.decode()) if value and len(value) <= 1 << 20 else None
    except (ValueError, RecursionError):
        message = None
    return message if isinstance(message, list) else [message]


def without_scores(listed):
    return [(e["item"], e["source"], list(e["tags"]), list(e["via"])) for e in listed["items"]]


def expected_lists(events, model):
    return {
        user: [(item, source, [*tags], [*via]) for item, source, tags, via in each.without_scores()]
        for user, each in reference_lists(events, model).items()
    }


def verify(cluster, *, also=(), healing=False, seconds=240):
    """Wait for rest, and compare every list. `also` holds events that are on no input topic.

    Lag cannot show a former owner's late write, so `healing` gives the owner time to notice one.
    """
    cluster.rest(seconds)
    events = [*input_events(cluster), *also]
    expected = expected_lists(events, cluster.settings["model"])
    assert any(expected.values()), "the scenario made no list with entries"
    deadline = time.monotonic() + (HEALING_SECONDS if healing else 0)
    while True:
        found = {user: without_scores(listed) for user, listed in cluster.lists().items()}
        wrong = sorted(
            user for user in {*found, *expected} if found.get(user) != expected.get(user)
        )
        if not wrong:
            return events
        user = wrong[0]
        assert time.monotonic() < deadline, (
            f"{len(wrong)} of {len(expected)} lists differ. {user} has {found.get(user)}, "
            f"and should have {expected.get(user)}"
        )
        time.sleep(0.5)
