"""Scores for restored photos and for registrations."""
