"""The working arrays of discovery's kernels."""

from tagtide_core.blend.people import People
from tagtide_core.blend.roster import Roster
from tagtide_core.blend.taste import Taste
from tagtide_core.native.best import Best
from tagtide_core.native.bundle import Bundle


class Workspace(Bundle):
    taste: Taste
    people: People
    users: Roster
    items: Roster
    tags: Roster
    # These live here because a kernel's own Best would be freed while its picks are still read.
    pool: Best
    best: Best
