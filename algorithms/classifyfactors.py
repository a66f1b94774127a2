"""landslide:classifyfactors"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ..core import names
from . import common
from . import parameters as p
from .base import Algorithm, tr

if TYPE_CHECKING:
    from .job import Job


class ClassifyFactors(Algorithm):
    GROUP = "factors"
    NEEDS = ()

    def displayName(self) -> str:
        return tr("Classify factors")

    def search_words(self) -> str:
        return tr("reclassify,breaks,jenks,quantile,interval,strata,discretise")

    def shortHelpString(self) -> str:
        return tr(
            "Cuts continuous factors into labelled classes. Class factors pass through unchanged, "
            "and aspect becomes its nine compass classes.\n\nGeoDetector and the frequency ratio "
            "classify in the same way by themselves, so this step is for seeing or fixing the "
            "classes."
        )

    def declare(self) -> list[Any]:
        return [
            common.factors(),
            common.categorical(),
            *common.classification(names.CLASS_METHODS, "quantile", 5),
            p.raster_output(
                "OUTPUT",
                tr("Classified factors"),
                tr("A band of classes, counted from 1, for each factor."),
            ),
        ]

    def execute(self, job: Job) -> None:
        from ..core.statistics.strata import ClassifiedSource, stack_strata
        from . import readers

        rules, stack = readers.rules(job), readers.stack(job).keep(job.scratch)
        strata = stack_strata(stack, rules, job.task.part(0, 0.5))
        for name, classes in zip(stack.names, strata):
            job.task.info(f"{name}: {'; '.join(classes.labels)}")
        job.outputs.factor(ClassifiedSource(stack, strata), stack.grid, job.task.part(0.5, 1))
