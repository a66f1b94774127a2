"""Grids, rasters and vector features: everything that is read or written."""
