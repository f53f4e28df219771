"""One spelling for the many spellings of a web address."""

from urllib.parse import urlsplit, urlunsplit

from w3lib.url import canonicalize_url

_DEFAULT_PORTS = {"http": ":80", "https": ":443"}
# Only names that never select content. `ref` and `source` do on some sites, so they stay.
_TRACKERS = frozenset(
    {
        "_ga", "_gl", "_hsenc", "_hsmi", "dclid", "fbclid", "gbraid", "gclid", "igshid",
        "mc_cid", "mc_eid", "mkt_tok", "msclkid", "twclid", "wbraid", "yclid",
    }
)  # fmt: skip


def canonical_url(item: str) -> str:
    """Merge host case, default ports, escapes, parameter order and tracking parameters.

    Fragments stay, since some sites route by them. An id that is no web address is unchanged.

    >>> canonical_url("HTTPS://Example.org:443/a?utm_source=feed&id=1")
    'https://example.org/a?id=1'
    """
    try:
        given = urlsplit(item)
        if given.scheme not in _DEFAULT_PORTS or not given.hostname:
            return item
        url = urlsplit(canonicalize_url(item, keep_fragments=True))
    except ValueError:
        return item
    host = url.netloc.removesuffix(_DEFAULT_PORTS[url.scheme])
    query = "&".join(pair for pair in url.query.split("&") if not _tracks(pair.partition("=")[0]))
    return urlunsplit(url._replace(netloc=host, query=query))


def _tracks(parameter: str) -> bool:
    name = parameter.lower()
    return name.startswith("utm_") or name in _TRACKERS
