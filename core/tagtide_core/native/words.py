"""Hand many strings to a kernel at once."""

from collections.abc import Iterable

import numpy as np

from tagtide_core.native.arrays import part
from tagtide_core.native.bundle import Bundle, Bytes
from tagtide_core.native.compile import lean_step, step

_END = 0xFF  # occurs in no UTF-8 text


def pack_words(words: Iterable[str]) -> bytearray:
    # A lone surrogate passes, so that looking up such a name finds nothing.
    return bytearray(b"\xff").join([word.encode("utf-8", "surrogatepass") for word in words])


class Words(Bundle):
    text: Bytes
    at: int


@step
def open_words(packed: bytearray) -> Words:
    words = Words()
    words.text = np.frombuffer(packed, np.uint8)
    return words


@lean_step
def next_word(words: Words) -> Bytes:
    text, start = words.text, words.at
    end = start
    while end < len(text) and text[end] != _END:
        end += 1
    words.at = end + 1
    word: Bytes = part(text, start, end - start)
    return word
