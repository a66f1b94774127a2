"""The papers' workflows, from the demo area's raw layers to maps."""

import numpy as np
import pytest
from harness import algorithm, read, run, table, workflow_inputs, workflow_outputs


def run_workflow(name, demo, folder, **settings):
    return run(name, **workflow_inputs(name, demo), **workflow_outputs(name, folder), **settings)


@pytest.mark.parametrize(
    "settings",
    [{}, {"POSITION": "random", "MIN_Q": 0, "SPLIT": "spatial"}],
    ids=["paper", "others"],
)
def test_hokkaido(demo, tmp_path, settings):
    result = run_workflow("Hokkaido", demo, tmp_path, **settings)
    q, metrics = table(result["geodetector:GeoDetector"]), table(result["roc:Metrics"])
    assert len(q["factor"]) == 13 and {"slope", "distance_roads", "lithology"} < set(
        q["factor"][:5]
    )
    kept = result.log.split("Factors that pass: ")[1].splitlines()[0].rstrip(".").split(", ")
    assert kept == q["factor"][q["q"] > settings.get("MIN_Q", 0.04)].tolist()
    assert metrics["subset"][0] == "test" and 0.7 < metrics["auc"][0] < 0.92
    scores, zones = read(result["map:Susceptibility"]), read(result["zones:Zones"])
    assert np.array_equal(zones, 1 + np.searchsorted(np.float32([0.2, 0.4, 0.6, 0.8]), scores))


def test_yunyang(demo, tmp_path):
    result = run_workflow("Yunyang", demo, tmp_path)
    assert len(set(table(result["ratio:Class table"])["factor"])) == 22
    assert "with 7 factors tried" in result.log
    votes = read(result["map:Forest susceptibility"]) * 860
    assert np.allclose(votes, votes.round(), atol=1e-3)
    metrics = table(result["roc:Metrics"])
    assert metrics["subset"].tolist() == ["test", "test", "train", "train"]
    assert (metrics["auc"][:2] > 0.6).all() and metrics["auc"][2] > metrics["auc"][0]


@pytest.mark.parametrize("name", ["Hokkaido", "Yunyang"])
def test_the_modeler_finds_every_step_valid(name):
    assert algorithm(name).validate() == (True, [])
