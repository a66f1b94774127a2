"""Compressed strips can only be decoded at full width, so blocks side by side share the work."""

from __future__ import annotations

import threading

import numpy as np

from ..arrays import Array
from ..layers.grid import Grid, Window
from ..task import Task
from .stack import Source

MAX_ROW_VALUES = 400_000  # of all bands; a block's rows then take 400 MB
_ROWS_AT_ONCE = 32


class WholeRows:
    def __init__(self, source: Source, grid: Grid, task: Task) -> None:
        self.factors = source.factors
        self._source, self._width = source, grid.width
        self._task = Task(is_cancelled=task.is_cancelled, threads=task.threads)
        self._latest: tuple[Window, Array] | None = None
        self._lock = threading.Lock()

    def _decode(self, rows: Window) -> Array:
        values = np.empty((len(self.factors), *rows.shape), np.float32)
        self._task.each(
            lambda part: self._source.read(part, values[:, part.within(rows).slices[0]]),
            rows.tiles(_ROWS_AT_ONCE, rows.width),
        )
        return values

    def read(self, window: Window, out: Array) -> None:
        rows = window._replace(column=0, width=self._width)
        with self._lock:
            if self._latest is None or self._latest[0] != rows:
                self._latest = None  # frees its memory first
                self._latest = rows, self._decode(rows)
            values = self._latest[1]
        out[:] = values[:, :, window.slices[1]]
