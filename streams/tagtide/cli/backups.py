"""Commands that back up and restore a data folder."""

import signal
import sys
from pathlib import Path
from typing import Annotated

import typer

from tagtide.cli.options import Data

commands = typer.Typer()


@commands.command()
def backup(
    to: Annotated[Path, typer.Argument(metavar="BACKUP", help="A new or empty folder.")], data: Data
) -> None:
    """Copy a data folder, even while a worker is using it."""
    _copy(data, to, "Backed up")


@commands.command()
def restore(
    source: Annotated[Path, typer.Argument(metavar="BACKUP", help="A backup.")], data: Data
) -> None:
    """Fill a new or empty data folder from a backup."""
    _copy(source, data, "Restored")


def _copy(source: Path, target: Path, done: str) -> None:
    from tagtide.backups import copy_data_folder

    # Ending by an exception removes the unfinished copy.
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    stats = copy_data_folder(source, target)
    typer.echo(
        f"{done} {stats.users:,} users, {stats.bookmarks:,} public bookmarks and "
        f"{stats.follows:,} follows to {target}.",
        err=True,
    )
