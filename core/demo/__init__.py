"""A synthetic study area with a known answer."""
