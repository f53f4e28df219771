"""The evidence for each shortlisted item. docs/blend.md has a table of these signals."""

import numpy as np

from tagtide_core.blend.circle import Circle
from tagtide_core.blend.people import People, thinning
from tagtide_core.blend.roster import Roster, place_of
from tagtide_core.blend.shortlist import MONTH, nearness
from tagtide_core.blend.taste import HALF_YEAR, Taste
from tagtide_core.graph.damping import damped
from tagtide_core.graph.tables import Graph
from tagtide_core.native.best import picks
from tagtide_core.native.bundle import Records
from tagtide_core.native.compile import lean_step
from tagtide_core.native.rows import row, size
from tagtide_core.ranking.draft import REASONS
from tagtide_core.settings import SIGNALS

EVIDENCE = np.dtype([(name, "f8") for name in SIGNALS] + [("via", "i8", REASONS)])
"""One item's signals, none below 0, and the closest members of the circle who saved it."""

_YEAR = 9000
"""In hours, with some slack for data that is dated by the month."""


@lean_step
def measure_circle(
    graph: Graph, taste: Taste, people: People, circle: Circle, items: Roster, evidence: Records
) -> None:
    """Who in the circle saved each item, how they are tied to the user, and when they saved it."""
    last_hour = taste.last_hour
    for member in picks(circle.members):
        tie, bookmarks = people.ties[member.note], row(graph.saved, member.number)
        thin, containment = thinning(len(bookmarks)), tie.shared / (len(bookmarks) + 2)
        tag_neighbor = thin * circle.similarity[member.note] ** 2
        for bookmark in bookmarks:
            place = place_of(items, bookmark.key)
            if place:
                item = evidence[place]
                if item.circle_savers < REASONS:
                    item.via[int(item.circle_savers)] = member.number
                item.circle_savers += 1
                item.closeness += member.value
                item.overlap += tie.overlap**3
                item.recent_overlap += tie.recent_overlap**2
                item.rare_overlap += tie.rare_overlap
                item.containment = max(item.containment, containment)
                item.friends += thin * tie.friend
                item.friends_of_friends += thin * tie.common_friends
                item.tag_neighbors += tag_neighbor
                item.timely += member.value * nearness(last_hour, bookmark.value, MONTH)
                item.fresh += nearness(last_hour, bookmark.value, HALF_YEAR)
                item.stale += bookmark.value < last_hour - _YEAR
    for place in range(1, items.size + 1):
        item = evidence[place]
        item.popularity = size(graph.savers, items.numbers[place])
        item.circle_share = item.circle_savers / (item.popularity + 1)
        item.fresh /= item.circle_savers + 2
        item.stale /= item.circle_savers + 2


@lean_step
def measure_tags(graph: Graph, taste: Taste, items: Roster, evidence: Records) -> None:
    """How each item's tags match the user's."""
    tags, interests = taste.tags, taste.interests
    for place in range(1, items.size + 1):
        own = rare = recent = saved = squares = 0.0
        uses = covered = 0
        for tag in row(graph.item_tags, items.numbers[place]):
            interest, strength = interests[place_of(tags, tag.key)], damped(tag.value)
            own += strength * interest.own
            rare += tag.value * interest.rare
            recent += strength * interest.recent
            saved += strength * interest.saved
            squares += strength**2
            uses += tag.value
            covered += tag.value * (interest.own > 0)
        if uses:
            item, norm = evidence[place], np.sqrt(squares)
            item.own_tags, item.recent_tags, item.saved_tags = (
                own / norm,
                recent / norm,
                saved / norm,
            )
            item.rare_tags, item.tag_coverage = rare, covered / uses
            item.tag_volume, item.tags_per_save = norm, uses / item.popularity
