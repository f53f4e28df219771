"""Files that real services wrote, each against a plain reading of its own."""

import csv
import json
import re
from collections import Counter
from datetime import UTC, datetime

import pytest

from tagtide_schemas import Follow, Item, Tag, fold_tag
from tests.support.importing import read_path
from tests.support.needs import shared


def iso(seconds):
    return datetime.fromtimestamp(int(seconds), UTC).isoformat().removesuffix("+00:00")


@pytest.mark.parametrize(
    ("name", "accepted", "skipped", "private"),
    [
        ("linkding/simple_valid_import_file.html", 3, 0, 0),
        ("shaarli-parser/delicious.htm", 5, 0, 1),
        ("shaarli-parser/firefox_nested.htm", 21, 3, 21),
        ("shaarli-parser/internet_explorer_11_nested.htm", 27, 0, 27),
        ("shaarli-parser/netscape_multiline.htm", 3, 0, 0),
        ("shaarli-parser/shaarli.htm", 5, 1, 2),
    ],
)
def test_netscape_files(name, accepted, skipped, private):
    path = shared(f"data/exports/{name}")
    expected = {}
    for anchor in re.findall(r'<A (HREF="http[^>]*)>', path.read_text("utf-8")):
        link = dict(re.findall(r'(\w+)="([^"]*)"', anchor))
        tags = sorted(link["TAGS"].lower().split(",")) if "TAGS" in link else []
        row = (tags, iso(link["ADD_DATE"][:10]), link.get("PRIVATE") != "0")
        expected["ana", link["HREF"].replace("&amp;", "&")] = row
    result = read_path(path, user="ana")
    assert result.bookmarks == expected
    assert (result.tally.accepted, result.tally.read) == (accepted, accepted + skipped)
    assert sum(row[2] for row in result.bookmarks.values()) == private


def test_pinboard():
    path = shared("data/exports/wallabag/pinboard_export")
    assert read_path(path, user="ana").bookmarks == {
        ("ana", post["href"]): (sorted(post["tags"].lower().split()), post["time"][:-1], False)
        for post in json.loads(path.read_bytes())
    }


def test_pocket():
    path = shared("data/exports/wallabag/pocket.csv")
    with path.open(encoding="utf-8", newline="") as file:
        expected = {
            ("ana", row["url"]): ([], iso(row["time_added"]), True) for row in csv.DictReader(file)
        }
    assert read_path(path, user="ana").bookmarks == expected


def test_movielens():
    path = shared("data/movielens/tags.csv")
    with path.open(encoding="utf-8", newline="") as file:
        _, *rows = csv.reader(file)
    result = read_path(path)
    assert [event for event in result.events if isinstance(event, Tag)] == [
        Tag(user=user, item=item, tags=[tag], ts=int(ts)) for user, item, tag, ts in rows
    ]
    assert {private for _, _, private in result.bookmarks.values()} == {None}


def test_lastfm_folder():
    result = read_path(shared("data/hetrec-lastfm"))
    kinds = Counter(event.type for event in result.events)
    assert (len(result.bookmarks), kinds["tag"], kinds["follow"]) == (71_064, 186_479, 25_434)
    assert (kinds["item"], result.rejects) == (17_632, [])
    texts = [e.title for e in result.events if isinstance(e, Item)]
    texts += [tag for tags, _, _ in result.bookmarks.values() for tag in tags]
    assert {"Björk", fold_tag("español")} <= set(texts)


@pytest.mark.parametrize(
    ("suffix", "columns", "date"),
    [
        ("-timestamps", "timestamp", "1289255362000"),
        ("", "day\tmonth\tyear\thour\tminute\tsecond", "8\t11\t2010\t22\t29\t22"),
    ],
)
def test_a_folder_in_the_form_of_delicious(tmp_path, suffix, columns, date):
    for name, text in {
        "tags": 'id\tvalue\n1\t"café\n',
        "bookmarks": "id\tmd5\ttitle\turl\tmd5Principal\turlPrincipal\n7\tx\tCrème\tu\tx\tu\n",
        f"user_contacts{suffix}": f"userID\tcontactID\t{columns}\n8\t9\t{date}\n",
        f"user_taggedbookmarks{suffix}": f"userID\tbookmarkID\ttagID\t{columns}\n"
        f"8\t7\t1\t{date}\n8\t7\t2\t{date}\n",
    }.items():
        (tmp_path / f"{name}.dat").write_text(text, "latin-1", newline="\r\n")
    result = read_path(tmp_path)
    assert result.bookmarks == {("8", "7"): (['"café'], "2010-11-08T22:29:22", None)}
    assert Follow(user="8", target="9", ts=1289255362) in result.events
    assert Item(item="7", title="Crème", ts=0) in result.events
    assert result.rejects[0].endswith(".dat:3: tagID: '2' is not in tags.dat")


def test_another_folder_is_refused(tmp_path):
    assert "not a HetRec folder" in read_path(tmp_path).rejects[0]
