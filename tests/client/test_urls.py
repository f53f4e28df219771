import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tagtide.urls import canonical_url


@pytest.mark.parametrize(
    "spelling",
    [
        "https://example.org/a?id=1&page=2",
        "HTTPS://EXAMPLE.org/a?id=1&page=2",
        "https://example.org:443/a?id=1&page=2",
        "https://example.org/a?page=2&id=1",
        "https://example.org/%61?id=1&page=2",
        "https://example.org/a?utm_source=feed&id=1&UTM_Medium=x&page=2&fbclid=abc",
    ],
)
def test_spellings_of_one_address_merge(spelling):
    assert canonical_url(spelling) == "https://example.org/a?id=1&page=2"


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("https://example.org/?id=1", "https://example.org/?id=2"),
        ("https://example.org/Page", "https://example.org/page"),
        ("https://example.org/#/one", "https://example.org/#/two"),
        ("https://example.org:80/", "https://example.org/"),
        ("http://example.org:8080/", "http://example.org/"),
        ("https://example.org/a%2Fb", "https://example.org/a/b"),
        ("https://example.org/?q=a%26b", "https://example.org/?q=a&b"),
        ("https://example.org/?q=%E9", "https://example.org/?q=%E8"),
    ],
)
def test_different_pages_stay_apart(one, other):
    assert canonical_url(one) != canonical_url(other)


@pytest.mark.parametrize("item", ["42", "ISBN:123", "javascript:alert(1)", "http://[", "http://"])
def test_other_ids_are_unchanged(item):
    assert canonical_url(item) == item


@settings(derandomize=True, deadline=None)
@given(st.text("ab/?&=#:.é", max_size=20))
def test_a_canonical_address_is_its_own_canonical_form(rest):
    once = canonical_url(f"https://example.org/{rest}")
    assert canonical_url(once) == once
