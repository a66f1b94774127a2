"""Parameters that several algorithms declare. `readers` turns them into the core's types."""

from __future__ import annotations

from typing import Any

from ..core import limits, names
from . import parameters as p
from .base import tr


def dem() -> Any:
    return p.raster("DEM", tr("DEM"), tr("Heights, in any CRS. Results are on its grid."))


def height_unit() -> Any:
    text = tr(
        "'auto' takes the unit that the file states; failing that, feet if its CRS is in feet, "
        "else metres."
    )
    return p.choice("HEIGHT_UNIT", tr("Height unit"), text, names.HEIGHT_UNITS)


def indices(default: tuple[str, ...]) -> Any:
    text = tr("What to derive from the DEM. The default is the set that gave the best maps.")
    return p.choice("INDICES", tr("Factors to derive"), text, names.TERRAIN_INDICES, list(default))


def grid() -> Any:
    return p.raster(
        "GRID", tr("Grid"), tr("A raster, usually the DEM, whose cells and CRS the result takes.")
    )


def factor_name(text: str) -> Any:
    return p.string("NAME", tr("Factor name"), text)


def factors(optional: bool = False) -> Any:
    text = tr(
        "Rasters with one or more bands. All are put on the first one's grid, and known by band "
        "description or layer name."
    )
    return p.layers("FACTORS", tr("Factors"), text, optional=optional)


def categorical() -> Any:
    text = tr(
        "Rasters of class codes, such as geology or land cover. Their codes are never interpolated "
        "or ordered."
    )
    return p.layers("CATEGORICAL", tr("Class factors"), text, optional=True)


def inventory() -> list[Any]:
    return [
        p.vector(
            "LANDSLIDES",
            tr("Landslides"),
            tr("Points, lines or polygons. Of a sample layer, only the rows labelled 1 count."),
            optional=True,
        ),
        p.raster(
            "LANDSLIDE_RASTER",
            tr("Or landslides as a raster"),
            tr("Instead of the layer above: 1 on landslides, 0 or NoData elsewhere."),
            True,
        ),
    ]


def area() -> Any:
    text = tr(
        "Where landslides were looked for. Samples and counts come from inside it; maps still "
        "cover every valid cell."
    )
    return p.vector("AREA", tr("Surveyed area"), text, p.POLYGONS, optional=True)


def samples() -> list[Any]:
    text = tr(
        "Points with the field 'label' (1 or 0), and optionally 'group', 'subset' and 'fold'. "
        "Nothing is fitted on test rows."
    )
    return [p.vector("SAMPLES", tr("Samples"), text), label_field()]


def label_field() -> Any:
    text = tr("The field with 1/0, true/false or yes/no, if it is not named 'label'.")
    return p.advanced(p.field("LABEL_FIELD", tr("Label field"), text, "SAMPLES", optional=True))[0]


def model() -> Any:
    return p.model_file(
        "MODEL",
        tr("Model"),
        tr("A file from 'Train random forest' or 'Landslide susceptibility map'."),
    )


def seed() -> Any:
    return p.number(
        "SEED",
        tr("Random seed"),
        tr("The same seed gives the same result."),
        names.DEFAULT_SEED,
        0,
        2**31 - 1,
    )


def threads() -> Any:
    return p.number(
        "THREADS",
        tr("Threads"),
        tr("0 uses every core. The result is the same for any number."),
        0,
        0,
        256,
    )


def count_by() -> Any:
    text = tr(
        "'cells' counts every cell under a polygon; 'landslides' counts each once, at its centre. "
        "A point counts once either way."
    )
    return p.choice("COUNT", tr("Count"), text, names.LANDSLIDE_COUNTS)


def ratio() -> Any:
    return p.number(
        "RATIO",
        tr("Non-landslides for each landslide point"),
        tr("Hokkaido used 1 and Yunyang 10."),
        10.0,
        0.1,
        1000,
    )


def position() -> Any:
    text = tr(
        "'random' is anywhere in the polygon, 'source' is in its highest quarter, and 'centre' is "
        "its middle."
    )
    return p.choice("POSITION", tr("Place in each polygon"), text, names.POSITIONS)


def buffer() -> Any:
    text = tr("Training non-landslides lie at least this far from any landslide. Yunyang used 500.")
    return p.number("BUFFER", tr("Buffer around landslides (m)"), text, 0.0)


def sampling_details() -> list[Any]:
    return [
        p.number(
            "POINTS",
            tr("Points in each polygon"),
            tr("In different cells, so a small polygon gives fewer."),
            1,
            1,
            1000,
        ),
        p.number(
            "MIN_AREA",
            tr("Smallest landslide (m²)"),
            tr("Smaller polygons are dropped. Hokkaido used 1000."),
            0.0,
        ),
        p.layers(
            "EXCLUDE",
            tr("Keep non-landslides off"),
            tr("Layers such as rivers and lakes."),
            p.GEOMETRY,
            True,
        ),
        p.number(
            "FOLDS",
            tr("Folds"),
            tr("For cross-validation. There are fewer where the landslides form fewer clusters."),
            names.DEFAULT_FOLDS,
            2,
            50,
        ),
    ]


def trees() -> Any:
    return p.number(
        "TREES",
        tr("Trees"),
        tr("More trees give a smoother map. Yunyang used 860."),
        names.DEFAULT_TREES,
        1,
        limits.MAX_TREES,
    )


