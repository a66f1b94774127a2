"""The parameters of `common`, read back as the core's types."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from ..core.arrays import Array
from ..core.errors import UserError
from ..core.factors.dem import Dem
from ..core.factors.files import open_stack
from ..core.factors.stack import Stack
from ..core.forest.matching import check_units, stack_for
from ..core.forest.model import Model, Settings
from ..core.forest.model_file import load_model
from ..core.layers.grid import Grid
from ..core.layers.raster import Raster
from ..core.layers.vector import area_mask, burn
from ..core.samples.inventory import Inventory, from_features, from_raster
from ..core.samples.samples import Samples, read_samples
from ..core.statistics.rules import Rules
from ..core.task import Task
from .job import Job

if TYPE_CHECKING:  # these need scipy, which some algorithms do without
    from ..core.samples.drawing import Design
    from ..core.statistics.screening import Selection


def dem(job: Job) -> Dem:
    return Dem(job.raster("DEM"), job.task, job.choice("HEIGHT_UNIT"))


def grid(job: Job) -> Grid:
    return Raster(job.raster("GRID")).grid


def factor_name(job: Job, default: str) -> str:
    return job.text("NAME").strip() or default


def stack(job: Job) -> Stack:
    return open_stack(job.rasters("FACTORS"), job.rasters("CATEGORICAL"), job.task)


def has_inventory(job: Job) -> bool:
    return job.given("LANDSLIDES") or job.given("LANDSLIDE_RASTER")


def inventory(job: Job, on: Grid, training_only: bool = False) -> Inventory:
    if job.given("LANDSLIDES") == job.given("LANDSLIDE_RASTER"):
        raise UserError(
            "Give the landslides once: as a vector layer (LANDSLIDES) or as a raster "
            "(LANDSLIDE_RASTER)."
        )
    if job.given("LANDSLIDES"):
        return from_features(job.features("LANDSLIDES", on, None), on, job.task, training_only)
    return from_raster(job.raster("LANDSLIDE_RASTER"), on, job.task.part(0, 0))


def area(job: Job, on: Grid) -> Array | None:
    return area_mask(job.features("AREA", on), on, job.task) if job.given("AREA") else None


def excluded(job: Job, on: Grid) -> list[Array]:
    layers = job.feature_layers("EXCLUDE", on)
    for features in layers:
        features.require_near(on, features.segments()[0], reach=10)
    return [burn(features, on, job.task, touched=True) for features in layers]


def samples(job: Job, on: Grid) -> Samples:
    label_field = job.text("LABEL_FIELD")
    return read_samples(job.features("SAMPLES", on, None), job.task, label_field)


def design(job: Job) -> Design:
    from ..core.samples.drawing import Design

    return Design(
        position=job.choice("POSITION"),
        points_each=job.integer("POINTS"),
        min_area=job.number("MIN_AREA"),
        ratio=job.number("RATIO"),
        buffer=job.number("BUFFER"),
        folds=job.integer("FOLDS"),
        seed=job.integer("SEED"),
    )


def settings(job: Job, factors: int) -> Settings:
    if job.integer("MTRY") > factors:
        job.task.warn(
            f"MTRY is {job.integer('MTRY')}, but there are only {factors} factors; all are tried."
        )
    return Settings(
        trees=job.integer("TREES"),
        mtry=job.integer("MTRY"),
        balanced=job.boolean("BALANCED"),
        splits=job.choice("THRESHOLDS"),
        min_leaf=job.integer("MIN_LEAF"),
        search_mtry=job.boolean("SEARCH_MTRY"),
        seed=job.integer("SEED"),
    )


def has_selection(job: Job) -> bool:
    return job.given("MIN_Q") or job.given("MAX_P") or job.integer("TOP") > 0


def selection(job: Job) -> Selection:
    from ..core.statistics.geodetector import SIGNIFICANCE
    from ..core.statistics.screening import Selection

    max_p = (
        job.number("MAX_P") if job.given("MAX_P") else 1.0 if has_selection(job) else SIGNIFICANCE
    )
    return Selection(job.optional_number("MIN_Q") or 0.0, max_p, job.integer("TOP"))


def rules(job: Job) -> Rules:
    parsed = Rules.parse(
        job.choice("METHOD"),
        job.integer("CLASSES"),
        job.text("BREAKS"),
        job.optional_number("INTERVAL") or 0,
    )
    return (
        replace(parsed, classes=job.integer("MAX_CLASSES"))
        if parsed.method == "optimal"
        else parsed
    )


def model_and_stack(job: Job, task: Task) -> tuple[Model, Stack]:
    model = load_model(job.file("MODEL"))
    stack = stack_for(model, [*job.rasters("FACTORS"), *job.rasters("CATEGORICAL")], task)
    if job.boolean("CHECK_UNITS"):
        check_units(model, stack.keep(job.scratch), task)
    return model, stack.keep(None)
