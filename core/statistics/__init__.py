"""Strata, GeoDetector, collinearity and frequency ratio."""
