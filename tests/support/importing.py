"""Read a file the way `tagtide import` does, and keep everything that it said."""

from dataclasses import dataclass

from tagtide.importers import ImportOptions, Tally, read_events
from tagtide_schemas import Bookmark, Tag


@dataclass
class Reading:
    events: list
    tally: Tally
    rejects: list
    notes: list

    @property
    def bookmarks(self):
        """(tags, ISO time, private) by (user, item)."""
        tags = {}
        for event in self.events:
            if isinstance(event, Tag):
                tags.setdefault((event.user, event.item), set()).update(event.tags)
        return {
            (e.user, e.item): (
                sorted(tags.get((e.user, e.item), ())),
                e.ts.isoformat().removesuffix("+00:00"),
                e.private,
            )
            for e in self.events
            if isinstance(e, Bookmark)
        }


def read_path(path, **options):
    rejects, notes = [], []
    tally = Tally(rejects.append, notes.append)
    events = list(read_events(path, options=ImportOptions(**options), tally=tally))
    return Reading(events, tally, [r.removeprefix(f"{path}:").strip() for r in rejects], notes)
