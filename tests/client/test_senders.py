"""However the same events are sent, a real worker publishes the reference's lists."""

import json
import subprocess
from datetime import UTC, datetime
from random import Random

import pytest

from tagtide.client import Producer, Reader
from tests.support.broker import kafka_jars
from tests.support.needs import program
from tests.support.random_events import random_history
from tests.support.verifier import expected_lists

pytestmark = pytest.mark.kafka

CODECS = ("gzip", "snappy", "lz4", "zstd")
EVENTS = random_history(Random(4), 900, users=30, items=60)


def kcat(cluster, topic, messages, *flags):
    command = [program("kcat"), "-P", "-b", cluster.kafka.broker, "-t", topic, *flags]
    lines = "".join(f"{json.dumps(message)}\n" for message in messages)
    return subprocess.run(command, input=lines, text=True, capture_output=True, check=True).stderr


def cloud_event(number, event):
    """Its type and time are in the envelope alone."""
    data = {name: value for name, value in event.items() if name not in ("type", "ts")}
    time = datetime.fromtimestamp(event["ts"], UTC).isoformat()
    attributes = {"specversion": "1.0", "id": str(number), "source": "/tests", "time": time}
    return {**attributes, "type": f"tagtide.{event['type']}", "data": data}


def by_our_client(cluster):
    with Producer(cluster.kafka) as producer:
        producer.send_all(EVENTS)


def by_kcat_without_keys(cluster):
    for share, topic in enumerate(cluster.names.inputs):
        kcat(cluster, topic, EVENTS[share::3], "-X", "sticky.partitioning.linger.ms=0")


def in_compressed_batches(cluster):
    for share, codec in enumerate(CODECS):
        flags = ("-X", f"compression.codec={codec}", "-X", "linger.ms=200", "-d", "msg")
        log = kcat(cluster, cluster.names.bookmarks, EVENTS[share :: len(CODECS)], *flags)
        assert f", {codec})" in log  # it falls back to no compression in silence


def as_structured_cloudevents(cluster):
    wrapped = [cloud_event(*numbered) for numbered in enumerate(EVENTS)]
    header = "content-type=application/cloudevents+json"
    kcat(cluster, cluster.names.bookmarks, wrapped[100:], "-H", header)
    kcat(cluster, cluster.names.tags, [wrapped[:100]])


def as_binary_cloudevents(cluster):
    records = []
    for attributes in (cloud_event(*numbered) for numbered in enumerate(EVENTS)):
        data = attributes.pop("data")
        headers = [(f"ce_{name}", value.encode()) for name, value in attributes.items()]
        records.append((cluster.names.bookmarks, data, {"headers": headers}))
    cluster.run(cluster.sending(records))


def in_schema_registry_frames(cluster):
    cluster.send(*(b"\0" + (42).to_bytes(4) + json.dumps(event).encode() for event in EVENTS))


@pytest.mark.parametrize(
    "send",
    [
        by_our_client,
        by_kcat_without_keys,
        in_compressed_batches,
        as_structured_cloudevents,
        as_binary_cloudevents,
        in_schema_registry_frames,
    ],
)
def test_the_same_events_give_the_same_lists(cluster, send):
    cluster.start()
    send(cluster)
    cluster.rest()
    with Reader(cluster.kafka, follow=False) as reader:
        found = {
            user: [(entry.item, entry.source, entry.tags, entry.via) for entry in listed.items]
            for user, listed in dict(reader).items()
            if listed
        }
    assert not cluster.read(cluster.names.dead_letters)
    assert sum(map(len, found.values())) > 300
    assert found == expected_lists(EVENTS, {})


JAVA_PARTITIONER = """
import java.util.HexFormat;
import org.apache.kafka.clients.producer.internals.BuiltInPartitioner;

class Partitions {
    public static void main(String[] keys) {
        for (String key : keys) {
            System.out.println(BuiltInPartitioner.partitionForKey(HexFormat.of().parseHex(key), 3));
        }
    }
}
"""


def test_lists_land_where_the_java_client_would_put_their_keys(cluster, tmp_path):
    users = [f"{stem}{number}" for stem in ("", "a", "zoë/", "用户", "🙂") for number in range(12)]
    cluster.start()
    with Producer(cluster.kafka) as producer:
        for user in users:
            producer.bookmark(user, "item", private=False)
    cluster.rest()
    records = cluster.read(cluster.names.recommendations)
    assert {record.key.decode() for record in records} == set(users)

    (source := tmp_path / "Partitions.java").write_text(JAVA_PARTITIONER)
    java = [program("java", "default-jdk-headless"), "-cp", kafka_jars() / "*", source]
    chosen = subprocess.check_output([*java, *(record.key.hex() for record in records)])
    assert [record.partition for record in records] == [int(line) for line in chosen.split()]
