"""What discovery answers with. Scores compare only within one answer and source."""

from typing import Literal

from msgspec import Struct


class SuggestedUser(Struct):
    user: str
    score: float
    source: Literal["network", "popular"]
    follows_you: bool
    shared_items: int
    """How many of the asking user's newest public bookmarks they have too."""
    tags: list[str]
    """Up to three tags that both use."""
    via: list[str]
    """Up to three friends of both."""


class SimilarItem(Struct):
    item: str
    score: float
    shared_savers: int
    tags: list[str]
    """Up to three tags that both items carry."""


class SuggestedTag(Struct):
    tag: str
    score: float
    user_count: int
    """The user's public bookmarks with this tag."""
    item_count: int
    """The item's public bookmarks with this tag."""
