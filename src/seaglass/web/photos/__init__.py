"""The view that restores photos and video."""
