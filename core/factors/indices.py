"""The terrain indices: one entry each, computed from a patch that shares its intermediates."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ..arrays import Array, Digitizer
from ..layers.factor import CIRCULAR, CONTINUOUS, Factor
from ..layers.grid import Grid, Window
from .surface import Surface, once
from .windows import disc_mean, square, square_mean, trim

# Radii of the multi-scale indices, in cells: they follow the detail that the DEM resolves.
FINE, MEDIUM, WIDE = 2, 8, 32
# Two means over these radii smooth as much as one over MEDIUM or WIDE, and leave no streaks.
_TWICE_MEDIUM, _TWICE_WIDE = 6, 22
FLAT_SLOPE = 5.0

COMPASS = (
    "Flat",
    "North",
    "Northeast",
    "East",
    "Southeast",
    "South",
    "Southwest",
    "West",
    "Northwest",
)
_COMPASS_SECTOR = Digitizer(np.array([-0.5, *np.arange(22.5, 360, 45)], np.float32))
SLOPE_POSITIONS = ("Ridge", "Upper slope", "Middle slope", "Flat", "Lower slope", "Valley")
LANDFORMS = (
    "Canyon",
    "Midslope drainage",
    "Upland drainage",
    "U-shaped valley",
    "Plain",
    "Open slope",
    "Upper slope",
    "Local ridge",
    "Midslope ridge",
    "Mountain top",
)


def compass_class(aspect: Array) -> Array:
    """Index into COMPASS."""
    sector = _COMPASS_SECTOR(aspect)
    sector[sector == len(COMPASS)] = 1
    return sector


@dataclass
class WholeMap:
    """What a patch cannot know by itself."""

    grid: Grid
    relief_radius: int
    discs: dict[str, Array] = field(default_factory=dict)
    tpi_moments: dict[str, tuple[float, float]] = field(default_factory=dict)
    flow: tuple[Array, Array] | None = None


class Patch:
    """Heights of `window` with `halo` more cells on every side."""

    def __init__(self, heights: Array, window: Window, halo: int, whole: WholeMap) -> None:
        self._heights, self._window, self._halo, self.whole = heights, window, halo, whole
        self._tpi: dict[str, Array] = {}
        self.elevation = trim(heights, halo)

    def heights(self, radius: int) -> Array:
        return trim(self._heights, self._halo - radius)

    @once
    def surface(self) -> Surface:
        size, row = self.whole.grid.cell_size, self._window.row
        rows = np.arange(row - self._halo + 1, row + self._window.height + self._halo - 1)
        return Surface(
            self._heights, size.dx.take(rows, mode="clip"), size.dy.take(rows, mode="clip")
        )

    def near(self, derivative: Array, radius: int = 0) -> Array:
        """Part of an array of `surface`: the window, and `radius` cells around it."""
        return trim(derivative, self._halo - 1 - radius)

    def mean(self, derivative: Array, radius: int) -> Array:
        return square_mean(self.near(derivative, radius), radius)

    def smoothed(self, derivative: Array, radius: int) -> Array:
        return square_mean(square_mean(self.near(derivative, 2 * radius), radius), radius)

    @once
    def tangent(self) -> Array:
        return self.near(self.surface.tangent)

    @once
    def secant(self) -> Array:
        return np.sqrt(1 + self.tangent**2)

    @once
    def slope(self) -> Array:
        return self.near(self.surface.slope)

    @once
    def facing(self) -> tuple[Array, Array]:
        return _downhill(self.near(self.surface.rise_north), self.near(self.surface.rise_east))

    @once
    def facing_wide(self) -> tuple[Array, Array]:
        rises = self.surface.rise_north, self.surface.rise_east
        return _downhill(*(self.smoothed(rise, _TWICE_WIDE) for rise in rises))

    def above_mean(self, radius: int) -> Array:
        return self.elevation - square_mean(self.heights(radius).astype(np.float64), radius)

    def lowest(self, radius: int) -> Array:
        return square(self.heights(radius), radius, np.fmin)

    def highest(self, radius: int) -> Array:
        return square(self.heights(radius), radius, np.fmax)

    def tpi(self, scale: str) -> Array:
        if scale not in self._tpi:
            footprint = self.whole.discs[scale]
            around = trim(self._heights, *(self._halo - side // 2 for side in footprint.shape))
            # Rounded, so that the transform's noise leaves level ground at exactly 0.
            self._tpi[scale] = np.round(self.elevation - disc_mean(around, footprint), 7)
        return self._tpi[scale]

    def standard_tpi(self, scale: str) -> Array:
        mean, deviation = self.whole.tpi_moments[scale]
        return (self.tpi(scale) - mean) / (deviation or 1.0)

    @once
    def catchment_area(self) -> Array:
        """Upslope area for each metre of contour."""
        direction, upslope_cells = (cells[self._window.slices] for cells in self.whole.flow or ())
        dx, dy, area = (by_row[self._window.slices[0]] for by_row in self.whole.grid.cell_size[:3])
        widths = np.stack([np.sqrt(area), dy, dx, dy, dx, *[np.hypot(dx, dy)] * 4], axis=1)
        per_cell = (area[:, None] / widths).astype(np.float32)
        row_starts = np.arange(0, per_cell.size, widths.shape[1])[:, None]
        return upslope_cells.astype(np.float32) * per_cell.take(row_starts + direction)


def _downhill(rise_north: Array, rise_east: Array) -> tuple[Array, Array]:
    """Cosine and sine of the aspect; both 0 where it is flat."""
    scale = -1 / np.maximum(np.sqrt(rise_north**2 + rise_east**2), np.float32(1e-12))
    return rise_north * scale, rise_east * scale


def _slope_position(patch: Patch) -> Array:
    z = patch.standard_tpi("small")
    return np.select(
        [z > 1, z > 0.5, z < -1, z < -0.5, patch.slope > FLAT_SLOPE], [0, 1, 5, 4, 2], 3
    )


def _landform(patch: Patch) -> Array:
    small, large = (1 + (z >= 1) - (z <= -1) for z in map(patch.standard_tpi, ("small", "large")))
    form = 3 * small + large
    return form + ((form > 4) | ((form == 4) & (patch.slope > FLAT_SLOPE)))


def _sediment_transport(patch: Patch) -> Array:
    sine = patch.tangent / patch.secant
    return (patch.catchment_area / 22.13) ** 0.6 * (sine / 0.0896) ** 1.3


class Index(NamedTuple):
    factor: Factor
    compute: Callable[[Patch], Array]
    halo: int = 1
    needs: tuple[str, ...] = ()  # "flow", "relief", or the TPI scales "small" and "large"


def _in(name: str, unit: str = "") -> Factor:
    return Factor(name, CONTINUOUS, unit)


_DEGREES, _BEND = "degrees", "1/100 m"
_ALL = (
    Index(_in("elevation", "m"), lambda p: p.elevation),
    Index(_in("slope", _DEGREES), lambda p: p.slope),
    Index(Factor("aspect", CIRCULAR, _DEGREES), lambda p: p.near(p.surface.aspect)),
    Index(
        Factor.of_classes("aspect_class", COMPASS),
        lambda p: compass_class(p.near(p.surface.aspect)),
    ),
    Index(_in("curvature", _BEND), lambda p: p.near(p.surface.curvature)),
    Index(_in("profile_curvature", _BEND), lambda p: p.near(p.surface.profile_and_plan[0])),
    Index(_in("plan_curvature", _BEND), lambda p: p.near(p.surface.profile_and_plan[1])),
    Index(
        _in("relief", "m"),
        lambda p: p.highest(p.whole.relief_radius) - p.lowest(p.whole.relief_radius),
        needs=("relief",),
    ),
    Index(_in("roughness"), lambda p: p.secant),
    Index(_in("catchment_area", "m2/m"), lambda p: p.catchment_area, needs=("flow",)),
    Index(
        _in("twi"),
        lambda p: np.log(p.catchment_area / np.maximum(p.tangent, 0.001)),
        needs=("flow",),
    ),
    Index(_in("spi"), lambda p: p.catchment_area * p.tangent, needs=("flow",)),
    Index(_in("sti"), _sediment_transport, needs=("flow",)),
    Index(_in("tpi", "m"), lambda p: p.tpi("small"), needs=("small",)),
    Index(Factor.of_classes("slope_position", SLOPE_POSITIONS), _slope_position, needs=("small",)),
    Index(Factor.of_classes("landform", LANDFORMS), _landform, needs=("small", "large")),
    Index(_in("northness"), lambda p: p.facing[0]),
    Index(_in("eastness"), lambda p: p.facing[1]),
    Index(_in("northness_wide"), lambda p: p.facing_wide[0], 2 * _TWICE_WIDE + 1),
    Index(_in("eastness_wide"), lambda p: p.facing_wide[1], 2 * _TWICE_WIDE + 1),
    Index(
        _in("smoothed_slope", _DEGREES),
        lambda p: p.smoothed(p.surface.slope, _TWICE_MEDIUM),
        2 * _TWICE_MEDIUM + 1,
    ),
    Index(_in("texture", _BEND), lambda p: p.mean(np.abs(p.surface.curvature), FINE), FINE + 1),
    Index(_in("tpi_fine", "m"), lambda p: p.above_mean(FINE), FINE),
    Index(_in("tpi_medium", "m"), lambda p: p.above_mean(MEDIUM), MEDIUM),
    Index(_in("tpi_wide", "m"), lambda p: p.above_mean(WIDE), WIDE),
    Index(_in("height_above_low", "m"), lambda p: p.elevation - p.lowest(MEDIUM), MEDIUM),
    Index(_in("depth_below_high", "m"), lambda p: p.highest(MEDIUM) - p.elevation, MEDIUM),
    Index(_in("height_above_low_wide", "m"), lambda p: p.elevation - p.lowest(WIDE), WIDE),
    Index(_in("depth_below_high_wide", "m"), lambda p: p.highest(WIDE) - p.elevation, WIDE),
)
INDICES = {index.factor.name: index for index in _ALL}
