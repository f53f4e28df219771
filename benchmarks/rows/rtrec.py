"""One bookmark and then its author's list, against rtrec's SLIM."""

import json
import subprocess
import sys
from pathlib import Path

from benchmarks.bench import Bench
from benchmarks.results import Outcome, Unavailable, faster
from benchmarks.rows.updates import PLACES, recommenders, sample_saves
from tagtide_core.settings import ModelSettings

REQUIREMENT = "rtrec==0.2.7"
ROOT = Path(__file__).parents[2]
ENVIRONMENT = ROOT / ".cache" / "rtrec"
"""Apart from the project's, since rtrec brings pandas and scikit-learn and needs a compiler."""


def run(bench: Bench) -> Outcome:
    name = "lastfm"
    platform, saves = bench.platform(name), sample_saves(bench, name)
    users, items = platform.saves.nonzero()
    workload = {
        "history": list(zip(users.tolist(), items.tolist(), strict=True)),
        "saves": [(save.user, save.item) for save in saves],
        "top": ModelSettings().top,
        "clock": bench.clock.__name__,
    }
    script = [_python(), ROOT / "benchmarks" / "peers" / "slim.py"]
    output = subprocess.check_output(script, input=json.dumps(workload), text=True)
    with recommenders(bench, name, saves) as contestants:
        ours = bench.race(saves, *contestants)
    return Outcome(
        [
            faster(
                f"Apply and recommend, {platform.name}, {place}",
                seconds,
                f"rtrec SLIM, {mode}",
                theirs,
                at_least=2,
            )
            for mode, theirs in json.loads(output).items()
            for place, seconds in zip(PLACES, ours, strict=True)
        ]
    )


def _python() -> Path:
    python = ENVIRONMENT / "bin" / "python"
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", ENVIRONMENT], check=True)
    if subprocess.run([python, "-m", "pip", "install", "--quiet", REQUIREMENT]).returncode:
        raise Unavailable(f"{REQUIREMENT} did not install")
    return python
