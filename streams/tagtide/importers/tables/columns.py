"""Find a table's header, and tell which column holds what."""

import csv
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from tagtide.importers.source import Source

_LINKS = "url href link uri address"
_USUAL_NAMES = {  # by field, best first, in lower case without punctuation
    "user": "user userid uid username owner ownerid account accountid member memberid login",
    "item": f"item itemid {_LINKS} itemurl bookmarkurl urlid linkid movieid artistid articleid "
    "bookid productid resource resourceid bookmark bookmarkid",
    "tags": "tags tagnames taglist labels keywords",
    "tag": "tag tagname tagvalue label keyword tagid",
    "ts": "ts timestamp createdat created timeadded dateadded addedat added adddate savedat saved "
    "bookmarkedat taggedat followedat datecreated createddate createdon datetime date time since "
    "updatedat",
    "private": "private isprivate",
    "public": "public ispublic shared isshared",
    "visibility": "visibility privacy",
    "deleted": "deleted isdeleted deletedat",
    "type": "type event eventtype action",
    "target": "target targetid targetuser targetuserid followee followeeid followed followedid "
    "followeduserid following followingid follows friend friendid contact contactid to touser",
    "title": "title",
}
_FOLLOWER_NAMES = "follower followerid followeruserid source sourceid from fromuser"
_DELIMITERS = ",\t;|"
_MAX_LINES_ABOVE = 50
_MAX_COLUMNS = 1000

FIELDS = tuple(_USUAL_NAMES)


class Header(NamedTuple):
    line: int
    delimiter: str
    names: list[str]
    columns: dict[str, int]
    """Positions by field."""

    def has(self, *names: str) -> bool:
        return set(names) <= {plain(name) for name in self.names}

    @property
    def holds_links(self) -> bool:
        return plain(self.names[self.columns["item"]]) in _LINKS.split()


def plain(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.casefold())


def find_header(source: Source, given: Mapping[str, str]) -> Header:
    """The first line that names the columns. Spreadsheets often have a title above it."""
    candidates = []
    for number, line in enumerate(source.head.split("\n")[:_MAX_LINES_ABOVE], 1):
        delimiter = max(_DELIMITERS, key=line.count)
        with suppress(csv.Error):
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
            names = [cell.strip() for cell in cells]
            candidates.append(Header(number, delimiter, names, _columns(names, given)))
    # A title may be a column's name too, so a line that names one column is the last resort.
    usable = [header for header in candidates if header.columns.keys() & {"item", "target"}]
    header = next((h for h in usable if len(h.columns) > 1), usable[0] if usable else None)
    if header is None:
        widest = max(candidates, key=lambda h: (len(h.columns), len(h.names)), default=None)
        raise source.unreadable(
            "is not JSON, a bookmark export or a table with a header that names an item or "
            f"a followed user (found {', '.join(widest.names if widest else [])[:200]!r}); "
            "name a table's columns with --column item=NAME"
        )
    _check(source, header, given)
    return header


def _columns(names: list[str], given: Mapping[str, str]) -> dict[str, int]:
    free = {plain(name): position for position, name in reversed(list(enumerate(names)))}
    columns = {f: free[plain(name)] for f, name in given.items() if name and plain(name) in free}
    free = {name: position for name, position in free.items() if position not in columns.values()}

    def take(field: str, usual: str) -> None:
        name = next((name for name in usual.split() if name in free), None)
        if name and field not in given and field not in columns:
            columns[field] = free.pop(name)

    if "target" not in given:
        take("item", _USUAL_NAMES["item"])
    if "item" not in columns:
        take("user", _FOLLOWER_NAMES)
        take("target", _USUAL_NAMES["target"])
        if "user" in columns and "user" not in given:  # `user,follower` lists who follows `user`
            take("target", _USUAL_NAMES["user"])
    for field, usual in _USUAL_NAMES.items():
        if field not in ("item", "target") and not (field == "tag" and "tags" in columns):
            take(field, usual)
    return columns


def _check(source: Source, header: Header, given: Mapping[str, str]) -> None:
    if len(header.names) > _MAX_COLUMNS:
        raise source.unreadable(f"has more than {_MAX_COLUMNS:,} columns", header.line)
    for field, name in given.items():
        if name and field not in header.columns:
            found = ", ".join(header.names)[:200]
            raise source.unreadable(f"has no column {name!r}, only {found!r}", header.line)
    names = [plain(name) for name in header.names]
    for position in header.columns.values():
        if names.count(names[position]) > 1:
            name = header.names[position]
            raise source.unreadable(f"has two columns named {name!r}; rename one", header.line)
