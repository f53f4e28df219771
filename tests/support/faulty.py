"""`python -m tests.support.faulty FAULT ARGUMENT serve …` is `tagtide serve …` with one fault."""

import itertools
import os
import signal
import sys
import time
from pathlib import Path

from tagtide.cli import main
from tagtide.worker import replica
from tagtide_core.engine import Engine
from tagtide_core.refresh import Refresher
from tagtide_core.store.rocks import RocksStore


def launcher(fault, argument):
    """For `Worker.start`."""
    return "tests.support.faulty", fault.__name__, str(argument)


def die_after_write(number):
    """kill -9 just after that write to RocksDB, where chance would seldom land."""
    write, writes = RocksStore.write, itertools.count(1)

    def write_then_die(store, changes):
        write(store, changes)
        if next(writes) == int(number):
            os.kill(os.getpid(), signal.SIGKILL)

    RocksStore.write = write_then_die


def stall_scoring_while(file):
    refresh = Refresher.refresh

    def stalled(refresher, *limits):
        if Path(file).exists():
            time.sleep(0.01)
            return []
        return refresh(refresher, *limits)

    Refresher.refresh = stalled


def crawl_through_the_log_while(file):
    apply, replica.BATCH_RECORDS = Engine.apply, 10

    def slowly(engine, events, notes=None):
        time.sleep(0.3 if notes and Path(file).exists() else 0)
        return apply(engine, events, notes)

    Engine.apply = slowly


if __name__ == "__main__":
    globals()[sys.argv.pop(1)](sys.argv.pop(1))
    main()
