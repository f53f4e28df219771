import json
import socket
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import httpx
import pytest

from tagtide.http import listen
from tagtide.replicas import FACTS_LOG_NOTE
from tagtide.settings import HttpSettings, ModelSettings
from tagtide_core.engine import Engine
from tests.support.api import COMMUNITY, route, save
from tests.support.server import Server, environment, eventually, serve_command

TOKEN = "correct-horse-battery"


def refusal(data, *flags, env=None):
    """The one line with which `serve` gives up."""
    ended = subprocess.run(
        serve_command(data, *flags), env=environment(env), capture_output=True, text=True
    )
    assert (ended.returncode, ended.stdout) == (1, "")
    (line,) = ended.stderr.splitlines()
    return line


def test_kill_9_amid_posts_loses_none_that_was_answered(tmp_path):
    answered, enough = [], threading.Event()

    def post_until_it_dies(server, writer):
        for number in count():
            user = f"{writer}-{number}"
            try:
                response = server.client.post("/v1/events", json=save(user, "x", "kept"))
            except httpx.TransportError:
                return
            assert response.status_code == 200
            answered.append(user)
            if len(answered) >= 200 and not enough.is_set():
                enough.set()
                server.kill()

    with Server(tmp_path) as server, ThreadPoolExecutor(4) as pool:
        for writing in [pool.submit(post_until_it_dies, server, name) for name in "abcd"]:
            writing.result()
    assert len(answered) >= 200
    with Server(tmp_path) as server:
        for user in answered:
            tags = server.client.get(route(user, "tags")).json()["tags"]
            assert tags == [{"tag": "kept", "count": 1}], user


def test_it_logs_json_without_secrets_or_ids_and_stops_cleanly(tmp_path):
    env = {"TAGTIDE_HTTP__TOKEN": TOKEN, "TAGTIDE_SERVICE__LOG_LEVEL": "debug"}
    with Server(tmp_path, env=env) as server:
        assert server.url.startswith("http://127.0.0.1:")
        server.client.post("/v1/events", json=[*COMMUNITY, save("marker", "x", typo=1)])
        server.client.get(route("marker"), params={"token": TOKEN})
        eventually(lambda: "rejected invalid events" in server.log)
        assert "in use" in refusal(server.data, "--port", 0)
        assert server.stop() == 0
    records = [json.loads(line) for line in server.log.splitlines()]
    assert "recommendations" in {record.get("route") for record in records}
    assert records[-1]["message"] == "stopping"
    assert TOKEN not in server.log and "marker" not in server.log


def test_a_kafka_workers_folder_is_refused_without_a_broker(tmp_path):
    with Engine(tmp_path, ModelSettings()) as engine:
        engine.apply([], notes={FACTS_LOG_NOTE: b"{}"})
    assert "--broker" in refusal(tmp_path, "--port", 0)


def test_a_port_in_use_is_refused_before_a_data_folder_is_made(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"port {port} on 127.0.0.1 is in use" in refusal(tmp_path / "data", "--port", port)
    assert not (tmp_path / "data").exists()


@pytest.mark.parametrize("host", ["0.0.0.0", "::"])
def test_an_address_beyond_loopback_is_refused_without_a_token(tmp_path, host):
    assert "TAGTIDE_HTTP__TOKEN" in refusal(tmp_path / "data", "--host", host, "--port", 0)


def test_localhost_by_name_needs_no_token():
    with listen(HttpSettings(host="localhost", port=0)) as listener:
        assert listener.url.startswith("http://127.0.0.1:")


@pytest.mark.parametrize(
    ("variable", "value"),
    [
        ("HTTP__PORT", "70000"),
        ("HTTP__TOKEN", ""),
        ("HTTP__TOKEN", "hush hush hush"),
        ("HTTP__TOKN", "hush-hush-hush"),
        ("HTTP__ALLOWED_HOSTS", '["https://recs.example"]'),
        ("MODEL__ALPHA", "2"),
    ],
)
def test_an_invalid_setting_is_named_and_a_secret_is_not_repeated(tmp_path, variable, value):
    line = refusal(tmp_path / "data", env={f"TAGTIDE_{variable}": value})
    assert f"invalid setting {variable.lower().replace('__', '.')}" in line
    assert "hush" not in line
