"""The examples in docs/events.md are true."""

import json
import re
from datetime import UTC, datetime

from tagtide.kafka import decode_dead_letter
from tagtide_schemas import Clock, decode_event, decode_list, fold_tag, parse_event, read_message
from tagtide_schemas.events import EVENT_TYPES
from tagtide_schemas.topics import USUAL_TOPICS
from tests.support.needs import ROOT

PAGE = (ROOT / "docs/events.md").read_text()


def table(heading):
    section = PAGE.split(f"## {heading}\n")[1].split("\n## ")[0]
    rows = [line.strip("|").split("|") for line in section.splitlines() if line.startswith("| `")]
    assert rows
    return [[cell.strip().replace("`", "") for cell in row] for row in rows]


def test_the_table_of_types_matches_the_models():
    rows = table("Types")
    assert {row[0] for row in rows} == EVENT_TYPES.keys()
    for name, required, optional, topic, _ in rows:
        fields = {*re.findall(r"\w+", f"{required} {optional}"), "ts", "meta"}
        assert fields == set(EVENT_TYPES[name].__struct_fields__)
        assert topic == USUAL_TOPICS[EVENT_TYPES[name]]


def test_tags_fold_as_shown():
    for sent, kept in table("Ids and tags"):
        assert fold_tag(json.loads(sent)) == json.loads(kept)


def test_the_forms_of_time_all_name_one_moment():
    for form, _ in table("Times"):
        event = parse_event({"type": "erase_user", "user": "u", "ts": json.loads(form)})
        assert event.ts == datetime(2026, 5, 1, 12, tzinfo=UTC)


def test_the_json_examples_decode():
    event, listed, dead = (block.encode() for block in re.findall(r"```json\n(.*?)```", PAGE, re.S))
    assert decode_event(event).user == decode_list(listed).user
    letter = decode_dead_letter(dead)
    _, (rejection,) = read_message(letter.event_bytes, Clock())
    assert rejection.reason == letter.reason
