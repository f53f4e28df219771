"""A data folder: a FORMAT file that gives the version, and RocksDB's files under `tables`."""

import os
from pathlib import Path

from tagtide_core.errors import DataFolderError

FORMAT = 1
FORMAT_FILE = "FORMAT"
TABLES = "tables"


def is_data_folder(folder: Path) -> bool:
    """Whether the folder holds Tagtide's data. Raises if this release cannot read it."""
    marker = folder / FORMAT_FILE
    if not marker.exists():
        return False
    name, _, version = marker.read_text(errors="replace").strip().partition(" ")
    if name != "tagtide" or not version.isdecimal():
        raise DataFolderError(f"{marker} is damaged, or is not Tagtide's")
    if int(version) != FORMAT:
        raise DataFolderError(
            f"{folder} has format {version} and this release reads format {FORMAT};"
            " open it with a newer release of Tagtide"
        )
    return True


def make_folder(folder: Path) -> None:
    # Only the owner may enter, since private bookmarks are kept here.
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)


def write_format(folder: Path) -> None:
    unfinished = folder / f"{FORMAT_FILE}.new"
    with unfinished.open("w") as file:
        file.write(f"tagtide {FORMAT}\n")
        file.flush()
        os.fsync(file.fileno())
    unfinished.replace(folder / FORMAT_FILE)
