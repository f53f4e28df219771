"""The made-up pages that the demo's community saves."""

import re
from typing import NamedTuple

# Each topic's subjects, with the tags that people give them.
TOPICS = {
    "python": {
        "async Python": ("asyncio", "concurrency"),
        "type hints": ("typing", "code quality"),
        "property-based testing": ("testing", "code quality"),
        "profiling slow code": ("profiling", "performance"),
        "NumPy broadcasting": ("numpy", "performance"),
        "packaging a library": ("packaging", "tooling"),
    },
    "databases": {
        "query plans": ("sql", "performance"),
        "log-structured storage": ("storage", "internals"),
        "stream processing": ("kafka", "distributed systems"),
        "consensus protocols": ("consensus", "distributed systems"),
        "transaction isolation": ("sql", "concurrency"),
        "B-tree indexes": ("indexing", "internals"),
    },
    "design": {
        "pairing typefaces": ("typography", "layout"),
        "color contrast": ("color", "accessibility"),
        "CSS grid": ("css", "layout"),
        "honest charts": ("charts", "color"),
        "keyboard navigation": ("accessibility", "css"),
        "hand lettering": ("typography", "drawing"),
    },
    "photography": {
        "night exposures": ("night sky", "long exposure"),
        "developing film": ("film", "darkroom"),
        "window light": ("lighting", "portraits"),
        "landscape composition": ("composition", "outdoors"),
        "color grading": ("color", "editing"),
        "macro lenses": ("optics", "insects"),
    },
    "astronomy": {
        "small telescopes": ("telescopes", "optics"),
        "meteor showers": ("night sky", "observing"),
        "finding exoplanets": ("exoplanets", "physics"),
        "black holes": ("relativity", "physics"),
        "lunar craters": ("moon", "observing"),
        "stacking deep-sky images": ("long exposure", "telescopes"),
    },
    "hiking": {
        "packing light": ("gear", "backpacking"),
        "map and compass": ("navigation", "outdoors"),
        "hut-to-hut routes": ("mountains", "routes"),
        "trail meals": ("recipes", "backpacking"),
        "mountain weather": ("weather", "mountains"),
        "winter camping": ("gear", "outdoors"),
    },
    "gardening": {
        "hot composting": ("compost", "soil"),
        "balcony tomatoes": ("vegetables", "containers"),
        "pollinator borders": ("insects", "flowers"),
        "pruning fruit trees": ("pruning", "fruit"),
        "kitchen herbs": ("herbs", "containers"),
        "no-dig beds": ("soil", "vegetables"),
    },
    "cooking": {
        "sourdough starters": ("bread", "fermentation"),
        "kimchi at home": ("fermentation", "vegetables"),
        "fresh pasta": ("pasta", "recipes"),
        "knife skills": ("technique", "gear"),
        "laminated dough": ("bread", "technique"),
        "small-batch jam": ("fruit", "recipes"),
    },
}

# From the most saved kind of page to the least.
_FORMS = {
    "A field guide to {}": "guide",
    "{}, explained from scratch": "tutorial",
    "Seven myths about {}": "tips",
    "{}: a one-page cheat sheet": "reference",
    "Why I keep returning to {}": "essay",
    "{} in ten minutes": "video",
    "A closer look at {}": "long read",
    "Questions and answers on {}": "reference",
    "A reading list on {}": "books",
    "{}: notes from a workshop": "notes",
}


class Page(NamedTuple):
    url: str
    title: str
    topic: str
    subject: str
    tags: tuple[str, ...]
    kind: str
    appeal: float


def pages() -> list[Page]:
    return [
        _page(topic, subject, form, appeal=1 / rank)
        for topic, subjects in TOPICS.items()
        for subject in subjects
        for rank, form in enumerate(_FORMS, start=2)
    ]


def _page(topic: str, subject: str, form: str, appeal: float) -> Page:
    title = form.format(subject)
    title = title[0].upper() + title[1:]
    slug = re.sub(r"\W+", "-", title.lower())
    url = f"https://{topic}.example/{slug}"  # no real site can have such a name
    return Page(url, title, topic, subject, (topic, *TOPICS[topic][subject]), _FORMS[form], appeal)
