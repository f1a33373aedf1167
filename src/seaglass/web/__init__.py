"""The local page: a server on this computer, and the static files that it serves."""
