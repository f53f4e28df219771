"""Run `tagtide serve` as a process of its own."""

import json
import os
import subprocess
import sys
import time
import uuid

import httpx

PATIENCE = 400  # the first start compiles the kernels


def eventually(check, seconds=120):
    """The first true result of `check`."""
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, f"still false after {seconds} s"
        time.sleep(0.05)
    return result


def serve_command(data, *flags):
    return [sys.executable, "-m", "tagtide", "serve", "--data", str(data), *map(str, flags)]


def environment(extra=None):
    inherited = {key: value for key, value in os.environ.items() if not key.startswith("TAGTIDE_")}
    return {**inherited, **(extra or {})}


class Server:
    """Keeps its state in `folder/data`. Entering waits until it is ready."""

    def __init__(self, folder, *flags, env=None):
        self.data = folder / "data"
        self._log = folder / f"serve-{uuid.uuid4().hex[:8]}.log"
        self._command = serve_command(self.data, "--port", 0, *flags)
        self._env = environment(env)

    def __enter__(self):
        self._log.parent.mkdir(parents=True, exist_ok=True)
        with self._log.open("wb") as log:
            self.process = subprocess.Popen(self._command, env=self._env, stderr=log)
        token = self._env.get("TAGTIDE_HTTP__TOKEN")
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        self.client = httpx.Client(headers=headers, timeout=120, trust_env=False)
        try:
            self.url = self.client.base_url = eventually(self._announced_url, PATIENCE)
            eventually(lambda: self.client.get("/readyz").is_success)
        except BaseException as failure:
            failure.add_note(self.log)
            self.__exit__()
            raise
        return self

    def __exit__(self, *failure):
        self.client.close()
        self.kill()

    @property
    def log(self):
        return self._log.read_text()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def stop(self):
        """Send SIGTERM, and return the exit code."""
        self.process.terminate()
        return self.process.wait(120)

    def _announced_url(self):
        assert self.process.poll() is None, "the worker ended"
        lines = (line for line in self.log.splitlines() if '"message": "listening"' in line)
        return next((json.loads(line)["url"] for line in lines), None)
