"""The view that matches two sonar images."""
