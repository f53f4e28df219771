"""Events from the files that people have: event logs, tables, data sets and personal exports."""

from tagtide.importers.options import ImportOptions
from tagtide.importers.reading import read_events, read_records
from tagtide.importers.tally import Tally, UnreadableInput

__all__ = ["ImportOptions", "Tally", "UnreadableInput", "read_events", "read_records"]
