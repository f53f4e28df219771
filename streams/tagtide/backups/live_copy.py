"""Copy RocksDB's files as a crash at one moment would leave them, without stopping the writer.

Table files never change, logs only grow, and a file that the state needs is deleted only after the
manifest has grown to say so. Files that were all opened while the manifest stood still are
therefore one consistent state, and they stay readable even if the writer then deletes them.
"""

import shutil
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import BinaryIO

from tagtide_core.errors import DataFolderError

_PATIENCE = 60  # seconds; the manifest moves only at a flush or compaction
_NOT_STATE = ("LOCK", "LOG", "CURRENT", "MANIFEST")


def copy_tables(source: Path, target: Path) -> None:
    target.mkdir(mode=0o700)
    deadline = time.monotonic() + _PATIENCE
    while not _try_to_copy(source, target):
        if time.monotonic() > deadline:
            raise DataFolderError(f"the files in {source} never stood still; try again")
        time.sleep(0.01)


def _try_to_copy(source: Path, target: Path) -> bool:
    with ExitStack() as stack:
        name, manifest = before = _manifest(source)
        files: dict[str, BinaryIO] = {}
        for path in sorted(source.iterdir()):  # so older logs are copied before newer ones
            if not path.name.startswith(_NOT_STATE):
                with suppress(FileNotFoundError):  # unneeded, or else the manifest has moved
                    files[path.name] = stack.enter_context(path.open("rb"))
        if _manifest(source) != before:
            return False
        for file_name, file in files.items():
            with (target / file_name).open("wb") as copy:
                shutil.copyfileobj(file, copy, 1 << 20)
        (target / name).write_bytes(manifest)
        (target / "CURRENT").write_text(f"{name}\n")
        return True


def _manifest(folder: Path) -> tuple[str, bytes]:
    """The name and content of the file that lists which files make up the state."""
    while True:
        current = (folder / "CURRENT").read_bytes()
        name = Path(current.decode(errors="replace").strip()).name
        if not (name.startswith("MANIFEST-") and name.isprintable()):
            raise DataFolderError(f"{folder / 'CURRENT'} is damaged")
        try:
            return name, (folder / name).read_bytes()
        except FileNotFoundError:
            if (folder / "CURRENT").read_bytes() == current:  # otherwise a new one has begun
                raise
