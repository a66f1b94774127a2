"""landslide:geodetector"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from . import common
from . import parameters as p
from .base import Algorithm, tr

if TYPE_CHECKING:
    from .job import Job


class GeoDetector(Algorithm):
    GROUP = "samples"

    def displayName(self) -> str:
        return tr("GeoDetector")

    def search_words(self) -> str:
        return tr(
            "q statistic,geographical detector,factor selection,interaction,opgd,heterogeneity"
        )

    def shortHelpString(self) -> str:
        return tr(
            "Runs the factor, interaction, risk and ecological detectors on rasters at the "
            "training samples, and selects factors as in Hokkaido.\n\nq is the share of the "
            "target's variance that a factor's strata explain. 'optimal' tries equal, quantile, "
            "natural and stddev breaks, and takes the highest q after a correction for chance."
        )

    def declare(self) -> list[Any]:
        return [
            common.factors(optional=True),
            common.categorical(),
            *common.samples(),
            common.selection()[0],
            *p.advanced(*common.selection()[1:], *common.strata()),
            *common.detector_outputs(),
            p.raster_output(
                "SELECTED",
                tr("Selected factors"),
                tr(
                    "The factors that pass, with their values unchanged, for 'Train random forest'."
                ),
                True,
            ),
        ]

    def execute(self, job: Job) -> None:
        from ..core.samples.samples import read_values
        from ..core.statistics.screening import screen_samples
        from . import readers, writers

        task = job.task
        rules = readers.rules(job)
        stack = readers.stack(job)
        selection = readers.selection(job)
        dataset = read_values(readers.samples(job, stack.grid), stack, task.part(0, 0.4))
        screening = screen_samples(dataset, task.part(0.4, 0.6), rules)
        choose = selection.required if job.outputs.wants("SELECTED") else selection.passing
        selected = choose(screening.detectors)
        task.info(f"Factors that pass: {', '.join(selected) or 'none'}.")
        writers.detectors(job, screening, selected, task.part(0.6, 0.8))
        job.outputs.stack(
            "SELECTED", stack, task.part(0.8, 1), [stack.names.index(name) for name in selected]
        )
