"""The HTTP API, the same for embedded and Kafka workers."""

from tagtide.http.listener import Listener, listen
from tagtide.http.server import serve, serving

__all__ = ["Listener", "listen", "serve", "serving"]
