"""The normalised difference vegetation index."""

from __future__ import annotations

import numpy as np

from ..arrays import Array
from ..layers.factor import Factor
from ..layers.grid import Window
from .stack import Source, read_source


class NdviSource:
    def __init__(self, red: Source, near_infrared: Source, name: str) -> None:
        self.factors = [Factor(name)]
        self._bands = red, near_infrared

    def read(self, window: Window, out: Array) -> None:
        red, near_infrared = (read_source(band, window)[0] for band in self._bands)
        total = near_infrared + red
        total[total == 0] = np.nan
        np.divide(near_infrared - red, total, out=out[0])
