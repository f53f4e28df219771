"""How long the command takes to answer."""

import subprocess
import sys
import time
from statistics import median

from benchmarks.bench import Bench
from benchmarks.results import Figure, Outcome


def run(bench: Bench) -> Outcome:
    recommend = ["recommend", bench.platform("lastfm").users[0], "--data", bench.folder("lastfm")]
    return Outcome(
        [
            Figure("`tagtide --help`", _seconds(bench, "--help"), "s", at_most=0.3),
            Figure("`tagtide recommend`, Last.fm", _seconds(bench, *recommend), "s", at_most=2),
        ]
    )


def _seconds(bench: Bench, *arguments: object) -> float:
    times = []
    for _ in range(bench.size(6, 2)):
        start = time.perf_counter()
        subprocess.check_output([sys.executable, "-m", "tagtide", *map(str, arguments)])
        times.append(time.perf_counter() - start)
    return median(times[1:])  # the first run fills the caches
