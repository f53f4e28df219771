import re
import signal
import socket
import subprocess
import sys
from collections import Counter
from contextlib import ExitStack, suppress

import httpx
from playwright.sync_api import expect

from tagtide import Recommender
from tagtide.demo.community import VISITOR, Community
from tagtide.demo.library import pages
from tests.demo.browser import demo, opened
from tests.support.server import environment, eventually


def test_members_are_recommended_their_own_topics():
    topic_of = {page.url: page.topic for page in pages()}
    recommender = Recommender()
    recommender.apply(Community().history())
    members = set(recommender.engine.users()) - {VISITOR}
    suited = [
        Counter(topic_of[entry.item] for entry in recommender.recommend(member).items)
        .most_common(1)[0][0] == member.split("-")[0]
        for member in members
    ]  # fmt: skip
    assert sum(suited) > 0.7 * len(members)  # chance gives an eighth


def test_the_simulation_stays_bounded_and_leaves_the_visitor_alone():
    community = Community()
    history = Counter(event.type for event in community.history())
    events = [community.next_event() for _ in range(40_000)]
    counts = history + Counter(event.type for event in events)
    assert counts["bookmark"] - counts["unbookmark"] < 2 * history["bookmark"]
    assert counts["unfollow"] > 0
    assert VISITOR not in {event.user for event in events}


def test_it_explains_a_list_keeps_events_flowing_and_stops_cleanly():
    with demo("--port", 0) as (process, printed, url):
        assert "synthetic" in printed
        assert "  1. " in printed
        assert "saved by" in printed

        def bookmarks():
            return httpx.get(f"{url}v1/stats", timeout=120).json()["state"]["bookmarks"]

        at_first = bookmarks()
        eventually(lambda: bookmarks() > at_first + 5)
        process.send_signal(signal.SIGINT)
        assert process.wait(120) == 0
        messages = process.stderr.read()
    assert "compiles" in messages
    assert "Traceback" not in messages


def test_a_port_that_was_asked_for_is_not_swapped_for_another():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        command = [sys.executable, "-m", "tagtide", "demo", "--port", str(taken.getsockname()[1])]
        result = subprocess.run(command, env=environment(), capture_output=True, text=True)
    assert result.returncode == 1
    assert "is in use" in result.stderr


def test_it_moves_to_a_free_port_when_the_usual_one_is_taken():
    with ExitStack() as held:
        with suppress(OSError):  # taken already
            held.enter_context(socket.create_server(("127.0.0.1", 8080)))
        _, _, url = held.enter_context(demo())
        assert ":8080" not in url
        assert httpx.get(url, timeout=120).is_success


def test_a_visitor_saves_dismisses_and_follows_without_a_reload():
    with demo("--port", 0) as (_, _, url), opened(url, reduced_motion="reduce") as page:
        expect(page.locator("#label")).to_have_text("Synthetic community")
        expect(page.locator("#list > li")).to_have_count(25)
        expect(page.locator("#graph .node").first).to_be_visible()
        page.evaluate("window.sameDocument = true")

        for button, outcome in (("Save", "Saved"), ("Dismiss", "Dismissed")):
            item = page.locator("#list > li").first.get_attribute("data-item")
            row = page.locator(f'#list > li[data-item="{item}"]')
            row.get_by_role("button", name=button, exact=True).click()
            expect(page.locator("#toast")).to_contain_text(outcome)
            expect(row).to_have_count(0)
            expect(page.locator("#list > li")).to_have_count(25)
        page.get_by_role("button", name="Undo").click()
        expect(row).to_have_count(1)

        page.get_by_role("button", name="Follow", exact=True).first.click()
        expect(page.locator("#toast")).to_contain_text("Following")
        followed = page.locator("#toast span").inner_text().split()[1].rstrip(".")
        expect(page.locator("#to-follow").get_by_role("link", name=followed)).to_have_count(0)

        page.get_by_role("button", name="Send an invalid event").click()
        expect(page.locator("#rejects")).to_contain_text("privat: is not a field")
        expect(page.locator(".chart dd").first).to_have_text(re.compile(r"[1-9]"))
        assert page.evaluate("window.sameDocument")
