"""Run the benchmarks. A full-size run on the report's seed rewrites docs/performance.md."""

import argparse
import gc
import inspect
import os
import platform
import re
import signal
import sys
import time
import traceback
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
import uvloop

from benchmarks import results
from benchmarks.bench import Bench
from benchmarks.page import write_page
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
    add("--broker", metavar="HOST:PORT", help="a throwaway broker to use in place of a new one")
    add("--page-only", action="store_true", help="write the page from the recorded rows")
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


def run_row(name: str, bench: Bench, kept: Path) -> None:
    print(f"{name} ...", file=sys.stderr)
    run, start = import_module(f"benchmarks.rows.{name}").run, time.monotonic()
    gc.collect()
    gc.freeze()  # a full collection in the load generator would count as latency
    outcome = uvloop.run(run(bench)) if inspect.iscoroutinefunction(run) else run(bench)
    seconds = time.monotonic() - start
    results.save(kept, name, results.Record(outcome, machine(), bench.seed, seconds))
    print(figure_table(outcome.figures), flush=True)
    print(f"{name} took {seconds:.0f} s", file=sys.stderr)


def main() -> None:
    given = arguments()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that children are ended too
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or each child would compile its libraries
    trial = ROOT / ".cache" / "bench"
    trial.mkdir(parents=True, exist_ok=True)
    is_trial = given.quick or given.tuning
    kept, pages = (trial, trial) if is_trial else (ROOT / "benchmarks" / "recorded", ROOT / "docs")

    failed = []
    # In the checkout, since the system's temporary folder may be in memory.
    with TemporaryDirectory(dir=trial) as scratch, ExitStack() as resources:
        bench = Bench(
            Path(scratch), given.datasets, given.quick, given.tuning, given.broker, resources
        )
        for name in [] if given.page_only else [row for row in ROWS if row in (given.rows or ROWS)]:
            try:
                run_row(name, bench, kept)
            except results.Unavailable as reason:
                print(f"{name} was skipped: {reason}", file=sys.stderr)
            except Exception:  # the other rows are still worth their minutes
                traceback.print_exc()
                failed.append(name)
    page = write_page(results.load(kept, ROWS), ROOT / "docs" / "performance.md", pages)
    print(f"Wrote {page}", file=sys.stderr)
    if failed:
        sys.exit(f"These rows failed, and keep their earlier figures: {', '.join(failed)}")


if __name__ == "__main__":
    main()
