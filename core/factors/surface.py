"""Derivatives of a surface from the 3 x 3 window `a b c / d e f / g h i`, north up."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Generic, TypeVar

import numpy as np

from ..arrays import Array
from .windows import square, trim

Value = TypeVar("Value")


class once(Generic[Value]):
    """`cached_property` without the lock that, before Python 3.12, all instances share."""

    def __init__(self, compute: Callable[[Any], Value]) -> None:
        self._compute = compute

    def __get__(self, instance: Any, _owner: type) -> Value:
        value = instance.__dict__[self._compute.__name__] = self._compute(instance)
        return value


def _complete(window: Array) -> Array:
    """Extrapolate missing neighbours, so that a plane keeps its slope up to the edge."""
    centre = window[4]
    window = np.where(np.isnan(window), 2 * centre - window[::-1], window)
    for side in (1, 3, 5, 7):
        window[side] = np.where(np.isnan(window[side]), centre, window[side])
    for corner, (one, other) in {0: (1, 3), 2: (1, 5), 6: (3, 7), 8: (5, 7)}.items():
        guess = window[one] + window[other] - centre
        window[corner] = np.where(np.isnan(window[corner]), guess, window[corner])
    return window


class Surface:
    """`heights` has a border of one cell; `dx` and `dy` are metres for each row inside it."""

    def __init__(self, heights: Array, dx: Array, dy: Array) -> None:
        rows, columns = heights.shape[0] - 2, heights.shape[1] - 2
        self._nine = [heights[r : r + rows, c : c + columns] for r in range(3) for c in range(3)]
        self._dx, self._dy = (size.astype(np.float32)[:, None] for size in (dx, dy))
        missing = np.isnan(heights)
        self._void = trim(missing, 1) if missing.any() else None
        if self._void is not None:
            self._rim = np.nonzero(square(missing, 1, np.logical_or) & ~self._void)
            self._rim_nine = _complete(np.array([cells[self._rim] for cells in self._nine]))

    def _apply(self, formula: Callable[..., Array], divisor: Array) -> Array:
        result = formula(*self._nine)
        if self._void is not None:
            result[self._rim] = formula(*self._rim_nine)
            result[self._void] = np.nan
        result /= divisor
        return result

    @once
    def rise_east(self) -> Array:
        """Horn's gradient. Differences come first, which keeps float32 exact enough."""
        return self._apply(
            lambda a, b, c, d, e, f, g, h, i: (f - d) * 2 + (c - a) + (i - g), 8 * self._dx
        )

    @once
    def rise_north(self) -> Array:
        return self._apply(
            lambda a, b, c, d, e, f, g, h, i: (b - h) * 2 + (a - g) + (c - i), 8 * self._dy
        )

    @once
    def tangent(self) -> Array:
        return np.sqrt(self.rise_east**2 + self.rise_north**2)

    @once
    def slope(self) -> Array:
        return np.arctan(self.tangent) * np.float32(180 / np.pi)

    @once
    def aspect(self) -> Array:
        """Degrees clockwise from grid north that the slope faces; -1 where it is flat."""
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            result: Array = np.arctan(self.rise_east / self.rise_north)  # a fifth of arctan2's cost
        result *= np.float32(180 / np.pi)
        result += np.float32(180) * ~np.signbit(self.rise_north)
        result += np.float32(360) * (result < 0)
        result[result >= 360] = 0
        result[self.tangent == 0] = -1
        return result

    @once
    def _bends(self) -> tuple[Array, Array]:
        """Zevenbergen and Thorne's D and E."""
        return (
            self._apply(lambda a, b, c, d, e, f, g, h, i: (d - e) + (f - e), 2 * self._dx**2),
            self._apply(lambda a, b, c, d, e, f, g, h, i: (b - e) + (h - e), 2 * self._dy**2),
        )

    @once
    def curvature(self) -> Array:
        return -200 * (self._bends[0] + self._bends[1])

    @once
    def profile_and_plan(self) -> tuple[Array, Array]:
        twist = self._apply(
            lambda a, b, c, d, e, f, g, h, i: (c - a) + (g - i), 4 * self._dx * self._dy
        )
        east = self._apply(lambda a, b, c, d, e, f, g, h, i: f - d, 2 * self._dx)
        north = self._apply(lambda a, b, c, d, e, f, g, h, i: b - h, 2 * self._dy)
        bend_east, bend_north = self._bends
        twist *= east * north
        east, north = east**2, north**2
        scale = 200 / np.maximum(east + north, np.float32(1e-30))
        return (
            (bend_east * east + bend_north * north + twist) * scale,
            (twist - bend_east * north - bend_north * east) * scale,
        )
