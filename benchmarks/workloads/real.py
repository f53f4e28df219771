"""The HetRec 2011 data sets, as JSON Lines of follows and bookmarks."""

import gzip
from pathlib import Path

import numpy as np

from benchmarks.results import Unavailable
from benchmarks.workloads.platform import Numbers, Platform, pairs
from tagtide_schemas import Bookmark, Event, Follow, decode_event


def load(name: str, folder: Path, stem: str) -> Platform:
    """Both parts of a split together."""
    events: list[Event] = []
    for part in ("train", "test"):
        path = folder / f"{stem}.{part}.jsonl.gz"
        if not path.exists():
            raise Unavailable(f"needs {path}; name its folder with --datasets")
        with gzip.open(path) as lines:
            events += map(decode_event, lines)
    follows = [(e.user, e.target) for e in events if isinstance(e, Follow)]
    saved = sorted((e.user, e.item, e.tags or []) for e in events if isinstance(e, Bookmark))

    users = sorted({user for pair in follows for user in pair} | {user for user, _, _ in saved})
    items = sorted({item for _, item, _ in saved})
    tags = sorted({tag for _, _, on_it in saved for tag in on_it})
    return Platform(
        name,
        users,
        tags,
        items.__getitem__,
        follows=pairs(
            _numbers(users, [user for user, _ in follows]),
            _numbers(users, [target for _, target in follows]),
            (len(users), len(users)),
        ),
        saves=pairs(
            _numbers(users, [user for user, _, _ in saved]),
            _numbers(items, [item for _, item, _ in saved]),
            (len(users), len(items)),
        ),
        tagging=pairs(
            np.repeat(np.arange(len(saved)), [len(on_it) for _, _, on_it in saved]),
            _numbers(tags, [tag for _, _, on_it in saved for tag in on_it]),
            (len(saved), len(tags)),
        ),
    )


def _numbers(names: list[str], wanted: list[str]) -> Numbers:
    number = {name: position for position, name in enumerate(names)}
    return np.array([number[name] for name in wanted])
