"""Data, losses, the training loop and export. Needs torch."""
