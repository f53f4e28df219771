"""CSV and TSV tables of bookmarks, tags, follows or titles."""

from tagtide.importers.tables.rows import read_table

__all__ = ["read_table"]
