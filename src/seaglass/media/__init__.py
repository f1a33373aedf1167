"""Photo and video files."""
