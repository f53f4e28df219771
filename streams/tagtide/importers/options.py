"""What the user tells us about their files."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

DateStyle = Literal["day-first", "month-first", "epoch", "spreadsheet"]


@dataclass(frozen=True)
class ImportOptions:
    user: str | None = None
    """The owner of a personal export."""
    as_of: datetime | None = None
    """The time of every snapshot row, in place of its own."""
    public: bool = False
    """Whether bookmarks that lack a private marker are public."""
    canonical_urls: bool = False
    columns: Mapping[str, str] = field(default_factory=dict)
    """Header names by field. An empty name says that the table lacks the field."""
    tag_separator: str | None = None
    dates: DateStyle | None = None
    encoding: str = "utf-8"
