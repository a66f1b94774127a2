"""Report sections for training, explaining and evaluating."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..evaluation.comparison import Comparison
from ..evaluation.explanation import TRIAL_TREES, Explanation
from ..evaluation.maps import LATER, Evaluation
from ..evaluation.validation import FOLD_TREES, Fitted, Validation
from ..forest.model import Settings
from ..tables import Table, rows_of, tabulate
from ..task import Task
from . import charts
from .page import Page

_ROWS_NAMED = {
    "test": "test rows",
    "all": "all rows",
    LATER: "later inventory",
    "train": "training rows",
}


def forest_phrase(settings: Settings) -> str:
    draw = "as many non-landslides as landslides" if settings.balanced else "a bootstrap sample"
    splits = "random" if settings.splits == "random" else "the best"
    return (
        f"The forest has {settings.trees} trees, each grown on {draw}, with {splits} thresholds "
        "tried on "
        f"{settings.mtry} factors at each split and a smallest leaf of {settings.min_leaf}. The "
        f"seed is {settings.seed}."
    )


def comparison_section(page: Page, comparison: Comparison) -> None:
    metrics, curves = comparison.metrics(), comparison.curves()
    panels: dict[str, list[charts.Line]] = {"fpr": [], "area_share": []}
    for name, subset, area, rate in zip(
        *(metrics[column] for column in ("map", "subset", "auc", "rate_auc"))
    ):
        curve = rows_of(curves, (curves["map"] == name) & (curves["subset"] == subset))
        label = f"{name[:24]}, {subset}" if len(comparison.subsets) > 1 else name[:40]
        panels["fpr"].append((f"{label} ({area:.3f})", curve["fpr"], curve["tpr"]))
        if not np.isnan(rate):
            panels["area_share"].append(
                (f"{label} ({rate:.3f})", curve["area_share"], curve["tpr"])
            )
    across = {
        "fpr": "Share of non-landslides flagged",
        "area_share": "Share of the area, highest scores first",
    }
    drawn = [
        (across[x], "Share of landslides found", lines) for x, lines in panels.items() if lines
    ]
    caption = "ROC curves, with the area under each; the dotted line is chance."
    if len(drawn) > 1:
        caption += " Right: rate curves, 'success' on training rows and 'prediction' on others."
    page.figure(charts.lines(drawn, unit_square=True), caption)
    head = {"map": "Map", "subset": "Rows"}
    page.table(
        metrics,
        **head,
        landslides="Landslides|,d",
        others="Others|,d",
        auc="AUC|.3f",
        auc_low="95% from|.3f",
        auc_high="to|.3f",
    )
    if len(comparison.names) > 1:
        page.table(
            comparison.tests(),
            map1="Map",
            map2="Against",
            difference="AUC gain|+.3f",
            low="95% from|+.3f",
            high="to|+.3f",
            p="p|p",
        )
    page.text(
        "Intervals and paired tests treat each of up to 36 blocks of ground as one observation, "
        "since neighbours are alike."
    )


def evaluation_page(evaluation: Evaluation, cutoff_was_chosen: bool, task: Task) -> Page:
    page, comparison = Page("Evaluation of susceptibility maps", task), evaluation.comparison
    rows = _ROWS_NAMED[comparison.subsets[0].subset]
    page.lead(
        *(f"{name}: {comparison.auc_phrase(name)} on the {rows}." for name in comparison.names),
        "The AUC is how often a landslide scores higher than a non-landslide; 0.5 is chance. It "
        "holds for "
        "new ground only if these rows played no part in making the map.",
    )
    page.warnings()
    page.heading("Curves")
    comparison_section(page, comparison)
    page.heading("At the cut-off")
    if cutoff_was_chosen:
        page.text(
            f"Each cut-off is the best one for the {rows}, which flatters the figures below a "
            "little."
        )
    metrics, head = comparison.metrics(), {"map": "Map", "subset": "Rows"}
    page.table(
        metrics, **head, cutoff="Cut-off|.4g", tp="TP|,d", fp="FP|,d", fn="FN|,d", tn="TN|,d"
    )
    shares = {
        name: f"{name.capitalize()}|.3f"
        for name in ("accuracy", "precision", "recall", "specificity", "f1", "kappa")
    }
    page.table(metrics, **head, **shares)
    page.text("Accuracy, precision, F1 and kappa depend on how many non-landslides were drawn.")
    samples = evaluation.samples
    zones = evaluation.columns["zone"][samples.label & (samples.test | ~samples.test.any())]
    if evaluation.zone_names:
        page.heading(f"Landslides of the {rows} by zone of '{comparison.names[0]}'")
        counts = (
            (name, (zones == name).sum(), (zones == name).mean()) for name in evaluation.zone_names
        )
        page.table(
            tabulate({"zone": str, "count": int, "share": float}, counts),
            zone="Zone",
            count="Landslides|,d",
            share="Share|.1%",
        )
    return page


def folds_table(page: Page, validation: Validation) -> None:
    page.table(
        validation.folds,
        fold="Fold|d",
        landslides="Landslides|,d",
        others="Others|,d",
        auc="Forest's AUC|.3f",
    )


def training_page(
    fitted: Fitted, validation: Validation, oob_auc: float, errors: Table, splits: Table, task: Task
) -> Page:
    page = Page("Random forest", task)
    page.lead(
        f"In the samples' folds: {validation.comparison.auc_phrase()}.",
        f"Random folds give {validation.random_auc:.3f} and the out-of-bag rows {oob_auc:.3f}. "
        "Those two "
        "test beside training landslides, so only spatial folds tell how the map does on new "
        "ground.",
    )
    page.text(
        f"{forest_phrase(fitted.forest.settings)} Forests in folds have at most {FOLD_TREES} "
        "trees. Test rows took no part."
    )
    page.warnings()
    page.heading("Cross-validation")
    comparison_section(page, validation.comparison)
    folds_table(page, validation)
    page.heading("Out-of-bag error")
    names = {"error": "All rows", "landslide_error": "Landslides", "other_error": "Non-landslides"}
    curves = [(name, errors["trees"], errors[column]) for column, name in names.items()]
    page.figure(
        charts.lines([("Trees", "Error at a score of 0.5", curves)]),
        "Once the curves are level, more trees change little.",
    )
    if fitted.search is not None:
        page.heading("Factors tried at each split")
        page.table(fitted.search, mtry="mtry|d", oob_auc="Out-of-bag AUC|.3f")
    if len(splits["split"]):
        page.heading("Repeated random 70/30 splits")
        accuracies = {
            "train_accuracy": "Training accuracy|.3f",
            "test_accuracy": "Test accuracy|.3f",
        }
        page.table(
            splits,
            split="Split|d",
            **accuracies,
            majority_accuracy="Always the larger class|.3f",
            test_auc="Test AUC|.3f",
        )
        page.text(
            f"Mean test accuracy {splits['test_accuracy'].mean():.3f}; mean test AUC "
            f"{splits['test_auc'].mean():.3f}."
        )
    return page


def importance_figure(page: Page, table: Table) -> None:
    series = {
        "Mean decrease in accuracy (scaled)": table["mda"],
        "Mean decrease in Gini impurity": table["gini"],
    }
    if "auc_loss" in table:
        series["Held-out AUC lost without it"] = table["auc_loss"]
    page.figure(
        charts.bars(table["factor"], series),
        "How much the forest relies on each factor. Factors that repeat one another share their "
        "importance, "
        "and Gini importance favours those with many values. None of this shows a cause.",
    )


def explanation_page(result: Explanation, task: Task) -> Page:
    table, trials, dependence, factors = result
    page = Page("What the forest relies on", task)
    lead = [f"The forest relies most on {', '.join(table['factor'][:3])}."]
    if trials:
        enough = trials.kept["factors"][np.argmax(trials.kept["auc"] >= trials.full - 0.005)]
        lead.append(
            f"With all factors the held-out AUC is {trials.full:.3f}; the first {enough} in order "
            "of q come within 0.005 of it."
        )
    page.lead(*lead)
    page.warnings()
    page.heading("Importance")
    importance_figure(page, table)
    with page.folded("The figures"):
        page.table(
            table,
            factor="Factor",
            mda="Scaled|.1f",
            mda_raw="Raw|.4f",
            gini="Gini|.1f",
            auc_without="AUC without|.3f",
        )
    if trials:
        page.heading("How many factors are needed")
        curve = [("", trials.kept["factors"], trials.kept["auc"])]
        page.figure(
            charts.lines([("Factors kept, highest q first", "Held-out AUC", curve)]),
            f"Factors are ranked again in each fold, and each forest has up to {TRIAL_TREES} "
            "trees.",
        )
        with page.folded("The figures"):
            page.table(
                trials.kept, factors="Factors|d", added="Next by q on all rows", auc="AUC|.3f"
            )
    by_name = {factor.name: factor for factor in factors}

    def panel(axes: Any, name: str) -> None:
        rows = rows_of(dependence, dependence["factor"] == name)
        limits = (0, 1.05 * dependence["score"].max() + 1e-6)
        if by_name[name].is_classes:
            charts.horizontal_bars(axes, rows["class"][:30], rows["score"][:30], longest=20)
            axes.set(xlim=limits, xlabel="mean score")
        else:
            axes.plot(rows["value"], rows["score"], ".-", color=charts.BLUE, ms=4)
            axes.set(ylim=limits, xlabel=charts.plain(by_name[name].unit), ylabel="mean score")

    page.heading("Partial dependence")
    figures = charts.small_multiples(
        list(table["factor"]), panel, lambda n: np.clip(len(by_name[n].codes), 8, 30), task
    )
    page.figures(
        figures,
        "The mean score when one factor is set to each value and the others stay as they are. Dots "
        "are quantiles of the samples.",
    )
    return page
