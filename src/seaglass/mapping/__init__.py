"""Overlaps between survey lines, track correction and rendering."""
