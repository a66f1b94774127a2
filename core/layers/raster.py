"""One raster file, read as clean floats: real units, and NaN for every kind of NoData."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from osgeo import gdal

from ..arrays import Array
from ..errors import UserError
from ..limits import MAX_CELLS, refuse_above
from .factor import recorded_kind
from .gdal_calls import failing_as, raise_on_failure
from .grid import Grid, Window

# Written for voids by programs that then forget to declare them.
VOID_VALUES = (-9999.0, -32767.0, -32768.0, -99999.0)
_HUGE = 1e30


@dataclass(frozen=True)
class RasterInput:
    """A file, with what the user has set in the layer's properties. Bands count from 1."""

    path: str
    name: str = "raster"
    crs: str = ""
    extra_nodata: dict[int, list[tuple[float, float]]] = field(default_factory=dict)
    ignore_file_nodata: frozenset[int] = frozenset()


class Raster:
    def __init__(self, source: RasterInput, is_dem: bool = False) -> None:
        self.source = source
        self.name = source.name
        self.voids_found: set[float] = set()
        self._is_dem = is_dem
        self._idle: list[gdal.Dataset] = []
        self._lock = threading.Lock()
        with self.dataset() as dataset:
            self.window = Window(0, 0, dataset.RasterYSize, dataset.RasterXSize)
            self.transform = dataset.GetGeoTransform(can_return_null=True)
            self.crs: str = source.crs or dataset.GetProjection()
            self.is_compressed = bool(dataset.GetMetadataItem("COMPRESSION", "IMAGE_STRUCTURE"))
            self.is_striped = (
                dataset.RasterCount > 0
                and dataset.GetRasterBand(1).GetBlockSize()[0] == dataset.RasterXSize
            )
            self.bands = [
                number
                for number in range(1, dataset.RasterCount + 1)
                if dataset.GetRasterBand(number).GetColorInterpretation() != gdal.GCI_AlphaBand
            ]
        if not self.bands:
            raise UserError(f"The layer '{self.name}' has no bands; choose one raster inside it.")
        if self.transform is None:
            raise UserError(f"The layer '{self.name}' is not georeferenced; georeference it first.")

    def _reading(self) -> AbstractContextManager[None]:
        return failing_as(f"The layer '{self.name}' cannot be read", "check that its file is whole")

    @contextmanager
    def dataset(self) -> Iterator[gdal.Dataset]:
        """A handle for this thread alone: GDAL's may not be shared."""
        with self._reading():
            with self._lock:
                dataset = self._idle.pop() if self._idle else None
            if dataset is None:
                # Uncompressed GeoTIFFs are then read straight into our arrays, not through a cache.
                gdal.SetThreadLocalConfigOption("GTIFF_DIRECT_IO", "YES")
                try:
                    dataset = gdal.Open(self.source.path)
                finally:
                    gdal.SetThreadLocalConfigOption("GTIFF_DIRECT_IO", None)
                raise_on_failure(dataset is not None)
            yield dataset
            dataset.FlushCache()  # or GDAL's cache grows to a twentieth of the machine's memory
            self._idle.append(dataset)

    def to_map(self, rows: Array, columns: Array) -> tuple[Array, Array]:
        """Coordinates of positions counted in cells from the file's first corner."""
        x0, xc, xr, y0, yc, yr = self.transform
        return x0 + columns * xc + rows * xr, y0 + columns * yc + rows * yr

    def from_map(self, x: Array, y: Array) -> tuple[Array, Array]:
        c0, cx, cy, r0, rx, ry = gdal.InvGeoTransform(self.transform)
        return r0 + x * rx + y * ry, c0 + x * cx + y * cy

    @cached_property
    def grid(self) -> Grid:
        """The file's own grid; for a rotated or south-up file, the north-up one around it."""
        if not self.crs:
            raise UserError(
                f"The layer '{self.name}' has no CRS, so its cell size is unknown; "
                "set one under Layer Properties > Source."
            )
        height, width = self.window.shape
        refuse_above(
            height * width, MAX_CELLS, f"Cells in '{self.name}'", "clip it to the study area"
        )
        x, y = self.to_map(np.array([0, 0, height, height]), np.array([0, width, 0, width]))
        _, xc, xr, _, yc, yr = self.transform
        dx, dy = float(np.hypot(xc, yc)), float(np.hypot(xr, yr))
        columns, rows = round(float(np.ptp(x)) / dx), round(float(np.ptp(y)) / dy)
        grid = Grid(float(x.min()), float(y.max()), dx, dy, columns, rows, self.crs)
        off_the_globe = np.isnan(grid.metres_per_unit) and (
            np.abs(y).max() > 91 or np.abs(x).max() > 361
        )
        if off_the_globe or not min(grid.typical_cell) > 0.005:
            raise UserError(
                f"The coordinates of '{self.name}' do not fit its CRS; "
                "set the right one under Layer Properties > Source."
            )
        return grid

    def read(self, dataset: gdal.Dataset, number: int, window: Window, out: Array) -> None:
        """Fill `out` with a window of the file's own cells, NaN beyond its edges."""
        inside = window.overlap(self.window)
        if inside != window:
            out[:] = np.nan
        if inside is None:
            return
        values = out[inside.within(window).slices]
        band = dataset.GetRasterBand(number)
        region = inside.column, inside.row, inside.width, inside.height
        raise_on_failure(band.ReadAsArray(*region, buf_obj=values) is not None)
        use_nodata = number not in self.source.ignore_file_nodata
        nodata = band.GetNoDataValue() if use_nodata else None
        self._blank_voids(values, nodata, is_ours=recorded_kind(band) is not None)
        if not band.GetMaskFlags() & (gdal.GMF_ALL_VALID | gdal.GMF_NODATA):
            values[band.GetMaskBand().ReadAsArray(*region) == 0] = np.nan
        if band.GetScale() not in (None, 1):
            values *= band.GetScale()
        if band.GetOffset():
            values += band.GetOffset()
        for low, high in self.source.extra_nodata.get(number, ()):
            with np.errstate(over="ignore"):
                values[~(values < low) & ~(values > high)] = np.nan  # an open end is NaN

    def _blank_voids(self, values: Array, nodata: float | None, is_ours: bool) -> None:
        low, high = float(np.fmin.reduce(values, None)), float(np.fmax.reduce(values, None))
        if low < -_HUGE or high > _HUGE:
            values[np.abs(values) > _HUGE] = np.nan
        if nodata is not None and abs(nodata) < _HUGE:
            stored = float(values.dtype.type(nodata))
            if low <= stored <= high:
                values[values == stored] = np.nan
        if self._is_dem or (nodata is None and not is_ours):
            for void in VOID_VALUES:
                if low <= void <= high and (found := values == void).any():
                    values[found] = np.nan
                    self.voids_found.add(void)
