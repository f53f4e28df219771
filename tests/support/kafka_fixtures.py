"""Fixtures for tests on a real broker."""
