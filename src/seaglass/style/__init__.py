"""Neural style transfer for sonar images."""
