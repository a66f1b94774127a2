"""The science, on numpy, scipy, scikit-learn and GDAL. Nothing here imports QGIS."""
