"""Run the benchmarks. A full-size run on the report's seed rewrites docs/performance.md."""

import argparse
import os
import platform
import re
import sys
import time
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from benchmarks import results
from benchmarks.bench import Bench
from benchmarks.rows import ROWS
from benchmarks.table import figure_table

ROOT = Path(__file__).parents[1]


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("rows", nargs="*", metavar="ROW", help=f"any of {', '.join(ROWS)}; all by default")
    add("--quick", action="store_true", help="tiny sizes, to check that the harness works")
    add("--tuning", action="store_true", help="another seed, and CPU time where one process works")
    add("--datasets", type=Path, default=ROOT.parent / "shared/data/splits", metavar="DIR")
    given = parser.parse_args()
    if unknown := set(given.rows) - set(ROWS):
        parser.error(f"no row is called {', '.join(unknown)}; the rows are {', '.join(ROWS)}")
    return given


def machine() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else None
    return (
        f"{os.cpu_count()} cores ({model[1] if model else platform.machine()}), "
        f"{psutil.virtual_memory().total / 1e9:.0f} GB, {platform.system()}, "
        f"Python {platform.python_version()}"
    )


def main() -> None:
    given = arguments()
    reporting = not (given.quick or given.tuning)
    kept = ROOT / ("benchmarks/results" if reporting else ".cache/bench/results")
    (ROOT / ".cache").mkdir(exist_ok=True)
    with TemporaryDirectory(dir=ROOT / ".cache") as scratch:  # /tmp may not be a disk
        bench = Bench(Path(scratch), given.datasets, given.quick, given.tuning)
        for row in given.rows or ROWS:
            print(f"{row} ...", file=sys.stderr)
            start = time.monotonic()
            try:
                outcome = import_module(f"benchmarks.rows.{row}").run(bench)
            except results.Unavailable as reason:
                print(f"{row} was skipped: {reason}", file=sys.stderr)
                continue
            seconds = time.monotonic() - start
            results.save(kept, row, results.Record(outcome, machine(), bench.seed, seconds))
            print(figure_table(outcome.figures), flush=True)
            print(f"{row} took {seconds:.0f} s", file=sys.stderr)


if __name__ == "__main__":
    main()
