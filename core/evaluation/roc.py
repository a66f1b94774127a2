"""ROC curves, the AUC with its uncertainty, and what a cut-off gives."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy import special

from ..arrays import Array, dense_codes, run_starts
from ..tables import share

_BLOCKS_ACROSS = 6


class Curve(NamedTuple):
    """Cells are flagged at or above the threshold. The first point lies above every score."""

    threshold: Array
    false_positives: Array
    true_positives: Array

    @property
    def fpr(self) -> Array:
        return self.false_positives / self.false_positives[-1]

    @property
    def tpr(self) -> Array:
        return self.true_positives / self.true_positives[-1]

    def cutoff(self, rule: str) -> float:
        gain = (
            self.tpr - self.fpr if rule == "youden" else self.true_positives - self.false_positives
        )
        return float(self.threshold[np.argmax(gain)])


def roc_curve(scores: Array, label: Array) -> Curve:
    order = np.argsort(-scores)
    ordered = scores[order]
    passed = np.append(run_starts(ordered), len(ordered))
    true_positives = np.append(0, np.cumsum(label[order]))[passed]
    above_all = np.nextafter(ordered[:1], ordered.dtype.type(np.inf))
    return Curve(
        np.append(above_all, ordered[passed[:-1]]), passed - true_positives, true_positives
    )


def share_below(ordered: Array, scores: Array) -> Array:
    """Ties count half."""
    below: Array = np.searchsorted(ordered, scores, "left") + np.searchsorted(
        ordered, scores, "right"
    )
    return below / (2 * len(ordered))


def auc(scores: Array, label: Array) -> float:
    return float(share_below(np.sort(scores[~label]), np.sort(scores[label])).mean())


def spatial_clusters(places: Array) -> Array:
    """Up to 36 blocks with equally many rows. Rows within one are not independent evidence."""

    def sixth(values: Array) -> Array:
        return np.searchsorted(np.sort(values), values) * _BLOCKS_ACROSS // len(values)

    strip = sixth(places[:, 0])
    block = strip * _BLOCKS_ACROSS
    for index in np.unique(strip):
        block[strip == index] += sixth(places[strip == index, 1])
    return dense_codes(block)


class Estimate(NamedTuple):
    """An AUC and each cluster's influence on it: Obuchowski's (1997) form of DeLong's method."""

    auc: float
    influence: Array

    @classmethod
    def of(cls, scores: Array, label: Array, clusters: Array) -> Estimate:
        landslides = share_below(np.sort(scores[~label]), scores[label])
        others = 1 - share_below(np.sort(scores[label]), scores[~label])
        value, residual = float(landslides.mean()), np.empty(len(scores))
        residual[label], residual[~label] = (
            (part - value) / len(part) for part in (landslides, others)
        )
        return cls(value, np.bincount(clusters, residual))

    def interval(self) -> tuple[float, float]:
        """95%, on the logit scale so that it stays within 0 and 1."""
        if not 0 < self.auc < 1:
            return self.auc, self.auc
        reach = _critical(self.influence) * _error(self.influence) / (self.auc * (1 - self.auc))
        low, high = special.expit(special.logit(self.auc) + np.array([-reach, reach]))
        return float(low), float(high)

    def against(self, other: Estimate) -> tuple[float, float, float, float]:
        """The paired difference, its 95% interval and the two-sided p."""
        difference, influence = self.auc - other.auc, self.influence - other.influence
        error = _error(influence)
        p = (
            2 * special.stdtr(len(influence) - 1, -abs(difference) / error)
            if error
            else difference == 0
        )
        reach = _critical(influence) * error
        return difference, difference - reach, difference + reach, float(p)


def _error(influence: Array) -> float:
    return float(np.sqrt(share(len(influence), len(influence) - 1) * np.square(influence).sum()))


def _critical(influence: Array) -> float:
    return float(special.stdtrit(len(influence) - 1, 0.975))


def confusion_metrics(tp: int, fp: int, fn: int, tn: int) -> dict[str, float]:
    total = tp + fp + fn + tn
    accuracy = share(tp + tn, total)
    by_chance = share((tp + fp) * (tp + fn) + (tn + fn) * (tn + fp), total**2)
    return {
        "accuracy": accuracy,
        "precision": share(tp, tp + fp),
        "recall": share(tp, tp + fn),
        "specificity": share(tn, tn + fp),
        "npv": share(tn, tn + fn),
        "f1": share(2 * tp, 2 * tp + fp + fn),
        "kappa": share(accuracy - by_chance, 1 - by_chance),
    }
