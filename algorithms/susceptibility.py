"""landslide:susceptibility"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ..core import names
from . import common
from . import parameters as p
from .base import Algorithm, tr

if TYPE_CHECKING:
    from .job import Job


class Susceptibility(Algorithm):
    GROUP = "start"
    NEEDS = ("scipy", "sklearn")

    def displayName(self) -> str:
        return tr("Landslide susceptibility map")

    def search_words(self) -> str:
        return tr("hazard,random forest,machine learning,slope failure,one step")

    def shortHelpString(self) -> str:
        return tr(
            "Makes a validated susceptibility map from a DEM and a landslide inventory. It derives "
            "terrain factors, draws samples, trains a random forest and maps every cell.\n\nScores "
            "from 0 to 1 rank the cells; they are not probabilities. The AUC comes from regions "
            "that were held out in turn, so it holds for new ground. The map itself is trained on "
            "all samples.\n\nIf only part of the DEM was searched for landslides, give that part "
            "as the surveyed area."
        )

    def declare(self) -> list[Any]:
        return [
            common.dem(),
            *common.inventory(),
            common.area(),
            p.layers(
                "FACTORS",
                tr("More factors"),
                tr("Rasters of measured values, such as rainfall. They are put on the DEM's grid."),
                optional=True,
            ),
            common.categorical(),
            p.layers(
                "DISTANCE_TO",
                tr("Distance to"),
                tr(
                    "Layers such as roads, rivers or faults. The distance to each becomes a factor."
                ),
                p.ANY_VECTOR,
                True,
            ),
            *p.advanced(
                common.indices(names.DEFAULT_INDICES),
                common.height_unit(),
                common.position(),
                common.ratio(),
                common.buffer(),
                *common.sampling_details(),
                p.boolean(
                    "SELECT",
                    tr("Select factors with GeoDetector"),
                    tr(
                        "By the tests below, and again inside each fold. Setting a test implies it."
                    ),
                ),
                *common.selection(),
                common.trees(),
                *common.forest_details(),
                p.choice(
                    "ZONE_METHOD",
                    tr("Zones by"),
                    tr("How scores are cut into five zones. 'Susceptibility zones' has more ways."),
                    ("natural", "equal", "quantile"),
                ),
                common.seed(),
                common.threads(),
            ),
            p.raster_output(
                "OUTPUT",
                tr("Susceptibility"),
                tr("The share of trees that vote for a landslide, from 0 to 1."),
            ),
            p.raster_output(
                "ZONES",
                tr("Susceptibility zones"),
                tr("Five classes, from very low to very high."),
                True,
                True,
            ),
            p.report_output(
                tr("The map, how far it can be trusted, and the methods, as one HTML file.")
            ),
            p.raster_output(
                "STACK",
                tr("Factor stack"),
                tr("Every factor as a band, for the single steps."),
                True,
            ),
            p.model_output(tr("The forest, for 'Predict susceptibility'."), True),
            *common.trust_outputs(),
            *common.auc_figures(tr("AUC in spatial folds")),
            p.figure("AUC_RANDOM", tr("AUC in random folds")),
        ]

    def execute(self, job: Job) -> dict[str, float]:
        from ..core.evaluation.recipe import Recipe
        from ..core.forest.model_file import save_model
        from ..core.layers.raster import RasterInput
        from ..core.study import run_study, study_stack, study_zones
        from . import readers, writers

        task, outputs, dem = job.task, job.outputs, readers.dem(job)
        grid = dem.grid
        inventory = readers.inventory(job, grid)
        area = readers.area(job, grid)
        excluded = readers.excluded(job, grid)
        layers = (
            job.rasters("FACTORS"),
            job.rasters("CATEGORICAL"),
            job.feature_layers("DISTANCE_TO", grid),
        )
        stack = study_stack(dem, job.choices("INDICES"), *layers, task.part(0, 0.1)).keep(
            job.scratch
        )
        selects = job.boolean("SELECT") or readers.has_selection(job)
        recipe = Recipe(
            readers.settings(job, len(stack.factors)), readers.selection(job) if selects else None
        )
        design, reports = readers.design(job), outputs.wants("REPORT")
        study = run_study(
            stack, dem, inventory, area, excluded, design, recipe, task.part(0.1, 0.6), reports
        )
        novelty = writers.prediction(job, study.model, stack, task.part(0.6, 0.85))
        outputs.stack("STACK", stack, task.part(0.85, 0.88))
        if outputs.wants("MODEL"):
            save_model(study.model, outputs.path("MODEL"))
        if outputs.wants("ZONES") or reports:
            scores = RasterInput(str(outputs.path("OUTPUT")), "susceptibility")
            path = outputs.path("ZONES") if outputs.wants("ZONES") else job.scratch / "zones.tif"
            zones, table = study_zones(
                study, scores, job.choice("ZONE_METHOD"), path, task.part(0.88, 0.9)
            )
            writers.style_zones(job, "ZONES", zones)
            if reports:
                from ..core.report.study import study_page

                page = study_page(
                    study, scores, job.raster("DEM"), zones, table, novelty, task.part(0.9, 1)
                )
                page.save(outputs.path("REPORT"))
        return writers.validation_figures(job, study.validation)
