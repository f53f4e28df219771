"""Data folders that are lost, damaged, full, restored or from somewhere else."""

import resource
import shutil

import pytest

from tagtide import Recommender
from tests.support.load import Load
from tests.support.needs import lacking
from tests.support.verifier import verify

pytestmark = pytest.mark.kafka


def test_a_damaged_folder_is_refused_and_a_wiped_one_is_rebuilt(cluster):
    with Load(cluster) as load:
        [worker] = cluster.start()
        load.let_through(600)
        worker.stop()
        for file in (worker.data / "tables").iterdir():
            if file.suffix in (".log", ".sst") and (size := file.stat().st_size) > 1000:
                with file.open("r+b") as damaged:
                    damaged.seek(size // 4)
                    damaged.write(b"\xaa" * 200)
        assert "is damaged" in worker.start().failure()
        shutil.rmtree(worker.data)
        worker.start().joined()
    verify(cluster)


def test_a_disk_that_takes_no_more_stops_the_worker_and_loses_nothing(cluster):
    if not hasattr(resource, "prlimit"):
        lacking("needs Linux, to limit the file sizes of a running process")
    with Load(cluster):
        [worker] = cluster.start()
        resource.prlimit(worker.process.pid, resource.RLIMIT_FSIZE, (100_000, 100_000))
        assert str(worker.data) in worker.failure()
        worker.start().joined()
    verify(cluster)


def test_a_new_worker_starts_from_a_backup_and_catches_up(cluster, tmp_path):
    with Load(cluster) as load:
        [old] = cluster.start()
        load.let_through(600)
        cluster.wait_for_lag(lambda lag: min(lag.shards[0].applied) > 100)
        saved = cluster.command("backup", tmp_path / "backup", "--data", old.data)
        assert saved.returncode == 0, saved.stderr
        load.let_through(600)
    cluster.rest()
    old.stop()
    new = cluster.worker()
    restored = cluster.command("restore", tmp_path / "backup", "--data", new.data)
    assert restored.returncode == 0, restored.stderr
    new.start().joined()
    assert min(new.wait_for("following the facts log")["offsets"]) > 100
    load.send(300)
    verify(cluster, healing=True)


def test_a_folder_that_was_filled_without_kafka_is_refused(cluster):
    worker = cluster.worker()
    embedded = Recommender(worker.data)
    embedded.apply([{"type": "bookmark", "user": "ana", "item": "a"}])
    embedded.close()
    assert "did not come from Kafka" in worker.start().failure()
