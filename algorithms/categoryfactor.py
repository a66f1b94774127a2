"""landslide:categoryfactor"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from . import common
from . import parameters as p
from .base import Algorithm, tr

if TYPE_CHECKING:
    from .job import Job


class CategoryFactor(Algorithm):
    GROUP = "factors"
    NEEDS = ()

    def displayName(self) -> str:
        return tr("Classes from polygons")

    def search_words(self) -> str:
        return tr("lithology,geology,land cover,rasterize,categorical")

    def shortHelpString(self) -> str:
        return tr(
            "Turns polygons into a class raster that keeps its labels in tables and legends. Where "
            "polygons overlap the smaller one wins, and cells outside all of them are NoData."
        )

    def declare(self) -> list[Any]:
        return [
            p.vector(
                "INPUT",
                tr("Polygons"),
                tr("Such as geology or land cover, in any CRS."),
                p.POLYGONS,
            ),
            p.field(
                "FIELD",
                tr("Class field"),
                tr("Text or numbers, with at most 255 different values."),
            ),
            common.grid(),
            *p.advanced(common.factor_name(tr("By default the field's name."))),
            p.raster_output(
                "OUTPUT", tr("Classes"), tr("Class codes, with their labels stored in the band.")
            ),
        ]

    def execute(self, job: Job) -> None:
        from ..core.factors.polygons import category_source
        from . import readers

        grid, field = readers.grid(job), job.text("FIELD")
        features = job.features("INPUT", grid, [field])
        source = category_source(features, field, grid, readers.factor_name(job, field), job.task)
        job.outputs.factor(source, grid, job.task)
