from itertools import combinations

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from landslide_susceptibility.core.errors import UserError
from landslide_susceptibility.core.evaluation.roc import Estimate, roc_curve, spatial_clusters
from landslide_susceptibility.core.statistics.breaks import natural_breaks
from landslide_susceptibility.core.statistics.geodetector import Target
from landslide_susceptibility.core.statistics.ratio import class_table
from landslide_susceptibility.core.statistics.rules import Interval, parse_rules


@pytest.mark.parametrize("seed", range(30))
def test_properties_of_q(seed):
    random = np.random.default_rng(seed)
    rows = random.integers(5, 200)
    y = (
        random.normal(1000, 1, rows)
        if seed % 2
        else np.append(random.integers(2, size=rows - 2), [0.0, 1.0])
    )
    one, other = random.integers(6, size=(2, rows))
    q, order = Target(y).q(one), random.permutation(rows)
    within = sum(y[one == stratum].var() * np.sum(one == stratum) for stratum in set(one))
    assert 0 <= q <= 1
    assert q == pytest.approx(1 - within / (rows * y.var()), abs=1e-11)
    assert Target(y[order]).q(random.permutation(6)[one][order]) == pytest.approx(q, abs=1e-12)
    assert Target(y).q(one * 6 + other) >= max(q, Target(y).q(other)) - 1e-12


@pytest.mark.parametrize("seed", range(20))
def test_natural_breaks_are_the_best_of_all_partitions(seed):
    ordered = np.sort(np.random.default_rng(seed).exponential(5, 14).round(seed % 2))

    def scatter(breaks):
        index = np.searchsorted(breaks, ordered)
        return sum(ordered[index == k].var() * np.sum(index == k) for k in set(index))

    for classes, breaks in natural_breaks(ordered, 5).items():
        assert scatter(breaks) == pytest.approx(
            min(map(scatter, combinations(ordered, classes - 1)))
        )


@pytest.mark.parametrize("seed", range(10))
def test_the_area_weighted_mean_ratio_is_one(seed):
    random = np.random.default_rng(seed)
    cells = random.integers(1, 5000, 8)
    landslides = random.binomial(cells, random.random(8) ** 6)
    table = class_table("x", list("abcdefgh"), cells, landslides)
    assert np.average(table["fr"], weights=cells) == pytest.approx(1)
    assert all(np.isfinite(table[name]).all() for name in ("iv", "w_plus", "w_minus"))


def test_weights_of_evidence_by_hand():
    table = class_table("x", "abcd", np.array([200, 781, 19, 0]), np.array([30, 10, 0, 0]))
    assert table["iv"][0] == pytest.approx(np.log((30 / 40) / (200 / 1000)))
    assert table["w_plus"][0] == pytest.approx(np.log((30 / 40) / (170 / 960)))
    assert table["w_minus"][0] == pytest.approx(np.log((10 / 40) / (790 / 960)))
    assert table["fr"][2] == 0 and -1 < table["iv"][2] < 0
    assert table["flag"].tolist() == ["", "", "few cells, no landslides", "no cells"]


@pytest.mark.parametrize(
    ("text", "rules"),
    [
        ("slope: 5, 10,  15\r\n\ntwi: 4 6", {"slope": (5, 10, 15), "twi": (4, 6)}),
        ("slope:5,10; twi: 0,5; 1,5", {"slope": (5, 10), "twi": (0.5, 1.5)}),
        ("roads: every 200 to 1200|−1, 1e3", {"roads": Interval(200, 1200), "": (-1, 1000)}),
        (
            "Slope/°\tContinuous\t(1) <5; (2) 5~10; (3) >10\nAspect\tCategorical\t(1) Flat",
            {"Slope/°": (5, 10)},
        ),
    ],
)
def test_breaks_as_typed(text, rules):
    assert parse_rules(text) == rules


@pytest.mark.parametrize(
    "text", ["slope: 10, 5", "slope: five", "d: 500 1,000", "s: 0,5, 1,5", "s: every 0", "s:"]
)
def test_unclear_breaks_are_refused(text):
    with pytest.raises(UserError, match="breaks of"):
        parse_rules(text)


@pytest.mark.parametrize("seed", range(10))
def test_auc_counts_ties_half(seed):
    random = np.random.default_rng(seed)
    label = random.random(300) < 0.3
    scores = np.round(label + random.normal(size=300))
    curve = roc_curve(scores, label)
    trapezoids = np.sum(np.diff(curve.fpr) * (curve.tpr[1:] + curve.tpr[:-1]) / 2)
    assert (
        Estimate.of(scores, label, np.arange(300)).auc
        == pytest.approx(roc_auc_score(label, scores))
        == trapezoids
    )


def test_intervals_and_paired_tests_hold_their_level_for_clustered_samples():
    random, covered, naive, rejected = np.random.default_rng(0), 0, 0, 0
    label = np.repeat(np.arange(160) % 2 == 0, 10)
    for _ in range(300):
        clusters = spatial_clusters(np.repeat(random.random((160, 2)), 10, axis=0))
        scores = label + np.repeat(random.normal(size=(2, 160)), 10, axis=1)
        one, other = (Estimate.of(each, label, clusters) for each in scores)
        low, high = one.interval()
        covered += low < 0.7602 < high  # the true AUC for a shift of one deviation
        low, high = Estimate.of(scores[0], label, np.arange(1600)).interval()
        naive += low < 0.7602 < high
        rejected += one.against(other)[3] < 0.05
    assert 272 <= covered <= 297 and naive < 200
    assert 4 <= rejected <= 28
