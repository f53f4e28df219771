"""Where the HTTP API listens, and who may use it."""

from tagtide_core.settings import Section


class HttpSettings(Section):
    host: str = "127.0.0.1"
    port: int = 8080
