"""A north-up raster grid, its blocks, and its true size on the ground."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np
from osgeo import gdal, osr

from ..arrays import Array
from .gdal_calls import spatial_reference

BLOCK_ROWS = 256
BLOCK_COLUMNS = 4096
# A projection that is this true to scale (UTM, national grids) is taken at face value, as other
# tools do. Any other is measured on the ellipsoid.
SCALE_TOLERANCE = 0.005

Bounds = tuple[float, float, float, float]  # left, bottom, right, top


class Window(NamedTuple):
    row: int
    column: int
    height: int
    width: int

    @property
    def shape(self) -> tuple[int, int]:
        return self.height, self.width

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.row, self.row + self.height), slice(self.column, self.column + self.width)

    def grown(self, rows: int, columns: int) -> Window:
        return Window(
            self.row - rows, self.column - columns, self.height + 2 * rows, self.width + 2 * columns
        )

    def overlap(self, other: Window) -> Window | None:
        row, column = max(self.row, other.row), max(self.column, other.column)
        height = min(self.row + self.height, other.row + other.height) - row
        width = min(self.column + self.width, other.column + other.width) - column
        return Window(row, column, height, width) if height > 0 and width > 0 else None

    def within(self, outer: Window) -> Window:
        """The same cells, counted from the corner of `outer`."""
        return self._replace(row=self.row - outer.row, column=self.column - outer.column)

    def tiles(self, rows: int, columns: int) -> list[Window]:
        return [
            Window(
                self.row + row,
                self.column + column,
                min(rows, self.height - row),
                min(columns, self.width - column),
            )
            for row in range(0, self.height, rows)
            for column in range(0, self.width, columns)
        ]

    def interpolated(self, compute: Callable[[Array, Array], Array], step: int) -> Array:
        """`compute(rows, columns)` at every `step`-th cell of the grid, bilinear in between."""
        rows, columns = (np.arange(part.start, part.stop) for part in self.slices)
        nodes = (
            np.arange(along[0] // step, along[-1] // step + 2) * step for along in (rows, columns)
        )
        values = compute(*np.meshgrid(*nodes, indexing="ij"))
        for axis, along in ((-1, columns), (-2, rows)):
            node, weight = along // step - along[0] // step, along % step / step
            rise = np.diff(values, axis=axis).take(node, axis)
            values = values.take(node, axis) + rise * (weight if axis == -1 else weight[:, None])
        return values


class CellSize(NamedTuple):
    """Metres and square metres, one value for each row."""

    dx: Array
    dy: Array
    area: Array
    nominal: bool


@lru_cache(maxsize=64)
def same_crs(first: str, second: str) -> bool:
    return first == second or bool(spatial_reference(first).IsSame(spatial_reference(second)))


def transform_points(x: Array, y: Array, source: str, target: str) -> tuple[Array, Array]:
    """Points that cannot be transformed come back as NaN."""
    if same_crs(source, target) or not x.size:
        return x, y
    gdal.PushErrorHandler("CPLQuietErrorHandler")
    try:
        transform = osr.CoordinateTransformation(
            spatial_reference(source), spatial_reference(target)
        )
        points = np.array(
            transform.TransformPoints(np.column_stack([x.ravel(), y.ravel()]).tolist())
        )
    except (RuntimeError, TypeError):
        points = np.full((x.size, 2), np.nan)
    finally:
        gdal.PopErrorHandler()
        gdal.ErrorReset()
    points[~np.isfinite(points)] = np.nan
    return points[:, 0].reshape(x.shape), points[:, 1].reshape(x.shape)


@dataclass(frozen=True)
class Grid:
    left: float
    top: float
    cell_width: float
    cell_height: float
    width: int
    height: int
    crs: str

    @property
    def shape(self) -> tuple[int, int]:
        return self.height, self.width

    @property
    def size(self) -> int:
        return self.height * self.width

    @property
    def window(self) -> Window:
        return Window(0, 0, self.height, self.width)

    @property
    def transform(self) -> tuple[float, ...]:
        return self.left, self.cell_width, 0.0, self.top, 0.0, -self.cell_height

    @property
    def bounds(self) -> Bounds:
        bottom = self.top - self.height * self.cell_height
        return self.left, bottom, self.left + self.width * self.cell_width, self.top

    def blocks(self, at_most: int | None = None) -> list[Window]:
        """Fixed by the grid alone, so that no result depends on threads or on a chosen extent."""
        across = -(-self.width // BLOCK_COLUMNS)
        columns = -(-self.width // (across * BLOCK_ROWS)) * BLOCK_ROWS
        blocks = self.window.tiles(BLOCK_ROWS, columns)
        if at_most is None or len(blocks) <= at_most:
            return blocks
        return [blocks[len(blocks) * (2 * index + 1) // (2 * at_most)] for index in range(at_most)]

    def split_by_block(self, cells: Array) -> dict[Window, tuple[Array, Array, Array]]:
        """For each block that holds some: their positions in `cells`, and its rows and columns."""
        blocks = self.blocks()
        height, width = blocks[0].shape
        rows, columns = np.divmod(cells, self.width)
        number = np.where(
            cells < 0, -1, rows // height * -(-self.width // width) + columns // width
        )
        order = np.argsort(number, kind="stable")
        parts = np.split(order, np.searchsorted(number[order], np.arange(len(blocks))))[1:]
        return {
            block: (part, rows[part] - block.row, columns[part] - block.column)
            for block, part in zip(blocks, parts)
            if part.size
        }

    def crop(self, window: Window) -> Grid:
        left, top = self.coordinates(window.row - 0.5, window.column - 0.5)
        return replace(self, left=left, top=top, width=window.width, height=window.height)

    def window_of(self, bounds: Bounds) -> Window | None:
        """The cells whose centres lie in `bounds`, so that abutting bounds share no cell."""
        rows, columns = self.position(np.array(bounds[::2]), np.array(bounds[3::-2]))
        (top, bottom), (left, right) = (
            np.ceil(np.round(np.clip(edges, -1, 2**31), 6)).astype(np.int64).tolist()
            for edges in (rows, columns)
        )
        return Window(top, left, bottom - top, right - left).overlap(self.window)

    def coordinates(self, rows: Array | float, columns: Array | float) -> tuple[Any, Any]:
        """x and y of cell centres."""
        return self.left + (columns + 0.5) * self.cell_width, self.top - (
            rows + 0.5
        ) * self.cell_height

    def position(self, x: Array, y: Array) -> tuple[Array, Array]:
        """Fractional rows and columns: the inverse of `coordinates`."""
        return (self.top - y) / self.cell_height - 0.5, (x - self.left) / self.cell_width - 0.5

    def centres(self, cells: Array) -> tuple[Array, Array]:
        return self.coordinates(*np.divmod(cells, self.width))

    def cells_at(self, x: Array, y: Array) -> Array:
        """Flat index of the cell under each point; -1 off the grid."""
        rows = np.floor((self.top - y) / self.cell_height)
        columns = np.floor((x - self.left) / self.cell_width)
        inside = (rows >= 0) & (rows < self.height) & (columns >= 0) & (columns < self.width)
        return np.where(inside, rows * self.width + columns, -1).astype(np.int64)

    def blank(self, data_type: int) -> gdal.Dataset:
        dataset = gdal.GetDriverByName("MEM").Create("", self.width, self.height, 1, data_type)
        dataset.SetGeoTransform(self.transform)
        return dataset

    @cached_property
    def metres_per_unit(self) -> float:
        """Of a projected CRS; NaN for one in degrees."""
        reference = spatial_reference(self.crs)
        return float("nan") if reference.IsGeographic() else float(reference.GetLinearUnits())

    def longitude_latitude(self, rows: Array, columns: Array) -> tuple[Array, Array]:
        return transform_points(*self.coordinates(rows, columns), self.crs, "EPSG:4326")

    def _on_ellipsoid(self, rows: Array, columns: Array) -> Array:
        longitude, latitude = np.radians(self.longitude_latitude(rows, columns))
        eccentricity_squared = 0.00669437999014
        radius = 6378137.0 / np.sqrt(1 - eccentricity_squared * np.sin(latitude) ** 2)
        ring = radius * np.cos(latitude)
        height = radius * (1 - eccentricity_squared) * np.sin(latitude)
        return np.stack([ring * np.cos(longitude), ring * np.sin(longitude), height], axis=-1)

    @cached_property
    def cell_size(self) -> CellSize:
        rows = np.linspace(0, self.height - 1, 129)
        middle = np.full_like(rows, (self.width - 1) / 2)
        east = self._on_ellipsoid(rows, middle + 0.5) - self._on_ellipsoid(rows, middle - 0.5)
        north = self._on_ellipsoid(rows - 0.5, middle) - self._on_ellipsoid(rows + 0.5, middle)
        measured = np.linalg.norm([east, north, np.cross(east, north)], axis=-1)
        dx, dy = self.cell_width * self.metres_per_unit, self.cell_height * self.metres_per_unit
        error = np.abs(measured[:2] / [[dx], [dy]] - 1)
        # A local CRS has no place on the ellipsoid: its error is NaN, and its units stand.
        nominal = bool(np.isfinite(dx) and not (error > SCALE_TOLERANCE).any())
        if nominal:
            measured[:] = [[dx], [dy], [dx * dy]]
        every_row = np.arange(self.height)
        by_row = [np.interp(every_row, rows, values) for values in measured]
        return CellSize(by_row[0], by_row[1], by_row[2], nominal)

    @property
    def typical_cell(self) -> tuple[float, float]:
        """dy and dx in metres, in the middle of the grid."""
        middle = self.height // 2
        return float(self.cell_size.dy[middle]), float(self.cell_size.dx[middle])

    @cached_property
    def _local_projection(self) -> str:
        centre = np.array([self.height / 2]), np.array([self.width / 2])
        (longitude,), (latitude,) = self.longitude_latitude(*centre)
        return f"+proj=aeqd +lat_0={latitude} +lon_0={longitude} +datum=WGS84 +units=m"

    def in_metres(self, x: Array, y: Array) -> Array:
        """Points on a plane where distances are true metres; the last axis holds x and y."""
        if self.cell_size.nominal:
            return np.stack([x - self.left, y - self.top], axis=-1) * self.metres_per_unit
        return np.stack(transform_points(x, y, self.crs, self._local_projection), axis=-1)

    def centres_in_metres(self, window: Window) -> tuple[Array, Array]:
        """`in_metres` for a window's cells, as x and y arrays that broadcast to its shape."""
        if self.cell_size.nominal:
            rows, columns = (np.arange(part.start, part.stop) for part in window.slices)
            scale = self.metres_per_unit
            x, y = (columns + 0.5) * self.cell_width, -(rows + 0.5) * self.cell_height
            return x[None, :] * scale, y[:, None] * scale
        # The projection is smooth, so only every 32nd cell is transformed.
        x, y = window.interpolated(
            lambda *nodes: np.moveaxis(self.in_metres(*self.coordinates(*nodes)), -1, 0), 32
        )
        return x, y
