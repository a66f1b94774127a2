"""Distance in metres to the nearest feature, wherever it lies.

Each cell gets candidates for its nearest segment and takes the exact distance to the best of them.
Near a feature the candidate comes from a distance transform of the block. Further off, where the
nearest feature may lie beyond the block or the grid, the candidates are the segments nearest to
the corners of a coarse lattice.
"""

from __future__ import annotations

import numpy as np
from scipy import ndimage, spatial

from ..arrays import Array, rank_in_run
from ..layers.factor import CONTINUOUS, Factor
from ..layers.grid import Grid, Window
from ..layers.vector import Features, burn
from ..task import Task

_NEAR_CELLS = 32
_LATTICE = 8
_TILE_COLUMNS = 512
_REACH_IN_DIAGONALS = 10
_MIN_REACH_METRES = 300_000  # an epicentre may lie far from a small study area


def distance_name(layer_name: str) -> str:
    return f"distance_{layer_name}"


class _Segments:
    def __init__(self, start: Array, end: Array) -> None:
        self.length = np.linalg.norm(end - start, axis=1)
        heading = (end - start) / np.maximum(self.length, 1e-300)[:, None]
        heading[self.length == 0] = 1, 0
        self.x, self.y = start.T.copy()
        self.east, self.north = heading.T.copy()

    def offsets(self, chosen: Array, x: Array, y: Array) -> tuple[Array, Array]:
        """From the nearest point of each chosen segment: along it, and to its left."""
        x, y = x - self.x.take(chosen), y - self.y.take(chosen)
        east, north = self.east.take(chosen), self.north.take(chosen)
        along = x * east + y * north
        along -= np.minimum(np.maximum(along, 0), self.length.take(chosen))
        return along, y * east - x * north

    def squared_distance(self, chosen: Array, x: Array, y: Array) -> Array:
        along, across = self.offsets(chosen, x, y)
        along *= along
        across *= across
        along += across
        return along

    def lies_on(self, side: str, chosen: Array, x: Array, y: Array) -> Array:
        """Whether each point is west, or north, of the nearest point of its segment."""
        along, across = self.offsets(chosen, x, y)
        # Beside a line only the offset across it counts: the candidate may be the next piece.
        along[(np.abs(along) < np.abs(across)) & (self.length.take(chosen) > 0)] = 0
        east, north = self.east.take(chosen), self.north.take(chosen)
        towards = across * north - along * east if side == "west" else along * north + across * east
        result: Array = towards >= 0
        return result


