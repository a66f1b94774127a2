"""Landslide Susceptibility, a QGIS Processing plugin. GPL, version 2 or later."""

from typing import Any


def classFactory(_iface: Any) -> Any:
    from .plugin import Plugin

    return Plugin()
