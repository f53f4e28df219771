"""Everything that can be recovered from a data folder, even one in use."""

from contextlib import suppress


def stored_bytes(folder):
    """Files as they lie. A table compresses repeats, so search for text that has none."""
    while True:
        with suppress(FileNotFoundError):  # compacted away meanwhile: look again
            return b"".join(file.read_bytes() for file in folder.rglob("*") if file.is_file())