def forest_details() -> list[Any]:
    return [
        p.number(
            "MTRY",
            tr("Factors tried at each split"),
            tr(
                "0 is half of them with random thresholds, and the square root with the best. "
                "Yunyang used 7."
            ),
            0,
            0,
            limits.MAX_FACTORS,
        ),
        p.boolean(
            "SEARCH_MTRY",
            tr("Search for the best number of factors to try"),
            tr("By out-of-bag AUC, and again inside each fold."),
        ),
        p.boolean(
            "BALANCED",
            tr("Balanced draw for each tree"),
            tr(
                "Each tree sees as many non-landslides as landslides. Untick for the papers' plain "
                "forest."
            ),
            True,
        ),
        p.choice(
            "THRESHOLDS",
            tr("Split thresholds"),
            tr(
                "'auto' is 'random' (extremely randomised trees) in a balanced forest, and 'best' "
                "in a plain one."
            ),
            names.TREE_SPLITS,
        ),
        p.number(
            "MIN_LEAF",
            tr("Smallest leaf (rows)"),
            tr("0 is 2 with random thresholds, and 1 with the best."),
            0,
            0,
            10_000,
        ),
    ]


def selection() -> list[Any]:
    return [
        p.number(
            "MIN_Q",
            tr("Keep factors with q above"),
            tr("Hokkaido used 0.04, on a 1:1 sample; q is smaller at 1:10."),
            None,
            0,
            1,
        ),
        p.number(
            "MAX_P",
            tr("Keep factors with p at most"),
            tr("Of the F test, allowing for the strata tried. If no test is set, 0.05 is used."),
            None,
            0,
            1,
        ),
        p.number(
            "TOP",
            tr("Keep at most this many factors"),
            tr("Those with the highest q. 0 sets no limit."),
            0,
            0,
            limits.MAX_FACTORS,
        ),
    ]


def classification(methods: tuple[str, ...], default: str, classes: int) -> list[Any]:
    method_help = tr(
        "For continuous factors with no line under 'Breaks'. 'natural' is Jenks's method, and "
        "'stddev' makes classes one standard deviation wide."
    )
    breaks_help = tr(
        "A line for each factor: 'slope: 5, 10, 15', or 'distance_roads: every 200 to 1200'. A "
        "line with no name is for all others. Rows of Yunyang's Table 1 can be pasted. A value on "
        "a break is in the lower class."
    )
    return [
        p.choice("METHOD", tr("Classification"), method_help, methods, default),
        p.number(
            "CLASSES",
            tr("Classes"),
            tr("For equal, quantile, natural and stddev. Ties can leave fewer."),
            classes,
            2,
            limits.MAX_CLASSES,
        ),
        p.string("BREAKS", tr("Breaks"), breaks_help, lines=True),
        *p.advanced(
            p.number(
                "INTERVAL",
                tr("Interval"),
                tr("The class width for 'interval', in the factor's unit."),
                None,
            )
        ),
    ]


def trust_outputs() -> list[Any]:
    return [
        p.raster_output(
            "UNCERTAINTY",
            tr("Uncertainty"),
            tr("Standard deviation of the score over other draws of the training landslides."),
            True,
        ),
        p.raster_output(
            "APPLICABILITY",
            tr("Applicability"),
            tr(
                "1 where a cell is like the training data; 0 where a factor is out of its range or "
                "has an unseen class."
            ),
            True,
        ),
    ]


def check_units() -> Any:
    text = tr(
        "Stop if a factor seems to be in other units than in training. Untick for a scenario or a "
        "very different area."
    )
    return p.boolean("CHECK_UNITS", tr("Check units"), text, True)


def strata() -> list[Any]:
    most = p.number(
        "MAX_CLASSES",
        tr("Most classes to try"),
        tr("For 'optimal', which starts at 3."),
        names.MOST_STRATA,
        2,
        30,
    )
    return [*classification(names.STRATA_METHODS, "optimal", 5), most]


def detector_outputs() -> list[Any]:
    return [
        p.table_output(
            "OUTPUT",
            tr("Factor detector"),
            tr("q, its level by chance, and both p values, highest q first."),
            False,
        ),
        p.table_output(
            "INTERACTIONS",
            tr("Interaction detector"),
            tr("q of each pair's overlay, and its type."),
            ticked=True,
        ),
        p.table_output(
            "RISK", tr("Risk detector"), tr("Welch's t test for each pair of a factor's strata.")
        ),
        p.table_output("MEANS", tr("Stratum means"), tr("Rows and mean target of each stratum.")),
        p.table_output(
            "ECOLOGICAL",
            tr("Ecological detector"),
            tr("Whether one factor of a pair explains more than the other."),
        ),
        p.table_output(
            "CANDIDATES",
            tr("Candidate strata"),
            tr("The breaks and q of everything that 'optimal' tried."),
        ),
        p.report_output(
            tr("q as bars, the interactions as a heat map, and the mean of each stratum.")
        ),
    ]


def auc_figures(label: str) -> list[Any]:
    return [
        p.figure("AUC", label),
        p.figure("AUC_LOW", tr("Lower end of its 95% interval")),
        p.figure("AUC_HIGH", tr("Upper end of its 95% interval")),
    ]
