"""Tagtide, an event-driven recommender for social bookmarking platforms."""
