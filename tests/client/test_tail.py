import json
import os
import signal
import subprocess
import sys

import pytest

from tagtide.kafka import DeadLetter
from tagtide_schemas import Rejection
from tagtide_schemas.fields import EPOCH
from tests.client.topics import a_list, publish, write

pytestmark = pytest.mark.kafka

HOSTILE = "\x1b[2J\x9b\n\u202e"


def start_tail(kafka, *arguments):
    return subprocess.Popen(
        [sys.executable, "-m", "tagtide", "tail", "--broker", kafka.broker, *arguments],
        env={**os.environ, "TAGTIDE_KAFKA__PREFIX": kafka.prefix},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def tail(kafka, *arguments):
    process = start_tail(kafka, "--no-follow", *arguments)
    output, messages = process.communicate(timeout=120)
    assert process.returncode == 0, messages
    return output, messages


def test_new_lists_show_as_they_come(kafka):
    publish(kafka, ("ana", a_list("ana", "old")))
    with start_tail(kafka, "--user", "ana", "--json") as process:
        try:
            assert "Following" in process.stderr.readline()
            publish(kafka, ("ben", a_list("ben")))
            publish(kafka, ("ana", a_list("ana", "new")), ("ana", None))
            assert json.loads(process.stdout.readline())["items"][0]["item"] == "new"
            assert json.loads(process.stdout.readline()) == {"user": "ana", "items": None}
        finally:
            process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.stderr.read()


def test_lists_show_their_reasons_and_cannot_drive_the_terminal(kafka):
    write(kafka, kafka.names.recommendations, [(b"key", b"a stray record")])
    publish(kafka, (HOSTILE, a_list(HOSTILE, HOSTILE)), (HOSTILE, None))
    output, messages = tail(kafka)
    assert output.splitlines() == [
        r"\x1b[2J\x9b\n\u202e: list of 2024-05-01 00:00:00 UTC",
        r"  1. \x1b[2J\x9b\n\u202e",
        "     saved by ben; tagged python",
        r"\x1b[2J\x9b\n\u202e: list removed",
    ]
    assert "is not Tagtide's" in messages


def test_dead_letters_show_their_place_reason_and_bytes(kafka):
    letter = DeadLetter.of(Rejection(0, b"\xff\x1b", "user: is missing", EPOCH), "in", 2, 7)
    write(kafka, kafka.names.dead_letters, [(None, letter.encode())])
    assert tail(kafka, "dead-letters")[0] == "in[2]@7: user: is missing\n     \\xff\\x1b\n"
    assert json.loads(tail(kafka, "dead-letters", "--json")[0]) == json.loads(letter.encode())
