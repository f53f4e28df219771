"""Brokers, worker processes and load, for the rows that cross a process boundary."""
