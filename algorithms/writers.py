"""Results that several algorithms hand over in the same way."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..core.factors.stack import Stack
from ..core.forest.model import Model
from ..core.layers.grid import Window
from ..core.maps.prediction import APPLICABILITY, SCORE, UNCERTAINTY, Novelty, predict
from ..core.maps.zones import zone_factor
from ..core.statistics.strata import Strata
from ..core.task import Task
from .job import Job

if TYPE_CHECKING:  # these need scipy, which some algorithms do without
    from ..core.evaluation.comparison import Comparison
    from ..core.evaluation.validation import Validation
    from ..core.statistics.screening import Screening


def prediction(
    job: Job, model: Model, stack: Stack, task: Task, extent: Window | None = None
) -> Novelty:
    layers = {"OUTPUT": SCORE, "UNCERTAINTY": UNCERTAINTY, "APPLICABILITY": APPLICABILITY}
    wanted = {name: factor for name, factor in layers.items() if job.outputs.wants(name)}
    novelty = predict(
        model,
        stack,
        {factor: job.outputs.path(name) for name, factor in wanted.items()},
        task,
        extent,
    )
    for name, factor in wanted.items():
        job.outputs.style_raster(name, [factor])
    return novelty


def style_zones(job: Job, name: str, zones: Strata) -> None:
    job.task.info(f"Zones: {'; '.join(zones.labels)}.")
    if job.outputs.wants(name):
        job.outputs.style_raster(name, [zone_factor(zones)])


def auc_figures(job: Job, comparison: Comparison) -> dict[str, float]:
    for name in comparison.names:
        job.task.info(
            f"{name}, {comparison.subsets[0].subset} rows: {comparison.auc_phrase(name)}."
        )
    low, high = comparison.estimate().interval()
    return {"AUC": comparison.estimate().auc, "AUC_LOW": low, "AUC_HIGH": high}


def validation_figures(job: Job, validation: Validation) -> dict[str, float]:
    from ..core.evaluation.validation import LEAK_WARNING, TOO_GOOD

    figures = auc_figures(job, validation.comparison)
    if figures["AUC"] > TOO_GOOD:
        job.task.warn(LEAK_WARNING)
    job.task.info(
        "In random folds, which test beside the training landslides: AUC "
        f"{validation.random_auc:.3f}."
    )
    if not figures["AUC_LOW"] > 0.5:
        job.task.warn(
            "On held-out ground this model cannot be told from chance; do not rely on its map."
        )
    return {**figures, "AUC_RANDOM": validation.random_auc}


def detectors(job: Job, screening: Screening, selected: list[str] | None, task: Task) -> None:
    outputs, found = job.outputs, screening.detectors
    outputs.table("OUTPUT", found.ranked())
    outputs.table("CANDIDATES", screening.candidates)
    outputs.table("MEANS", found.means())
    if outputs.wants("RISK"):
        outputs.table("RISK", found.risk())
    if any(map(outputs.wants, ("INTERACTIONS", "ECOLOGICAL", "REPORT"))):
        interactions, ecological = found.pairs(task)
        outputs.table("INTERACTIONS", interactions)
        outputs.table("ECOLOGICAL", ecological)
        if outputs.wants("REPORT"):
            from ..core.report.statistics import geodetector_page

            geodetector_page(found, interactions, ecological, selected, task).save(
                outputs.path("REPORT")
            )
