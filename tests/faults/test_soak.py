"""A long run of seeded faults. SOAK_SEED, SOAK_EVENTS and SOAK_KILLS change it."""

import os
import random
import shutil
import time
from collections import Counter

import pytest

from tests.support.cluster import Cluster
from tests.support.kafka_fixtures import new_broker
from tests.support.load import Load
from tests.support.verifier import verify

SEED = int(os.environ.get("SOAK_SEED", 1))
EVENTS = int(os.environ.get("SOAK_EVENTS", 1_000_000))
KILLS = int(os.environ.get("SOAK_KILLS", 50))
ROUNDS = 2
WORKERS = 3


@pytest.mark.soak
@pytest.mark.timeout(4 * 3600)
def test_every_list_is_exact_after_each_round_of_faults(kafka, tmp_path):
    chance, tally, began = random.Random(SEED), Counter(), time.monotonic()
    broker = new_broker(tmp_path / "broker")
    # The janitor and compaction run throughout, so wiped workers rebuild from a compacted log.
    hurried = {
        "broker": broker.address,
        "partitions": 6,
        "compaction_lag": 20,
        "cleanup_interval": 120,
    }
    with broker, Cluster(kafka.model_copy(update=hurried), tmp_path) as cluster:
        load = Load(cluster, SEED, rate=1500, witness_every=200, users=600, items=3000, tags=60)
        workers = cluster.start(WORKERS)

        def kill(worker):
            # Mostly at work in the group; sometimes still catching up.
            worker.wait_for(
                "assigned shards" if chance.random() < 0.75 else "following the facts log"
            )
            time.sleep(chance.uniform(0, 3))
            assert worker.running, f"a worker ended by itself:\n{worker.log}"
            worker.kill()
            tally["kills"] += 1
            if chance.random() < 0.12:
                shutil.rmtree(worker.data, ignore_errors=True)
                tally["wiped folders"] += 1
            worker.start()

        def terminate(worker):
            worker.joined().stop()
            worker.start()

        def freeze(worker):
            worker.joined().freeze()
            time.sleep(cluster.settings["kafka"]["session_timeout"] + chance.uniform(1, 4))
            worker.thaw()

        def restart_broker(_):
            broker.stop()
            broker.start()

        for number in range(1, ROUNDS + 1):
            faults = [kill] * -(-KILLS // ROUNDS) + [terminate, freeze] * 2 + [restart_broker]
            with load:
                for fault in chance.sample(faults, len(faults)):
                    workers.append(workers.pop(chance.randrange(WORKERS - 1)))  # not the last again
                    fault(workers[-1])
                    tally[fault.__name__] += fault is not kill
                load.let_through(EVENTS * number // ROUNDS - load.sent)
            for worker in workers:
                assert worker.running, f"a worker ended by itself:\n{worker.log}"
            events = verify(cluster, healing=True, seconds=1800)
            print(
                f"\nround {number}, {time.monotonic() - began:,.0f} s: {len(events):,} events,"
                f" {len(cluster.lists()):,} lists, all exact; {dict(+tally)}"
            )
    assert load.sent >= EVENTS
    assert tally["kills"] >= KILLS
