import asyncio

import pytest

from tagtide.client import AsyncReader, BrokerError, Reader
from tests.client.topics import a_list, publish

pytestmark = pytest.mark.kafka

HISTORY = [("zoë/1", a_list("zoë/1", "a")), ("zoë/1", a_list("zoë/1")), ("zoë/1", None)]


def test_lists_and_tombstones_come_typed_and_in_order(kafka):
    publish(kafka, *HISTORY)
    with Reader(kafka, follow=False) as reader:
        assert list(reader) == HISTORY


def test_leaving_the_loop_early_skips_nothing(kafka):
    publish(kafka, *HISTORY)
    with Reader(kafka, follow=False) as reader:
        assert [next(iter(reader)), *reader] == HISTORY


async def test_the_async_reader_can_start_from_now(kafka):
    await asyncio.to_thread(publish, kafka, *HISTORY)
    async with AsyncReader(kafka, from_start=False) as reader:
        await asyncio.to_thread(publish, kafka, ("ben", a_list("ben", "b")))
        assert await anext(aiter(reader)) == ("ben", a_list("ben", "b"))


def test_a_group_resumes_after_what_it_handled(kafka):
    def reader():
        return Reader(kafka, follow=False, group=f"{kafka.prefix}-site")

    publish(kafka, *HISTORY)
    with pytest.raises(ZeroDivisionError), reader() as failing:
        _ = [1 / 0 for _ in failing]
    with reader() as second:
        assert list(second) == HISTORY
    publish(kafka, ("ben", None))
    with reader() as third:
        assert list(third) == [("ben", None)]


def test_a_missing_topic_is_an_error_and_not_silence(kafka):
    with pytest.raises(BrokerError, match="start a worker first"):
        Reader(kafka)
