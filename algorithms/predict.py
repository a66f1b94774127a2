"""landslide:predict"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from . import common
from . import parameters as p
from .base import Algorithm, tr

if TYPE_CHECKING:
    from .job import Job


class Predict(Algorithm):
    GROUP = "models"
    NEEDS = ()

    def displayName(self) -> str:
        return tr("Predict susceptibility")

    def search_words(self) -> str:
        return tr("apply,model,map,random forest,uncertainty,applicability,tile")

    def shortHelpString(self) -> str:
        return tr(
            "Maps a trained forest over the factors. They are matched to the model by name, in any "
            "order, and extra ones are ignored.\n\nTiles predicted with an extent mosaic to "
            "exactly the whole map."
        )

    def declare(self) -> list[Any]:
        return [
            common.model(),
            common.factors(optional=True),
            *p.advanced(
                common.categorical(),
                p.extent(
                    "EXTENT", tr("Extent"), tr("Only the cells whose centres lie in it are mapped.")
                ),
                common.check_units(),
                common.threads(),
            ),
            p.raster_output(
                "OUTPUT",
                tr("Susceptibility"),
                tr("The share of trees that vote for a landslide, from 0 to 1."),
            ),
            *common.trust_outputs(),
        ]

    def execute(self, job: Job) -> None:
        from . import readers, writers

        model, stack = readers.model_and_stack(job, job.task.part(0, 0.1))
        writers.prediction(
            job, model, stack, job.task.part(0.1, 1), job.window("EXTENT", stack.grid)
        )
