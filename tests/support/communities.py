"""Short ways to write events, and a platform of communities with tastes of their own."""

from random import Random

DAY = 86_400
START = 1_600_000_000


def save(user, item, *tags, **fields):
    return {"type": "bookmark", "user": user, "item": item, "tags": list(tags), **fields}


def follow(user, target, **fields):
    return {"type": "follow", "user": user, "target": target, **fields}


def communities(topics=("cooking", "coding"), members=30, items=80, saves=12, seed=0):
    """Members are `<topic>-<n>` and items `<topic>/<n>`. Everybody has also saved `hit`."""
    random, events = Random(seed), []
    for topic in topics:
        for member in range(members):
            user = f"{topic}-{member}"
            for other in random.sample(range(members), 2):
                if other != member:
                    events.append(follow(user, f"{topic}-{other}", ts=START))
            events.append(save(user, "hit", "fun", ts=START))
            for number in random.sample(range(items), saves):
                ts = START + random.randrange(1, 300) * DAY
                events.append(save(user, f"{topic}/{number}", topic, f"{topic}{number % 5}", ts=ts))
    return events
