"""Run docs/integration.md from top to bottom. In an output block, `…` stands for anything."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.needs import ROOT, program
from tests.support.server import environment

pytestmark = pytest.mark.kafka

GUIDE = ROOT / "docs/integration.md"
EXAMPLE = re.compile(r"```(python|sh)\n(.*?)```\n(?:\n```text\n(.*?)```)?", re.DOTALL)
RUNNERS = {"python": [sys.executable, "-c"], "sh": ["bash", "-o", "pipefail", "-ec"]}


def test_every_example_prints_what_the_guide_shows(cluster):
    program("kcat"), program("curl")
    [worker] = cluster.start()
    prefix = cluster.kafka.prefix
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    variables = environment({"TAGTIDE_KAFKA__PREFIX": prefix, "PATH": path})

    def here(text):
        text = text.replace("127.0.0.1:9092", cluster.kafka.broker)
        text = text.replace("http://127.0.0.1:8080", worker.wait_for("listening")["url"])
        return re.sub(r"tagtide(?=\.(bookmarks|follows|recommendations)\b)", prefix, text)

    examples = EXAMPLE.findall(GUIDE.read_text())
    assert len(examples) == len(re.findall("```(?:python|sh)", GUIDE.read_text())) > 0
    for language, code, shown in examples:
        command = [*RUNNERS[language], here(code)]
        done = subprocess.run(command, env=variables, capture_output=True, text=True, timeout=180)
        assert done.returncode == 0, f"{code}\n{done.stderr}"
        pattern = ".*".join(map(re.escape, here(shown).strip().split("…")))
        assert re.fullmatch(pattern, done.stdout.strip()), f"{code}\nprinted\n{done.stdout}"
        cluster.rest()
