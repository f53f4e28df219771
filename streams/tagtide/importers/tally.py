"""What became of each record that was read."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

from tagtide_core.errors import TagtideError
from tagtide_schemas import Event

Record = tuple[Event, ...]
"""The events that one line, row or link stands for. They are accepted together or not at all."""


class UnreadableInput(TagtideError):
    """The rest of a file cannot be read. The message names the place and the cause."""


def refuse(message: str) -> None:
    raise UnreadableInput(message)


@dataclass
class Tally:
    on_reject: Callable[[str], None] = refuse
    on_note: Callable[[str], None] = lambda note: None
    accepted: int = 0
    rejected: int = 0
    skipped: Counter[str] = field(default_factory=Counter)
    """By cause."""
    outdated: int = 0
    """Accepted records that newer facts contradict, where the state is known."""
    unmarked: int = 0
    """Accepted bookmarks that should have had a private marker and had none."""
    bytes_read: int = 0

    @property
    def read(self) -> int:
        return self.accepted + self.skipped.total() + self.rejected

    def reject(self, message: str) -> None:
        self.rejected += 1
        self.on_reject(message)
