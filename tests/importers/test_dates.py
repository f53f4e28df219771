from datetime import UTC, datetime

import pytest

from tagtide.importers.dates import read_date
from tagtide_schemas import InvalidEvent


@pytest.mark.parametrize(
    "text",
    [
        "1585144800",
        "1585144800000",
        "1585144800000000",
        "1585144800.0",
        "1,585,144,800",
        "1.585144800E+09",
        "20200325140000",
        "2020-03-25T14:00:00Z",
        "2020-03-25 14:00",
        "2020-03-25 16:00:00+02",
        "2020-03-25 14:00:00 UTC",
        "2020/3/25 09:00:00 -0500",
        "25.03.2020 14:00",
        "3/25/2020 2:00 PM",
        "25-Mar-20 14:00",
        "March 25, 2020 2:00 pm",
        "Wed, 25 Mar 2020 14:00:00 GMT",
        "Wed Mar 25 2020 15:00:00 GMT+0100 (Central European Standard Time)",
    ],
)
def test_spellings_of_one_moment(text):
    assert read_date(text) == datetime(2020, 3, 25, 14, tzinfo=UTC)


@pytest.mark.parametrize(
    "text",
    [
        "soon",
        "14:00",
        "March 25",
        "2020-13-01",
        "31/31/2020",
        "1.58514E+09",
        "2020-03-25 14:00 IST",
        "9" * 70,
    ],
)
def test_what_is_no_certain_date_is_rejected(text):
    with pytest.raises(InvalidEvent, match=r"^ts: "):
        read_date(text)


@pytest.mark.parametrize(
    ("text", "style", "day"),
    [
        ("03/04/2020", "day-first", "2020-04-03"),
        ("03/04/2020", "month-first", "2020-03-04"),
        ("43915", "spreadsheet", "2020-03-25"),
        ("43915", "epoch", "1970-01-01"),
    ],
)
def test_an_ambiguous_column_stops_the_file_until_its_style_is_given(read, text, style, day):
    table = f"user,item,date\na,a,\na,b,{text}\n"
    assert not read(table).events
    assert f"--dates {style}" in read(table).rejects[0]
    assert read(table, dates=style).bookmarks["a", "b"][1].startswith(day)
