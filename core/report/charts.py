"""Charts as SVG, drawn without pyplot, which would open windows and is not safe on threads."""

from __future__ import annotations

import io
import threading
import warnings
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from ..arrays import Array
from ..colours import DISTINCT
from ..task import Task

BLUE, ORANGE, GREY = DISTINCT[0], DISTINCT[5], "#8a93a0"
WIDTH = 9.0
_STYLE: Any = {
    "svg.fonttype": "none",  # the browser draws the text, and has fonts for every script
    "svg.hashsalt": "landslide",
    "font.size": 9.5,
    "axes.titlesize": 10.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
}
_STYLE_LOCK = threading.Lock()  # matplotlib's settings are global
_PANELS_ACROSS, _PANELS_AT_ONCE = 3, 6

Line = tuple[str, Array, Array]


def plain(text: str, longest: int = 34) -> str:
    """A user's name as a label: shortened, and never read as a formula or hidden from a legend."""
    text = text if len(text) <= longest else f"{text[: longest - 1]}…"
    return ("\u200b" * text.startswith("_")) + text.replace("$", r"\$")


def render(draw: Callable[[Figure], None], height: float, width: float = WIDTH) -> bytes:
    with _STYLE_LOCK, matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "(Glyph|Matplotlib currently does not support)")
        figure, svg = Figure(figsize=(width, height), constrained_layout=True), io.BytesIO()
        draw(figure)
        figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None, "Type": None})
    return svg.getvalue()


def horizontal_bars(
    axes: Any, names: Iterable[str], values: Array, colour: Any = BLUE, longest: int = 34
) -> None:
    places = np.arange(len(values))
    axes.barh(places, np.nan_to_num(values), 0.7, color=colour)
    axes.set_yticks(places)
    axes.set_yticklabels([plain(name, longest) for name in names])
    axes.set_ylim(len(values) - 0.4, -0.6)


def bars(names: Array, series: dict[str, Array], marks: tuple[str, Array] | None = None) -> bytes:
    """A panel for each series, side by side. `marks` go on the first."""

    def draw(figure: Figure) -> None:
        panels = figure.subplots(1, len(series), sharey=True, squeeze=False)[0]
        for axes, (title, values) in zip(panels, series.items()):
            horizontal_bars(axes, names, values)
            axes.set_xlabel(title)
        if marks:
            panels[0].plot(
                marks[1], np.arange(len(names)), "|", color=ORANGE, ms=12, mew=2, label=marks[0]
            )
            panels[0].legend(loc="lower right")

    return render(draw, 0.8 + 0.24 * max(len(names), 3))


def heat_map(names: Sequence[str], values: Array, title: str, signed: bool = False) -> bytes:
    def draw(figure: Figure) -> None:
        axes, labels = figure.subplots(), [plain(name, 26) for name in names]
        low, high = (-1, 1) if signed else (0, max(np.nan_to_num(values).max(), 1e-9))
        image = axes.pcolormesh(
            np.ma.masked_invalid(values),
            cmap="PuOr_r" if signed else "viridis",
            vmin=low,
            vmax=high,
        )
        ticks = np.arange(len(names)) + 0.5
        axes.set(xticks=ticks, yticks=ticks, yticklabels=labels, ylim=(len(names), 0))
        axes.set_xticklabels(labels, rotation=45, ha="right", rotation_mode="anchor")
        figure.colorbar(image, ax=axes, label=title, shrink=0.7)
        if len(names) <= 14:
            for row, column in zip(*np.nonzero(~np.isnan(values))):
                value = values[row, column]
                ink = "white" if (abs(value) > 0.6 if signed else value < 0.6 * high) else "black"
                axes.text(
                    column + 0.5,
                    row + 0.5,
                    f"{value:.2f}",
                    ha="center",
                    va="center",
                    color=ink,
                    size=8,
                )

    side = min(3.2 + 0.36 * len(names), WIDTH)
    return render(draw, 0.85 * side, min(side + 0.8, WIDTH))


def lines(panels: Sequence[tuple[str, str, Sequence[Line]]], unit_square: bool = False) -> bytes:
    """Each panel is an x label, a y label and its lines."""

    def draw(figure: Figure) -> None:
        for axes, (across, up, curves) in zip(
            figure.subplots(1, len(panels), squeeze=False)[0], panels
        ):
            for index, (name, x, y) in enumerate(curves):
                kept = np.unique(np.linspace(0, len(x) - 1, 600).astype(int))
                style = {
                    "color": DISTINCT[index % len(DISTINCT)],
                    "marker": "o" * (len(x) < 40 and not unit_square),
                }
                axes.plot(x[kept], y[kept], ms=4, label=plain(name, 52), **style)
            axes.set(xlabel=across, ylabel=up)
            if unit_square:
                axes.plot([0, 1], [0, 1], ":", color=GREY)
                axes.set(xlim=(0, 1), ylim=(0, 1.005))
            else:
                axes.xaxis.get_major_locator().set_params(integer=True)
            if curves[0][0]:
                axes.legend(loc="lower right" if unit_square else "best", fontsize=8.5)

    return render(
        draw, 4.3 if unit_square else 3.2, 4.7 if unit_square and len(panels) == 1 else WIDTH
    )


def small_multiples(
    names: Sequence[str],
    panel: Callable[[Any, str], None],
    rows_of: Callable[[str], int],
    task: Task,
) -> list[bytes]:
    """A titled panel for each name, in figures of a few panels so that Cancel need not wait."""

    def part(chosen: Sequence[str]) -> bytes:
        task.check()
        rows = [
            chosen[start : start + _PANELS_ACROSS]
            for start in range(0, len(chosen), _PANELS_ACROSS)
        ]
        heights = [0.75 + 0.17 * max(6, *map(rows_of, row)) for row in rows]

        def draw(figure: Figure) -> None:
            grid = figure.add_gridspec(len(rows), _PANELS_ACROSS, height_ratios=heights)
            for index, name in enumerate(chosen):
                axes = figure.add_subplot(grid[divmod(index, _PANELS_ACROSS)])
                axes.set_title(plain(name, 30))
                axes.tick_params(labelsize=8)
                panel(axes, name)

        return render(draw, sum(heights))

    return [
        part(names[start : start + _PANELS_AT_ONCE])
        for start in range(0, len(names), _PANELS_AT_ONCE)
    ]
