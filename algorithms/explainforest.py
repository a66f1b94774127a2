"""landslide:explainforest"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from . import common
from . import parameters as p
from .base import Algorithm, tr

if TYPE_CHECKING:
    from .job import Job


class ExplainForest(Algorithm):
    GROUP = "results"
    NEEDS = ("scipy", "sklearn")

    def displayName(self) -> str:
        return tr("Explain random forest")

    def search_words(self) -> str:
        return tr("importance,permutation,partial dependence,mean decrease accuracy,gini")

    def shortHelpString(self) -> str:
        return tr(
            "Shows which factors a forest relies on, and how its score follows each. Give the "
            "samples that it was trained on.\n\nImportance needs each tree's out-of-bag rows, so "
            "the forest is grown again with the model's settings and seed. Partial dependence uses "
            "the model itself."
        )

    def declare(self) -> list[Any]:
        return [
            common.model(),
            common.factors(optional=True),
            *common.samples(),
            p.boolean(
                "TRIALS",
                tr("Retrain with fewer factors"),
                tr(
                    "Held-out AUC without each factor, and with the first few in order of q. This "
                    "takes most of the time."
                ),
                True,
            ),
            *p.advanced(
                common.categorical(),
                p.number(
                    "REPEATS",
                    tr("Shuffles"),
                    tr("How often each factor is shuffled for each tree."),
                    3,
                    1,
                    100,
                ),
                common.check_units(),
                common.threads(),
            ),
            p.table_output(
                "OUTPUT",
                tr("Importance"),
                tr(
                    "Mean decrease in accuracy (scaled and raw) and in Gini impurity, and the AUC "
                    "without the factor."
                ),
                False,
            ),
            p.table_output(
                "KEPT",
                tr("AUC by number of factors"),
                tr("Held-out AUC with the first few factors in order of q."),
            ),
            p.table_output(
                "DEPENDENCE",
                tr("Partial dependence"),
                tr("The mean score at each value or class of each factor."),
            ),
            p.report_output(tr("All three as charts.")),
        ]

    def execute(self, job: Job) -> None:
        from ..core.evaluation.explanation import explain
        from . import readers

        task, outputs = job.task, job.outputs
        model, stack = readers.model_and_stack(job, task.part(0, 0.02))
        samples = readers.samples(job, stack.grid)
        trials = job.boolean("TRIALS") or outputs.wants("KEPT")
        result = explain(
            model, stack, samples, job.integer("REPEATS"), trials, task.part(0.02, 0.97)
        )
        outputs.table("OUTPUT", result.importance)
        outputs.table("DEPENDENCE", result.dependence)
        if result.trials:
            outputs.table("KEPT", result.trials.kept)
        if outputs.wants("REPORT"):
            from ..core.report.explanation import explanation_page

            explanation_page(result, task).save(outputs.path("REPORT"))
