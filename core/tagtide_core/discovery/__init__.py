"""Who to follow, similar items and tag suggestions, from the state that the lists come from."""

from tagtide_core.discovery.answers import SimilarItem, SuggestedTag, SuggestedUser
from tagtide_core.discovery.finder import Discovery

__all__ = ["Discovery", "SimilarItem", "SuggestedTag", "SuggestedUser"]
