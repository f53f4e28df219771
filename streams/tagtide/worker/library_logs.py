"""Pass on the Kafka libraries' warnings, but each kind only now and then."""

import logging
import math
import time

QUIET_SECONDS = 60  # during an outage, every client logs a failure ten times a second
# Below WARNING they log the records themselves. Faust warns of what is normal here.
LEVELS = {"aiokafka": logging.WARNING, "faust": logging.ERROR, "mode": logging.ERROR}


class _Sparing(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self._passed_at: dict[tuple[str, int], float] = {}

    def emit(self, record: logging.LogRecord) -> None:
        place, now = (record.pathname, record.lineno), time.monotonic()
        if now - self._passed_at.get(place, -math.inf) > QUIET_SECONDS:
            self._passed_at[place] = now
            logging.getLogger().handle(record)


def spare_library_logs() -> None:
    for name, level in LEVELS.items():
        logger = logging.getLogger(name)
        logger.setLevel(level)
        logger.handlers, logger.propagate = [_Sparing()], False
