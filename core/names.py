"""Names and defaults that dialogs show. Free of imports, so that QGIS starts without numpy."""

DEFAULT_SEED = 42
DEFAULT_TREES = 500
DEFAULT_FOLDS = 5
RATIO_CLASSES = 8
MOST_STRATA = 10

PAPER_INDICES = (
    "elevation",
    "slope",
    "aspect",
    "aspect_class",
    "curvature",
    "profile_curvature",
    "plan_curvature",
    "relief",
    "roughness",
    "catchment_area",
    "twi",
    "spi",
    "sti",
    "tpi",
    "slope_position",
    "landform",
)
MULTISCALE_INDICES = (
    "northness",
    "eastness",
    "northness_wide",
    "eastness_wide",
    "smoothed_slope",
    "texture",
    "tpi_fine",
    "tpi_medium",
    "tpi_wide",
    "height_above_low",
    "depth_below_high",
    "height_above_low_wide",
    "depth_below_high_wide",
)
TERRAIN_INDICES = PAPER_INDICES + MULTISCALE_INDICES
DEFAULT_INDICES = (
    "elevation",
    "slope",
    "profile_curvature",
    "plan_curvature",
    "twi",
    *MULTISCALE_INDICES,
)

HEIGHT_UNITS = ("auto", "metres", "feet")
POSITIVE_SIDES = ("west", "north")
INTERPOLATIONS = ("auto", "smooth", "linear", "idw")
POSITIONS = ("random", "source", "centre")
SPLITS = ("spatial", "random")
TREE_SPLITS = ("auto", "random", "best")
DATA_BREAKS = ("equal", "quantile", "natural", "stddev")
CLASS_METHODS = (*DATA_BREAKS, "manual", "interval")
STRATA_METHODS = ("optimal", *CLASS_METHODS)
ZONE_METHODS = ("equal", "manual", "natural", "quantile", "landslides")
RATIO_INDICES = ("fr", "information_value", "weights_of_evidence")
LANDSLIDE_COUNTS = ("cells", "landslides")
CUTOFF_RULES = ("youden", "least_error")
