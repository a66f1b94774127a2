name: landslide-susceptibility
channels:
  - conda-forge
  - nodefaults
dependencies:
  - qgis=3.44
  - scikit-learn
  - scipy
  - matplotlib-base
  - numba
  - pytest
  - pip
