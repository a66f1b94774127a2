"""Terrain indices of a DEM as a source of factors."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..errors import UserError
from ..layers.grid import Window
from ..limits import MAX_RADIUS_CELLS, refuse_above, require_memory
from ..requirements import require
from ..task import Task
from .dem import Dem
from .indices import INDICES, Patch, WholeMap
from .windows import disc

_PATCH_COLUMNS = 512  # with a block's rows, small enough for the processor's cache
FLOW_BYTES_PER_CELL = 50


@dataclass(frozen=True)
class Radii:
    relief_cells: int = 1
    small_metres: float = 100.0
    large_metres: float = 1000.0


class TerrainSource:
    """Flow and the standardised TPI need the whole map, so they are prepared on creation."""

    def __init__(
        self, dem: Dem, names: Sequence[str], task: Task, radii: Radii | None = None
    ) -> None:
        radii = radii or Radii()
        self._dem, self._task = dem, task
        self._indices = [INDICES[name] for name in dict.fromkeys(names)]
        self.factors = [index.factor for index in self._indices]
        needs = {need for index in self._indices for need in index.needs}
        self._whole = WholeMap(dem.grid, radii.relief_cells)
        reaches = [1, *(index.halo for index in self._indices)]
        if "relief" in needs:
            reaches.append(radii.relief_cells)
        for scale, metres in (("small", radii.small_metres), ("large", radii.large_metres)):
            if scale in needs:
                cells = metres / min(dem.grid.typical_cell)
                refuse_above(
                    cells, MAX_RADIUS_CELLS, "TPI radius in cells", "choose a smaller radius"
                )
                self._whole.discs[scale] = disc(metres, *dem.grid.typical_cell)
                reaches.append(max(self._whole.discs[scale].shape) // 2)
        self._halo = max(reaches)
        if needs - {"relief"}:
            require("scipy")
        if "flow" in needs:
            require_memory(dem.grid.size * FLOW_BYTES_PER_CELL, f"Flow routing on '{dem.name}'")
        self._require_data()
        if "flow" in needs:
            self._whole.flow = self._route(task.part(0, 0.8))
        if any(index.factor.is_classes and index.needs for index in self._indices):
            self._standardise_tpi(task.part(0.8, 1))

    def _require_data(self) -> None:
        corners = (block._replace(height=1, width=1) for block in self._dem.grid.blocks())
        for window in (*corners, *self._dem.grid.blocks()):
            if not np.isnan(self._dem.read(window)).all():
                return
        raise UserError(f"The DEM '{self._dem.name}' holds only NoData; check its NoData value.")

    def _route(self, task: Task) -> tuple[Array, Array]:
        from .flow import route

        grid = self._dem.grid
        bordered = grid.window.grown(1, 1)
        heights = np.full(bordered.shape, np.nan, np.float32)

        def load(window: Window) -> None:
            heights[window.within(bordered).slices] = self._dem.read(window)

        task.part(0, 0.05).each(load, grid.blocks())
        return route(heights, grid.cell_size.dx, grid.cell_size.dy, task.part(0.05, 1))

    def _standardise_tpi(self, task: Task) -> None:
        scales = list(self._whole.discs)

        def power_sums(window: Window) -> Array:
            sums = np.zeros((len(scales), 3))
            for _, patch in self._patches(window):
                for row, scale in zip(sums, scales):
                    tpi = patch.tpi(scale)[~np.isnan(patch.elevation)]
                    row += tpi.size, tpi.sum(), np.square(tpi).sum()
            return sums

        totals = np.sum(list(task.map(power_sums, self._dem.grid.blocks())), axis=0)
        for scale, (count, total, squares) in zip(scales, totals):
            mean = total / count
            self._whole.tpi_moments[scale] = mean, np.sqrt(max(squares / count - mean**2, 0))

    def _patches(self, window: Window) -> Iterator[tuple[Window, Patch]]:
        halo = self._halo
        outer = window.grown(halo, halo)
        heights = self._dem.read(outer)
        for part in window.tiles(window.height, max(_PATCH_COLUMNS, 8 * halo)):
            self._task.check()
            around = np.ascontiguousarray(heights[part.grown(halo, halo).within(outer).slices])
            yield part.within(window), Patch(around, part, halo, self._whole)

    def read(self, window: Window, out: Array) -> None:
        for part, patch in self._patches(window):
            void = np.isnan(patch.elevation)
            has_voids = void.any()
            for index, band in zip(self._indices, out):
                band[part.slices] = index.compute(patch)
                if has_voids:
                    band[part.slices][void] = np.nan
