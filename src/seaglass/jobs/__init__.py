"""Files in, files out: what the command runs, one call each."""
