"""Workers that come, go, die and freeze, under continuous load."""

import random
import shutil
import time

import pytest

from tests.support.load import Load
from tests.support.server import eventually
from tests.support.verifier import verify

pytestmark = pytest.mark.kafka


def test_sigterm_hands_over_with_nothing_read_twice(cluster):
    with Load(cluster) as load:
        first, second = cluster.start(2)
        load.let_through(600)
        first.stop()
        load.let_through(600)
    verify(cluster)
    second.stop()
