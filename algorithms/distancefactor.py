"""landslide:distancefactor"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ..core import names
from . import common
from . import parameters as p
from .base import Algorithm, tr

if TYPE_CHECKING:
    from .job import Job


class DistanceFactor(Algorithm):
    GROUP = "factors"

    def displayName(self) -> str:
        return tr("Distance to features")

    def search_words(self) -> str:
        return tr("proximity,euclidean,road,river,fault,epicentre,buffer")

    def shortHelpString(self) -> str:
        return tr(
            "Gives each cell its distance in metres to the nearest point, line or polygon. "
            "Features beyond the grid count too, and the distance is 0 inside a polygon."
        )

    def declare(self) -> list[Any]:
        return [
            p.vector(
                "INPUT", tr("Features"), tr("Roads, rivers, faults or an epicentre, in any CRS.")
            ),
            common.grid(),
            p.boolean(
                "SIGNED",
                tr("Signed"),
                tr(
                    "Positive west of the nearest feature and negative east of it, as for "
                    "Hokkaido's fault."
                ),
            ),
            *p.advanced(
                p.choice(
                    "POSITIVE_SIDE",
                    tr("Positive side"),
                    tr("Choose north for a line that runs east to west."),
                    names.POSITIVE_SIDES,
                ),
                common.factor_name(tr("By default 'distance_' and the layer's name.")),
            ),
            p.raster_output("OUTPUT", tr("Distance"), tr("In metres.")),
        ]

    def execute(self, job: Job) -> None:
        from ..core.factors.distance import DistanceSource, distance_name
        from . import readers

        grid = readers.grid(job)
        features = job.features("INPUT", grid)
        name = readers.factor_name(job, distance_name(features.name))
        side = job.choice("POSITIVE_SIDE") if job.boolean("SIGNED") else None
        job.outputs.factor(DistanceSource(features, grid, name, job.task, side), grid, job.task)
