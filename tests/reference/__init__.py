"""A plain model of what Tagtide computes, from scratch. It shares no code with the product.

lists = reference_lists(events, {"top": 10, "relation": {...}})
lists["ana"].neighbors   # [Neighbor(user, adj, relation), ...]
lists["ana"].items       # [Entry(item, score, source, tags, via), ...]
"""

from tests.reference.facts import Facts, resolve
from tests.reference.lists import DEFAULTS, Reference, UserList, reference_lists
from tests.reference.rscore import Entry, Neighbor

__all__ = [
    "DEFAULTS",
    "Entry",
    "Facts",
    "Neighbor",
    "Reference",
    "UserList",
    "reference_lists",
    "resolve",
]
