"""The `import` command."""

import sys
from collections import deque
from collections.abc import Iterable
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from tagtide.cli.options import Broker, Config
from tagtide_core.errors import TagtideError


def _option(name: str, metavar: str | None, text: str) -> Any:
    return typer.Option(name, metavar=metavar, help=text, show_default=False)


def import_files(
    paths: Annotated[
        list[Path], typer.Argument(metavar="PATH...", help="Use - for standard input.")
    ],
    data: Annotated[Path | None, _option("--data", "DIR", "Load into this data folder.")] = None,
    broker: Broker = None,
    url: Annotated[str | None, _option("--url", "URL", "Post to this running worker.")] = None,
    wait: Annotated[bool, _option("--wait", None, "Return once the lists are published.")] = False,
    dry_run: Annotated[bool, _option("--dry-run", None, "Only check and count.")] = False,
    show: Annotated[bool, _option("--print", None, "A dry run that writes the events.")] = False,
    user: Annotated[str | None, _option("--user", "ID", "The owner of a personal export.")] = None,
    public: Annotated[
        bool, _option("--public", None, "Share bookmarks that have no private marker.")
    ] = False,
    as_of: Annotated[
        str | None, _option("--as-of", "TIME", "Date all rows anew: a date, or now.")
    ] = None,
    canonical_urls: Annotated[
        bool, _option("--canonical-urls", None, "Merge spellings of one web address.")
    ] = False,
    column: Annotated[
        list[str] | None,
        _option("--column", "FIELD=NAME", "Which column holds a field; repeatable."),
    ] = None,
    tag_separator: Annotated[
        str | None, _option("--tag-separator", "TEXT", "What stands between the tags in a cell.")
    ] = None,
    dates: Annotated[
        Literal["day-first", "month-first", "epoch", "spreadsheet"] | None,
        _option("--dates", None, "How to read dates that could mean two things."),
    ] = None,
    encoding: Annotated[str, _option("--encoding", "NAME", "If it is not UTF-8.")] = "utf-8",
    config: Config = None,
) -> None:
    """Load events, tables, bookmark exports or a HetRec folder."""
    from tagtide.importers import ImportOptions, read_records
    from tagtide.importers.console import ImportConsole, total_bytes
    from tagtide.importers.destinations import deliver
    from tagtide.settings import load_settings
    from tagtide_schemas import encode_event

    dry_run |= show
    destinations = sum(given is not None for given in (data, broker, url))
    if destinations > 1 or not (destinations or dry_run):
        raise typer.BadParameter("give one of --data, --broker and --url, or --dry-run")
    settings = load_settings(config, kafka={"broker": broker})
    options = ImportOptions(
        user=None if user is None else checked_user(user),
        as_of=None if as_of is None else _moment(as_of),
        public=public,
        canonical_urls=canonical_urls,
        columns=dict(map(_column, column or ())),
        tag_separator=tag_separator,
        dates=dates,
        encoding=_encoding(encoding),
    )
    console = ImportConsole()
    records = console.tracked(read_records(paths, options, console.tally), total_bytes(paths))
    if show:
        write_lines(map(encode_event, chain.from_iterable(records)))
    else:
        with console.showing_progress():
            if dry_run:
                deque(records, maxlen=0)
            else:
                deliver(records, data or url, settings, console, wait)
    console.summarize(options, dry_run)
    if console.tally.rejected:
        raise typer.Exit(1)


def write_lines(lines: Iterable[bytes]) -> None:
    try:
        sys.stdout.buffer.writelines(line + b"\n" for line in lines)
        sys.stdout.buffer.flush()
    except BrokenPipeError:
        raise  # the reader had enough, and the command ends quietly
    except OSError as error:
        raise TagtideError(f"cannot write the output: {error.strerror}") from None


def checked_user(user: str) -> str:
    from tagtide_schemas.fields import MAX_USER_LENGTH, InvalidEvent, checked_id

    try:
        return checked_id(user, "user", MAX_USER_LENGTH)
    except InvalidEvent as error:
        raise typer.BadParameter(str(error)) from None


def _moment(text: str) -> datetime:
    from tagtide.importers.dates import read_date
    from tagtide_schemas import InvalidEvent
    from tagtide_schemas.intake import MAX_TIME_AHEAD

    now = datetime.now(UTC)
    try:
        moment = now if text.lower() == "now" else read_date(text)
    except InvalidEvent:
        problem = "expected now, or a time such as 2024-12-31T23:59:59Z"
        raise typer.BadParameter(problem, param_hint="--as-of") from None
    if moment - now > MAX_TIME_AHEAD:
        raise typer.BadParameter(f"{moment.isoformat()} is in the future", param_hint="--as-of")
    return moment


def _column(pair: str) -> tuple[str, str]:
    from tagtide.importers.tables.columns import FIELDS

    field, equals, name = pair.partition("=")
    if field not in FIELDS or not equals:
        problem = f"expected FIELD=NAME, where the fields are {', '.join(FIELDS)}"
        raise typer.BadParameter(problem, param_hint="--column")
    return field, name


def _encoding(name: str) -> str:
    try:
        "a".encode(name)
    except (LookupError, UnicodeError):
        raise typer.BadParameter(f"{name!r} is unknown", param_hint="--encoding") from None
    return name
