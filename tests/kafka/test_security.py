"""SASL over TLS."""

import pytest

from tagtide.kafka import BrokerError, ensure_topics
from tagtide.settings import KafkaSettings
from tests.support.broker import SASL_PASSWORD, SASL_USER
from tests.support.cluster import Cluster
from tests.support.kafka_fixtures import new_broker
from tests.support.load import Load
from tests.support.server import eventually
from tests.support.verifier import verify

pytestmark = pytest.mark.kafka


@pytest.fixture(scope="module")
def login(tmp_path_factory):
    with new_broker(tmp_path_factory.mktemp("secure-broker"), secure=True) as broker:
        yield {
            "broker": broker.secure_address,
            "ca_file": broker.ca_file,
            "username": SASL_USER,
            "password": SASL_PASSWORD,
        }


def test_a_worker_runs_over_scram_and_a_wrong_password_gives_one_line(login, prefix, tmp_path):
    kafka = KafkaSettings(**login, prefix=prefix, partitions=2, cleanup_interval=2)
    with Cluster(kafka, tmp_path) as cluster:
        cluster.settings["kafka"]["password"] = SASL_PASSWORD
        cluster.settings["service"]["log_level"] = "debug"
        Load(cluster).send(500)
        [worker] = cluster.start()
        verify(cluster)
        eventually(lambda: worker.logged("cleaned the facts log"))
        cluster.command("lag", check=True)
        worker.stop()
        assert SASL_PASSWORD not in worker.log

        cluster.settings["kafka"]["password"] = "not-the-password"
        assert worker.start().failure() == (
            f"tagtide: Kafka at {kafka.broker} refused the SCRAM-SHA-512 login of 'tagtide': "
            "check kafka.username, password and sasl_mechanism"
        )
        assert "not-the-password" not in worker.log


@pytest.mark.parametrize("mechanism", ["PLAIN", "SCRAM-SHA-256"])
async def test_the_other_mechanisms_work_too(login, prefix, mechanism):
    settings = login | {"prefix": prefix, "sasl_mechanism": mechanism}
    assert await ensure_topics(KafkaSettings(**settings))
    with pytest.raises(BrokerError, match=f"refused the {mechanism} login"):
        await ensure_topics(KafkaSettings(**settings | {"password": "wrong"}))


async def test_an_untrusted_certificate_is_named_as_the_cause(login):
    with pytest.raises(BrokerError, match=r"certificate .* is not trusted"):
        await ensure_topics(KafkaSettings(**login | {"ca_file": None}))


async def test_a_client_without_tls_is_told_to_check_it(login):
    with pytest.raises(BrokerError, match="TLS and SASL"):
        await ensure_topics(KafkaSettings(broker=login["broker"]))
