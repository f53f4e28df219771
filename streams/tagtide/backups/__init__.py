"""Copy a data folder, even while a worker writes to it. Backing up and restoring are both this."""

import os
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from tagtide.backups.live_copy import copy_tables
from tagtide_core.engine import Engine, Stats
from tagtide_core.errors import DataFolderError
from tagtide_core.settings import ModelSettings
from tagtide_core.store.base import Table
from tagtide_core.store.folder import FORMAT_FILE, TABLES, is_data_folder, write_format
from tagtide_core.store.rocks import RocksStore

_UNFINISHED = ".tagtide-unfinished-"


def copy_data_folder(source: Path, target: Path) -> Stats:
    """`target` must be new or empty. It is filled only once the copy has been read back whole."""
    try:
        if not is_data_folder(source):
            raise DataFolderError(f"{source} is not a Tagtide data folder or backup")
        if target.resolve().is_relative_to(source.resolve()):
            raise DataFolderError(f"{target} is not outside {source}; choose another place")
        with _all_or_nothing(target) as copy:
            copy_tables(source / TABLES, copy / TABLES)
            write_format(copy)
            return _checked(copy, source)
    except OSError as error:
        raise DataFolderError(f"cannot copy {source} to {target}: {error}") from None


@contextmanager
def _all_or_nothing(target: Path) -> Iterator[Path]:
    # A folder that exists may be a mounted volume, which cannot be replaced or renamed into.
    exists = target.exists()
    if exists and any(
        not entry.name.startswith((_UNFINISHED, "lost+found")) for entry in target.iterdir()
    ):
        raise DataFolderError(f"{target} is not empty; move it aside, or name a new folder")
    beside = target if exists else target.parent
    beside.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=_UNFINISHED, dir=beside) as unfinished:
        copy = Path(unfinished, "copy")
        copy.mkdir(mode=0o700)
        yield copy
        for path in (*copy.rglob("*"), copy):
            _sync(path)
        # Renaming onto a folder fails if something has filled it meanwhile.
        if exists:
            (copy / TABLES).rename(target / TABLES)
            (copy / FORMAT_FILE).rename(target / FORMAT_FILE)
        else:
            copy.rename(target)
    _sync(beside)


def _checked(copy: Path, source: Path) -> Stats:
    try:
        store = RocksStore(copy, create=False)
        try:
            for table in Table:
                deque(store.scan(table), maxlen=0)  # reading a block verifies its checksum
        finally:
            store.close()
        # Closing an engine also completes an erasure that the files still show.
        with Engine(copy, ModelSettings(), create=False) as engine:
            return engine.stats()
    except DataFolderError as error:
        raise DataFolderError(f"the copy of {source} failed its check: {error}") from None


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
