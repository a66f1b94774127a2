"""Score maps and zones."""
