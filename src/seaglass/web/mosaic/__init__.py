"""The view that mosaics sonar logs."""
