"""The landslide inventory, and the labelled points drawn from it."""
