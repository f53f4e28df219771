"""Lists as text for a terminal."""

from collections.abc import Mapping

from tagtide_schemas import Entry, RecommendationList

_FILL_REASONS = {"interests": "matches their interests", "popular": "popular on the platform"}


def printable(text: str) -> str:
    r"""Users' text with its control characters spelt out, so that it cannot drive the terminal.

    >>> printable("caf\xe9\x1b[2J")
    'café\\x1b[2J'
    """
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def explained(
    listed: RecommendationList, titles: Mapping[str, str] | None = None, limit: int | None = None
) -> str:
    """Numbered entries, each with its reasons beneath it."""
    lines = []
    for rank, entry in enumerate(listed.items[:limit], start=1):
        lines.append(f"{rank:3}. {(titles or {}).get(entry.item) or entry.item}")
        if reasons := _reasons(entry):
            lines.append(f"     {reasons}")
    if more := len(listed.items[limit:] if limit is not None else ()):
        lines.append(f"     and {more} more")
    return "\n".join(map(printable, lines)) or "     nothing to recommend"


def _reasons(entry: Entry) -> str:
    reasons = [
        _FILL_REASONS.get(entry.source),
        entry.via and f"saved by {', '.join(entry.via)}",
        entry.tags and f"tagged {', '.join(entry.tags)}",
    ]
    return "; ".join(reason for reason in reasons if reason)
