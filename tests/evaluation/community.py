"""A small seeded platform of two circles, each with its own items and tags."""

import json
import random

from tagtide_schemas import parse_event

DAY = 86_400
START = 1_700_000_000
TOPICS = {"code": ["python", "rust", "testing", "compilers"], "food": ["bread", "soup", "baking"]}


def community(seed=0):
    rng, events = random.Random(seed), []
    for topic, tags in TOPICS.items():
        users = [f"{topic}-{number}" for number in range(12)]
        for user in users:
            for target in rng.sample([other for other in users if other != user], 3):
                events.append({"type": "follow", "ts": START, "user": user, "target": target})
            for item in rng.sample(range(40), 10):
                saved = {"user": user, "item": f"{topic}/{item}", "tags": rng.sample(tags, 2)}
                events.append({"type": "bookmark", "ts": START + rng.randrange(90 * DAY), **saved})
    return events


def parsed(events):
    return [parse_event(event) for event in events]


def written(path, events):
    path.write_text("".join(json.dumps(event) + "\n" for event in events))
    return path
