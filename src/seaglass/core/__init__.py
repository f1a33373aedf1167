"""Errors, limits and whole-or-nothing writes, shared by every other folder."""
