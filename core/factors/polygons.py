"""A field of a polygon layer as a factor: classes, or plain numbers."""

from __future__ import annotations

import numpy as np

from ..arrays import Array
from ..errors import UserError
from ..layers import values
from ..layers.factor import CLASSES, Factor
from ..layers.grid import Grid, Window
from ..layers.vector import Features, burn
from ..limits import MAX_CLASSES, refuse_above
from ..task import Task


class PolygonSource:
    """Each cell takes the value of the smallest polygon around its centre."""

    def __init__(
        self, features: Features, per_polygon: Array, factor: Factor, grid: Grid, task: Task
    ) -> None:
        if (features.dimensions() != 2).any():
            raise UserError(
                f"The layer '{features.name}' must hold polygons; choose a polygon layer."
            )
        self.factors = [factor]
        known = np.flatnonzero(~np.isnan(per_polygon))
        if not known.size:
            raise UserError(f"The chosen field of '{features.name}' is empty; choose another.")
        if known.size < len(features):
            task.warn(f"{len(features) - known.size} polygons of '{features.name}' have no value.")
        known = known[np.argsort(-features.areas(task)[known], kind="stable")]
        levels, index = np.unique(per_polygon[known], return_inverse=True)
        self._levels = np.array([np.nan, *levels], np.float32)
        self._cells = burn(features.take(known), grid, task, index + 1)
        if not self._cells.any():
            raise features.far_away()

    def read(self, window: Window, out: Array) -> None:
        self._levels.take(self._cells[window.slices], out=out[0], mode="clip")


def category_source(
    features: Features, field: str, grid: Grid, name: str, task: Task
) -> PolygonSource:
    index, labels = values.classes(features.columns[field])
    refuse_above(
        len(labels),
        MAX_CLASSES,
        f"Classes in '{field}' of '{features.name}'",
        "choose another field",
    )
    values.warn_of_lookalikes(labels, f"the field '{field}' of '{features.name}'", task)
    factor = Factor.of_classes(name, labels)
    if all(values.PLAIN_NUMBER.fullmatch(label) for label in labels):
        codes = tuple(map(float, labels))
        if len(set(codes)) == len(codes):  # numbers stay themselves in the raster
            factor = Factor(name, CLASSES, "", codes, tuple(labels))
    return PolygonSource(features, np.where(index < 0, np.nan, index), factor, grid, task)
