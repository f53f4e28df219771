"""The user's circle: the few people whose bookmarks the list draws on."""

from tagtide_core.blend.people import People, tag_similarity
from tagtide_core.blend.roster import choose
from tagtide_core.blend.taste import Taste
from tagtide_core.graph.tables import Graph
from tagtide_core.native.arrays import grown
from tagtide_core.native.best import Best, offer, picks, reset
from tagtide_core.native.bundle import Bundle, Floats
from tagtide_core.native.compile import lean_step, step
from tagtide_core.native.rows import size

POOL = 80
MEMBERS = 64
BOOKMARKS_BUDGET = 8000


class Circle(Bundle):
    pool: Best
    members: Best
    """Closest first. A pick's value is the closeness, and its note the place in `People.met`."""
    similarity: Floats
    """By place in `People.met`, for members: `tag_similarity`."""
    bookmarks: int
    """How many the members have between them."""


@step
def draw_circle(graph: Graph, taste: Taste, people: People, circle: Circle) -> None:
    """closeness = overlap + recent overlap + 0.1 friend + 0.05 common friends + 0.15 tags."""
    weights, ties = people.met.weights, people.ties
    for place in range(1, people.met.size + 1):
        tie = ties[place]
        weights[place] += (
            tie.overlap + tie.recent_overlap + 0.1 * tie.friend + 0.05 * tie.common_friends
        )
    # Comparing tags is the costly part, so only the most promising get that far.
    choose(circle.pool, people.met, graph.users, POOL)
    circle.similarity = grown(circle.similarity, people.met.size + 1)
    reset(circle.members, MEMBERS)
    for person in picks(circle.pool):
        similarity = tag_similarity(graph, taste, person.number)
        circle.similarity[person.note] = similarity
        closeness = person.value + 0.15 * similarity
        offer(circle.members, graph.users, person.number, closeness, 0, person.note)
    _keep_within_budget(graph, circle)


@lean_step
def _keep_within_budget(graph: Graph, circle: Circle) -> None:
    members = picks(circle.members)
    kept = circle.bookmarks = 0
    for member in members:
        bookmarks = circle.bookmarks + size(graph.saved, member.number)
        if bookmarks <= BOOKMARKS_BUDGET:
            members[kept] = member
            kept, circle.bookmarks = kept + 1, bookmarks
    circle.members.size = kept
