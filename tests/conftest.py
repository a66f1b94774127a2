import os
import shutil
from pathlib import Path
from types import SimpleNamespace

import harness
import pytest
from harness import run


@pytest.fixture(scope="session", autouse=True)
def _qgis():
    harness.start()


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def public():
    folder = os.environ.get("LANDSLIDE_TEST_DATA")
    if not folder:
        pytest.skip("LANDSLIDE_TEST_DATA does not name the folder of public data")
    return (harness.ROOT / folder).resolve()


@pytest.fixture(scope="session")
def data(public, tmp_path_factory):
    """A copy: QGIS writes statistics beside each raster that it opens."""
    return shutil.copytree(public, tmp_path_factory.mktemp("public") / "data")


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    return Path(run("demoarea", SIZE=300, OUTPUT=tmp_path_factory.mktemp("demo"))["OUTPUT"])


@pytest.fixture(scope="session")
def trained(demo, tmp_path_factory):
    """The demo area taken through the single steps, with a small forest."""
    folder, dem = tmp_path_factory.mktemp("trained"), demo / "dem.tif"
    names = {
        "terrain": "terrain.tif",
        "roads": "roads.tif",
        "samples": "samples.gpkg",
        "model": "forest.lsmodel",
        "map": "map.tif",
    }
    paths = SimpleNamespace(**{key: folder / name for key, name in names.items()})
    run("terrainfactors", DEM=dem, INDICES=["elevation", "slope", "aspect"], OUTPUT=paths.terrain)
    run("distancefactor", INPUT=demo / "roads.gpkg", GRID=dem, OUTPUT=paths.roads)
    paths.factors = [paths.terrain, paths.roads, demo / "lithology.tif", demo / "landcover.tif"]
    run(
        "samplelandslides",
        LANDSLIDES=demo / "landslides.gpkg",
        FACTORS=paths.factors,
        OUTPUT=paths.samples,
    )
    paths.figures = run(
        "trainforest", FACTORS=paths.factors, SAMPLES=paths.samples, TREES=40, MODEL=paths.model
    )
    run("predict", MODEL=paths.model, FACTORS=paths.factors, OUTPUT=paths.map)
    return paths
