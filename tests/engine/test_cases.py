import pytest

from tagtide import Recommender
from tagtide.settings import ModelSettings
from tests.reference.cases import CASES, load_case


@pytest.mark.parametrize("name", CASES)
def test_a_case_gives_its_neighbors_items_scores_and_reasons(name, tmp_path):
    events, settings, expected = load_case(name)
    with Recommender(tmp_path, ModelSettings(**settings)) as recommender:
        recommender.apply(events)
        assert_matches(recommender, expected)
    with Recommender(tmp_path, ModelSettings(**settings)) as reopened:
        assert_matches(reopened, expected)


def assert_matches(recommender, expected):
    assert expected
    for record in expected:
        neighbors = recommender.engine.neighbors(record["user"])
        assert [(n.user, n.relation, n.adj) for n in neighbors] == [
            (n["user"], n["relation"], pytest.approx(n["adj"], abs=1e-9))
            for n in record["neighbors"]
        ]
        entries = recommender.recommend(record["user"]).items
        assert [(e.item, e.tags, e.via, e.score) for e in entries if e.source == "network"] == [
            (e["item"], e["tags"], e["via"], pytest.approx(e["score"], abs=1e-6))
            for e in record["items"]
        ]
