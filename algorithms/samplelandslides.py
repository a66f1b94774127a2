"""landslide:samplelandslides"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ..core import names
from . import common
from . import parameters as p
from .base import Algorithm, tr

if TYPE_CHECKING:
    from .job import Job


class SampleLandslides(Algorithm):
    GROUP = "samples"

    def displayName(self) -> str:
        return tr("Sample landslides")

    def search_words(self) -> str:
        return tr("training,test,split,folds,non-landslide,points,inventory")

    def shortHelpString(self) -> str:
        return tr(
            "Draws landslide and non-landslide points, and splits them into training rows, test "
            "rows and folds. A landslide's points always stay together, and none is lost for being "
            "smaller than a cell.\n\nA spatial split holds out whole regions. Test non-landslides "
            "come from the whole surveyed area, even with a buffer, which would otherwise flatter "
            "the score."
        )

    def declare(self) -> list[Any]:
        return [
            *common.inventory(),
            common.factors(),
            common.area(),
            common.position(),
            common.ratio(),
            common.buffer(),
            p.number(
                "TEST_SHARE",
                tr("Share of test rows"),
                tr("From 0 to 0.9. A spatial split comes as close as whole regions allow."),
                0.3,
                0,
                0.9,
            ),
            p.choice(
                "SPLIT",
                tr("Split"),
                tr(
                    "'spatial' tests on new ground. 'random', as in the papers, gives higher "
                    "figures that do not hold there."
                ),
                names.SPLITS,
            ),
            *p.advanced(
                common.categorical(),
                p.raster(
                    "DEM",
                    tr("DEM for source areas"),
                    tr("Needed for 'source' unless a factor is named 'elevation' or 'dem'."),
                    True,
                ),
                *common.sampling_details(),
                p.boolean(
                    "BUFFER_TEST_ROWS",
                    tr("Apply the buffer to test rows too"),
                    tr("As in Yunyang. It inflates the test AUC."),
                ),
                common.seed(),
            ),
            p.table_output(
                "OUTPUT",
                tr("Samples"),
                tr("Points with label, group, subset and fold (0 for test rows)."),
                False,
                kind=p.POINTS,
            ),
        ]

    def execute(self, job: Job) -> None:
        from dataclasses import replace

        from ..core.factors.dem import heights_for
        from ..core.samples.drawing import draw_samples
        from . import readers

        task, stack = job.task, readers.stack(job)
        grid = stack.grid
        design = replace(
            readers.design(job),
            test_share=job.number("TEST_SHARE"),
            split=job.choice("SPLIT"),
            buffer_test_rows=job.boolean("BUFFER_TEST_ROWS"),
        )
        inventory = readers.inventory(job, grid)
        area = readers.area(job, grid)
        excluded = readers.excluded(job, grid)
        heights = heights_for(
            stack, job.raster("DEM") if job.given("DEM") else None, task.part(0.6, 0.6)
        )
        valid = stack.valid_mask(task.part(0, 0.6))
        samples = draw_samples(
            inventory, valid, area, excluded, design, heights, task.part(0.6, 0.8)
        ).samples
        job.outputs.points("OUTPUT", samples.columns(), samples.points, grid, "label")
