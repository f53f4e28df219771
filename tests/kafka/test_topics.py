"""Topic names, creation and checks."""

from datetime import UTC, datetime

import pytest
from aiokafka import TopicPartition
from aiokafka.admin import NewTopic

from tagtide.kafka import BrokerError, ensure_topics, open_admin
from tagtide.settings import load_settings
from tagtide.worker.founding import Founding
from tagtide.worker.session import starting_cursor
from tagtide_core.errors import SettingsError


async def create(kafka, name, partitions, configs):
    async with open_admin(kafka) as admin:
        await admin.create_topics([NewTopic(name, partitions, 1, None, configs)])


def test_a_topic_may_have_a_name_of_its_own():
    names = load_settings(kafka={"prefix": "app", "topics": {"tags": "labels"}}).kafka.names
    assert names.inputs == ("app.bookmarks", "labels", "app.follows")
    assert names.dead_letters == "app.dead-letters"


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"broker": "localhost"}, "expected HOST:PORT"),
        ({"broker": "kafka://user:secret@host:9092"}, "expected HOST:PORT"),
        ({"password": "secret"}, "go together"),
        ({"topics": {"facts": "tagtide.tags"}}, "may share a name"),
    ],
)
def test_settings_that_cannot_work_are_refused_without_echoing_a_secret(given, cause):
    with pytest.raises(SettingsError, match=cause) as refusal:
        load_settings(kafka=given)
    assert "secret" not in str(refusal.value)


@pytest.mark.kafka
async def test_missing_topics_are_made_to_match_those_that_exist(kafka):
    await create(kafka, kafka.names.shards, 5, {})
    counts = await ensure_topics(kafka)
    assert [counts[name] for name in kafka.names] == [3, 3, 3, 5, 5, 1, 5]
    assert await ensure_topics(kafka) == counts


@pytest.mark.kafka
async def test_a_facts_topic_that_would_expire_is_refused_with_the_remedy(kafka):
    await create(kafka, kafka.names.facts, 3, {"cleanup.policy": "compact,delete"})
    with pytest.raises(BrokerError, match=r"--add-config cleanup.policy=compact,max.compaction"):
        await ensure_topics(kafka)


@pytest.mark.kafka
async def test_more_replicas_than_brokers_is_explained(kafka):
    with pytest.raises(BrokerError, match=r"cannot create the topic .* replication factor"):
        await ensure_topics(kafka.model_copy(update={"replication": 3}))


@pytest.mark.parametrize(
    ("topic", "partition", "start"), [("old", 0, 40), ("old", 1, 0), ("new", 0, 900)]
)
def test_without_a_commit_only_a_new_topic_starts_wherever_it_begins(topic, partition, start):
    founding = Founding(1, "id", 0, 3, {"old": [40]})
    cursor = starting_cursor(TopicPartition(topic, partition), None, founding, earliest=900)
    assert cursor == (start, datetime.min.replace(tzinfo=UTC))
