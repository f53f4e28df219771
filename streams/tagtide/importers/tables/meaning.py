"""What a table's rows stand for: bookmarks, follows or titles."""

import re
from collections.abc import Callable
from datetime import datetime

from tagtide.importers.dates import date_style, read_date
from tagtide.importers.options import ImportOptions
from tagtide.importers.privacy import MARKERS, VISIBILITIES, is_private, strictest
from tagtide.importers.snapshot import Bookmarks, bookmark_row, follow_row, title_row
from tagtide.importers.source import Source
from tagtide.importers.tables.columns import Header, plain
from tagtide.importers.tables.tags import looks_space_separated, tag_splitter
from tagtide.importers.tally import Record
from tagtide_schemas.fields import EPOCH, InvalidEvent

Cells = list[str]
RowReader = Callable[[Cells], Record | None]
"""Gives None for a row that it skips."""

_HINTS_AT_PRIVACY = re.compile("priv|public(?!at)|visib|secret|hidden|shared$|confiden|^access$")


def row_reader(
    source: Source, header: Header, sample: list[Cells], options: ImportOptions
) -> RowReader:
    at = header.columns
    ts = _time_reader(source, header, sample, options)
    if "item" not in at:
        if "user" not in at:
            raise source.unreadable("does not say who follows; pass --column user=NAME")
        _describe(source, header, "follows", ("user", "target", "ts"))
        return lambda cells: follow_row(cells[at["user"]], cells[at["target"]], ts(cells))
    if at.keys() == {"item", "title"} and _is_catalogue(header, options):
        _describe(source, header, "titles", ("item", "title"))
        return lambda cells: title_row(cells[at["item"]], cells[at["title"]], ts(cells))
    if "user" not in at and options.user is None:
        raise source.unreadable(
            "has no user column; pass --column user=NAME, or --user if it is one person's export"
        )
    _refuse_unread_markers(source, header, sample, options)
    _describe(source, header, "bookmarks", ("user", "item", "tags", "tag", "ts", *MARKERS))
    return _bookmark_reader(
        source, header, _tags_reader(source, header, sample, options), ts, options
    )


def _is_catalogue(header: Header, options: ImportOptions) -> bool:
    """A list of links with titles is more likely one person's, whose titles we do not take."""
    return options.user is None and ("title" in options.columns or not header.holds_links)


def _bookmark_reader(
    source: Source,
    header: Header,
    tags: Callable[[Cells], list[str]],
    ts: Callable[[Cells], datetime],
    options: ImportOptions,
) -> RowReader:
    at = header.columns
    user, item = at.get("user"), at["item"]
    markers = [(marker, at[marker], header.names[at[marker]]) for marker in MARKERS if marker in at]
    bookmarks = Bookmarks(source, options)

    def private(cells: Cells) -> bool | None:
        if len(markers) == 1:
            marker, position, label = markers[0]
            return is_private(marker, cells[position], label)
        return strictest(is_private(marker, cells[at], label) for marker, at, label in markers)

    def personal(cells: Cells) -> Record | None:
        if bookmarks.skips(cells[item]):
            return None
        return bookmarks.row(bookmarks.owner(), cells[item], tags(cells), ts(cells), private(cells))

    if user is None:
        return personal
    if options.user is not None:
        source.note("names its own users, so --user does not apply")
    if markers:
        return lambda cells: bookmarks.row(
            cells[user], cells[item], tags(cells), ts(cells), private(cells)
        )
    return lambda cells: bookmark_row(cells[user], cells[item], tags(cells), ts(cells))


def _time_reader(
    source: Source, header: Header, sample: list[Cells], options: ImportOptions
) -> Callable[[Cells], datetime]:
    position = header.columns.get("ts")
    if options.as_of or position is None:
        return lambda cells: options.as_of or EPOCH
    try:
        style = options.dates or date_style(cells[position] for cells in sample)
    except InvalidEvent as error:
        raise source.unreadable(str(error)) from None
    return lambda cells: read_date(cells[position], style)


def _tags_reader(
    source: Source, header: Header, sample: list[Cells], options: ImportOptions
) -> Callable[[Cells], list[str]]:
    position = header.columns.get("tags", header.columns.get("tag"))
    if position is None:
        return lambda cells: []
    if "tags" not in header.columns and not options.tag_separator:
        return lambda cells: [cells[position]] if cells[position] else []
    examples = [cells[position] for cells in sample]
    split = tag_splitter(header, examples, options.tag_separator)
    if looks_space_separated(examples) and len(split("two words")) == 1:
        source.note("each tags cell is one tag; if spaces separate them, pass --tag-separator ' '")
    return lambda cells: split(cells[position]) if cells[position] else []


def _refuse_unread_markers(
    source: Source, header: Header, sample: list[Cells], options: ImportOptions
) -> None:
    """Ignoring a column that marks bookmarks private would publish them."""
    if any(marker in header.columns or marker in options.columns for marker in MARKERS):
        return
    if "user" not in header.columns and not options.public:
        return
    for position, name in enumerate(header.names):
        values = [cells[position].lower() for cells in sample if cells[position]]
        reads_like_one = 2 * sum(value in VISIBILITIES for value in values) > len(values)
        taken = position in header.columns.values() and position != header.columns.get("type")
        if not taken and (reads_like_one or _HINTS_AT_PRIVACY.search(plain(name))):
            raise source.unreadable(
                f"the column {name[:80]!r} may mark private bookmarks. Name it with --column "
                "private=NAME, public=NAME or visibility=NAME; if it does not, pass "
                "--column private=",
                header.line,
            )


def _describe(source: Source, header: Header, kind: str, fields: tuple[str, ...]) -> None:
    used = {header.columns[f]: f for f in (*fields, "deleted") if f in header.columns}
    pairs = ", ".join(f"{field}={header.names[position]}" for position, field in used.items())
    ignored = ", ".join(name for at, name in enumerate(header.names) if name and at not in used)
    source.note(f"{kind}, with {pairs}" + (f"; not read: {ignored[:200]}" if ignored else ""))
