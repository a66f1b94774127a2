"""The report of a whole study, for attaching to it."""

from __future__ import annotations

import numpy as np

from ..evaluation.explanation import by_importance, importance
from ..evaluation.recipe import FOLD_TREES
from ..evaluation.validation import FOREST, LEAK_WARNING, RATIO, SLOPE, TOO_GOOD
from ..layers.raster import RasterInput
from ..maps.prediction import Novelty
from ..maps.zones import count_by_zone
from ..statistics.collinearity import collinearity
from ..statistics.screening import screen_samples
from ..statistics.strata import Strata
from ..study import Study
from ..tables import Table, rows_of
from ..task import Task
from .evaluation import comparison_section
from .explanation import importance_figure
from .map_picture import map_picture
from .page import Page, versions
from .statistics import collinearity_section, q_section
from .training import folds_table, forest_phrase

_POSITIONS = {"random": "at random", "source": "in its highest quarter", "centre": "at its centre"}
_FEW_LANDSLIDES = 100


def verdict(auc: float, lowest: float) -> str:
    if not lowest > 0.5:
        return "Do not use this map: on new ground it cannot be told from chance."
    if auc > TOO_GOOD:
        return LEAK_WARNING
    if auc < 0.7:
        return "This map is a weak guide: on new ground it is only a little better than chance."
    quality = "a fair" if auc < 0.8 else "a good" if auc < 0.9 else "a very good"
    return f"This map is {quality} guide to where landslides like the recorded ones start."


def _trust(study: Study, novelty: Novelty) -> list[str]:
    comparison, held_out = study.validation.comparison, study.validation.comparison.subsets[0]
    estimate, scores = comparison.estimate(), held_out.scores[FOREST]
    captured = np.mean(scores[held_out.label] > np.quantile(scores[~held_out.label], 0.8))
    evidence = (
        "On ground that the model had not seen, a landslide scored higher than a place without "
        f"one {estimate.auc:.0%} of the time, where chance gives 50%: {comparison.auc_phrase()}. "
        f"The highest-scoring fifth of that ground held {captured:.0%} of its landslides, and "
        f"{1 - captured:.0%} lay elsewhere."
    )
    by_region = study.validation.folds["auc"]
    evidence += (
        f" Region by region, the AUC runs from {by_region.min():.2f} to {by_region.max():.2f}."
    )
    if SLOPE in comparison.names:
        gain, low, _, _ = estimate.against(comparison.estimate(SLOPE))
        clearly = "" if low > 0 else ", so the map is not clearly better than a slope map"
        evidence += f" Over all, slope alone gives {estimate.auc - gain:.3f}{clearly}."
    limits = (
        "Scores rank places; they are not probabilities, and say nothing of when a slope fails or "
        "how far debris runs. Low is not safe, and no map replaces a site investigation. "
        f"{novelty.overall:.1%} of the cells are unlike anything in training."
    )
    if study.draw.inventory.count < _FEW_LANDSLIDES:
        limits += f" With only {study.draw.inventory.count} landslides, every figure here is rough."
    if study.area is None:
        limits += (
            " No surveyed area was given, so the whole DEM is taken to have been searched "
            "for landslides."
        )
    return [verdict(estimate.auc, estimate.interval()[0]), evidence, limits]


def _methods(study: Study, zones: Strata) -> str:
    grid, design, samples = study.stack.grid, study.design, study.dataset.training().samples
    dy, dx = grid.typical_cell
    sentences = [
        f"{len(study.stack.factors)} factors ({', '.join(study.stack.names)}) were put on a grid "
        f"of {grid.width:,} × {grid.height:,} cells of {dx:.4g} × {dy:.4g} m.",
        f"Each of {study.draw.inventory.count:,} landslides from '{study.draw.inventory.name}' "
        f"gave {'one point' if design.points_each == 1 else f'up to {design.points_each} points'}, "
        f"placed {_POSITIONS[design.position]} where it covers several cells, and "
        f"{np.sum(~samples.label):,} non-landslide cells were drawn at random from the surveyed "
        "area" + (f", at least {design.buffer:g} m from any landslide." if design.buffer else "."),
        f"GeoDetector selected {', '.join(study.model.names)}." if study.recipe.selection else "",
        forest_phrase(study.model.settings),
        "A cell's score is the share of trees that vote for a landslide.",
        f"The map was validated in {len(study.validation.folds['fold'])} spatial folds (k-means "
        f"regions of the landslides), with forests of up to {FOLD_TREES} trees; bins, class order, "
        "ratios and any selection or tuning were refitted in each fold, and the AUC is that of "
        "the pooled held-out scores.",
        "Held-out non-landslides came from the whole surveyed area, the buffer included."
        if design.buffer
        else "",
        "The final forest was trained on all samples, and its map cut into zones by "
        f"{zones.method} breaks.",
        f"Software: {versions()}.",
    ]
    return " ".join(filter(None, sentences))


def study_page(
    study: Study,
    scores: RasterInput,
    dem: RasterInput,
    zones: Strata,
    zone_table: Table,
    novelty: Novelty,
    task: Task,
) -> Page:
    page, validation = Page("Landslide susceptibility", task), study.validation
    training, held_out = study.dataset.training(), validation.comparison.subsets[0]
    page.lead(*_trust(study, novelty))
    page.heading("Map")
    landslides = training.samples.points[training.samples.label]
    picture = map_picture(scores, dem, study.stack.grid, zones, landslides, task.part(0, 0.2))
    page.figure(picture, "Susceptibility zones over a hillshade. White cells have no data.")
    page.heading("Zones")
    unseen = count_by_zone(zones, held_out.scores[FOREST][held_out.label])
    page.table(
        rows_of(
            {**zone_table, "limits": np.array(zones.labels), "unseen": 100 * unseen / unseen.sum()},
            slice(None, None, -1),
        ),
        name="Zone",
        limits="Score",
        cells="Cells|,d",
        area_km2="km²|,.2f",
        area_pct="Area %|.1f",
        landslides="Landslides|,d",
        density_km2="Per km²|.2f",
        landslide_pct="Landslides %|.1f",
        unseen="Held-out %|.1f",
    )
    page.text(
        "The map was fitted to these landslides, so their share in the high zones flatters it. The "
        "last column is the fair one: where each landslide fell when its region was held out."
    )
    page.heading("Validation")
    comparison = validation.comparison
    page.text(
        "Whole regions were held out in turn. On the same folds the forest gives "
        f"{validation.auc:.3f} and the frequency ratio {comparison.estimate(RATIO).auc:.3f}. "
        f"Random folds, which most papers use, give {validation.random_auc:.3f}: they test right "
        "beside the training landslides."
    )
    comparison_section(page, comparison)
    folds_table(page, validation)
    page.heading("Each factor alone (GeoDetector)")
    q_section(page, screen_samples(study.dataset, task.part(0.2, 0.4).quiet()).detectors)
    page.heading("Importance in the forest")
    importance_figure(page, by_importance(importance(study.fitted.forest, 1, task.part(0.4, 0.9))))
    page.heading("Collinearity")
    collinearity_section(page, collinearity(training.factors, training.values))
    page.heading("What was dropped")
    dropped = [f"Landslides, {reason}: {count:,}." for reason, count in study.draw.dropped.items()]
    if unused := [name for name in study.stack.names if name not in study.model.names]:
        dropped.append(f"Factors that did not pass GeoDetector: {', '.join(unused)}.")
    page.bullets(dropped or ["No landslide and no factor."])
    page.warnings()
    page.heading("Methods")
    page.text(_methods(study, zones))
    return page
