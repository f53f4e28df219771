"""Short ways to write dated events."""


def event(kind, ts=10, **fields):
    return {"type": kind, "ts": ts, **fields}


def save(user, item, *tags, ts=10, **more):
    return event("bookmark", ts, user=user, item=item, tags=list(tags), **more)


def unsave(user, item, ts=20):
    return event("unbookmark", ts, user=user, item=item)


def follow(user, target, ts=10):
    return event("follow", ts, user=user, target=target)


def community(name, size=6):
    """A ring of friends who each saved four items that nobody else did."""
    users = [f"{name}{number}" for number in range(size)]
    events = [follow(user, users[place - 1]) for place, user in enumerate(users)]
    return events + [save(user, f"{user}/{n}", "shared", name) for user in users for n in range(4)]