class DistanceSource:
    def __init__(
        self,
        features: Features,
        grid: Grid,
        name: str,
        task: Task,
        positive_side: str | None = None,
    ) -> None:
        self.factors = [Factor(name, CONTINUOUS, "m")]
        self._grid, self._side, self._task = grid, positive_side, task
        start, end, _ = features.segments()
        polygons = features.take(np.flatnonzero(features.dimensions() == 2))
        self._inside = burn(polygons, grid, task) if len(polygons) else None
        start, end = self._possibly_nearest(features, start, end)
        self._segments = _Segments(grid.in_metres(*start.T), grid.in_metres(*end.T))
        # Marks a cell apart stand for the segments in both searches.
        counts = np.ceil(self._segments.length / min(grid.typical_cell)).astype(np.int64).clip(1)
        self._owner = np.repeat(np.arange(len(counts), dtype=np.int32), counts)
        share = (rank_in_run(counts) + 0.5) / counts[self._owner]
        rows, columns = grid.position(
            *(start[self._owner] + share[:, None] * (end - start)[self._owner]).T
        )
        along, segments = share * self._segments.length[self._owner], self._segments
        x = segments.x[self._owner] + along * segments.east[self._owner]
        y = segments.y[self._owner] + along * segments.north[self._owner]
        task.check()
        self._tree = spatial.cKDTree(np.column_stack([x, y]), 32, balanced_tree=False)
        order = np.argsort(rows)
        self._marks = np.stack([np.round(rows), np.round(columns), self._owner]).astype(np.int32)[
            :, order
        ]

    def _possibly_nearest(
        self, features: Features, start: Array, end: Array
    ) -> tuple[Array, Array]:
        left, bottom, right, top = self._grid.bounds
        corner, opposite = self._grid.in_metres(np.array([left, right]), np.array([bottom, top]))
        diagonal = float(np.linalg.norm(opposite - corner))
        segments = _Segments(self._grid.in_metres(*start.T), self._grid.in_metres(*end.T))
        gap = np.sqrt(segments.squared_distance(np.arange(len(start)), *(corner + opposite) / 2))
        closest = np.fmin.reduce(gap)
        if not closest <= max(_REACH_IN_DIAGONALS * diagonal, _MIN_REACH_METRES):
            raise features.far_away()
        kept = gap <= closest + 1.5 * diagonal
        return start[kept], end[kept]

    def _near(self, window: Window, marks: Array) -> Array | None:
        around = window.grown(_NEAR_CELLS, _NEAR_CELLS)
        rows, columns, owners = marks[
            :, (marks[1] >= around.column) & (marks[1] < around.column + around.width)
        ]
        if not rows.size:
            return None
        seeds = np.full(around.shape, -1, np.int32)
        seeds[rows - around.row, columns - around.column] = owners
        nearest = ndimage.distance_transform_edt(
            seeds < 0, self._grid.typical_cell, return_distances=False, return_indices=True
        )
        inner = window.within(around).slices
        return seeds.take(nearest[0][inner] * around.width + nearest[1][inner])

    def _tile(self, window: Window, marks: Array) -> Array:
        """The window is a whole number of lattice squares."""
        closed = window._replace(height=window.height + 1, width=window.width + 1)
        plane = self._grid.centres_in_metres(closed)
        x, y = (values[: window.height, : window.width] for values in plane)
        chosen = self._near(window, marks)
        if chosen is None:
            chosen, best = np.zeros(window.shape, np.int32), np.full(window.shape, np.inf)
        else:
            best = self._segments.squared_distance(chosen, x, y)
        squares = window.height // _LATTICE, _LATTICE, window.width // _LATTICE, _LATTICE

        def by_square(values: Array) -> Array:
            return values.reshape(squares).transpose(0, 2, 1, 3)

        reach = (_NEAR_CELLS - _LATTICE / 2) * min(self._grid.typical_cell)
        row, column = np.nonzero(
            best[_LATTICE // 2 :: _LATTICE, _LATTICE // 2 :: _LATTICE] > reach**2
        )
        if row.size:
            corners = [(row + down, column + right) for down in (0, 1) for right in (0, 1)]
            node_x, node_y = (
                values[::_LATTICE, ::_LATTICE] for values in np.broadcast_arrays(*plane)
            )
            wanted = np.zeros(node_x.shape, bool)
            for corner in corners:
                wanted[corner] = True
            owner = np.zeros(node_x.shape, np.int32)
            owner[wanted] = self._owner[
                self._tree.query(np.column_stack([node_x[wanted], node_y[wanted]]))[1]
            ]
            # One square a column: numpy's inner loops then run over all of them.
            far_x, far_y, far_best, far_chosen = (
                np.ascontiguousarray(by_square(np.broadcast_to(v, window.shape))[row, column].T)
                for v in (x, y, best, chosen)
            )
            for corner in corners:
                squared = self._segments.squared_distance(owner[corner], far_x, far_y)
                if self._side:
                    far_chosen = np.where(squared < far_best, owner[corner], far_chosen)
                np.minimum(far_best, squared, out=far_best)
            by_square(best)[row, column] = far_best.T
            if self._side:
                by_square(chosen)[row, column] = far_chosen.T
        distance: Array = np.sqrt(best)
        if self._side:
            distance[~self._segments.lies_on(self._side, chosen, x, y)] *= -1
        return distance

    def read(self, window: Window, out: Array) -> None:
        limits = window.row - _NEAR_CELLS, window.row + window.height + _NEAR_CELLS
        marks = self._marks[:, slice(*np.searchsorted(self._marks[0], np.array(limits, np.int32)))]
        for part in window.tiles(window.height, _TILE_COLUMNS):
            self._task.check()
            height, width = (-(-side // _LATTICE) * _LATTICE for side in part.shape)
            distance = self._tile(part._replace(height=height, width=width), marks)
            out[0][part.within(window).slices] = distance[: part.height, : part.width]
        if self._inside is not None:
            out[0][self._inside[window.slices]] = 0
