"""Send records to Kafka."""

import asyncio
from collections.abc import Callable, Iterable, Iterator

from msgspec.structs import replace

from tagtide.client import Producer
from tagtide.kafka import Lag, wait_until_at_rest
from tagtide.settings import KafkaSettings
from tagtide_schemas import Bookmark, Event, Tag, Untag

_TAGS_AN_EVENT = 500  # so many of the longest tags fit in a message


def send_to_broker(kafka: KafkaSettings, events: Iterable[Event]) -> None:
    with Producer(kafka) as producer:
        producer.send_all(_within_limit(events))


def wait_for_workers(kafka: KafkaSettings, say: Callable[[str], None]) -> None:
    warned = False

    def warn_if_alone(lag: Lag) -> None:
        nonlocal warned
        if not (lag.workers or warned):
            warned = True
            say("The events are in Kafka, but no worker is running. Waiting for `tagtide serve`.")

    asyncio.run(wait_until_at_rest(kafka, warn_if_alone))


def _within_limit(events: Iterable[Event]) -> Iterator[Event]:
    """Folding can lengthen tags until an event that fitted its line no longer fits a message."""
    for event in events:
        if isinstance(event, Bookmark | Tag | Untag) and len(event.tags or ()) > _TAGS_AN_EVENT:
            tags = event.tags or []
            more = Untag if isinstance(event, Untag) else Tag
            yield replace(event, tags=tags[:_TAGS_AN_EVENT])
            yield more(event.user, event.item, tags[_TAGS_AN_EVENT:], ts=event.ts)
        else:
            yield event
