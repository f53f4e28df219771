"""A running worker, whichever way its events reach it."""

from tagtide.service.embedded import EmbeddedNode
from tagtide.service.freshness import Change
from tagtide.service.node import Node, Unavailable

__all__ = ["Change", "EmbeddedNode", "Node", "Unavailable"]
