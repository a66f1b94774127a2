"""Packages that some QGIS installers leave out, and how to get them."""

from __future__ import annotations

import importlib
import os
import sys
from pathlib import Path

from .errors import UserError

_PACKAGE_OF_MODULE = {"sklearn": "scikit-learn"}


def install_command(module: str) -> str:
    package = _PACKAGE_OF_MODULE.get(module, module)
    if (Path(sys.prefix) / "conda-meta").is_dir():
        return f"conda install -c conda-forge {package}"
    if sys.platform == "win32":
        return f"python -m pip install {package} (in the OSGeo4W Shell)"
    if sys.platform == "darwin":
        return f"python3 -m pip install {package} (with the python3 inside QGIS.app/Contents/MacOS)"
    if "FLATPAK_ID" in os.environ:
        return f"flatpak run --command=pip3 org.qgis.qgis install --user {package}"
    return f"sudo apt install python3-{module} (or your distribution's {package} package)"


def require(module: str) -> None:
    try:
        importlib.import_module(module)
    except ImportError as error:
        raise UserError(
            f"This needs the Python package {_PACKAGE_OF_MODULE.get(module, module)}, which QGIS "
            f"could not load; install it and restart QGIS: {install_command(module)}"
        ) from error
