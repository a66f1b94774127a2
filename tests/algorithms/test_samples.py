import numpy as np
import pytest
from harness import run
from layers import box, cells, line, point, raster, refused, tabled, vector
from osgeo import ogr

ROWS, COLUMNS = np.mgrid[:200, :200]
CORNERS = [(row, column) for row in range(10, 190, 30) for column in range(10, 190, 30)]


@pytest.fixture
def draw():
    dem = raster("elevation.tif", 900.5 - ROWS)
    slides = vector("slides.gpkg", [box(*corner, 8, 5) for corner in CORNERS])
    return lambda **parameters: tabled(
        "samplelandslides", **{"LANDSLIDES": slides, "FACTORS": [dem], **parameters}
    )


def offsets(samples):
    return [(along[samples["label"] == 1] - 10) % 30 for along in cells(samples)]


def test_places_in_a_polygon(draw):
    down, across = offsets(draw(POSITION="source"))
    assert len(down) == 36 and down.max() <= 1 and across.max() <= 4
    down, across = offsets(draw(POSITION="centre"))
    assert set(down) <= {3, 4} and set(across) == {2}
    down, across = offsets(draw(POSITION="random"))
    assert (down.min(), down.max(), across.max()) == (0, 7, 4)
    refused(
        "choose a DEM",
        "samplelandslides",
        LANDSLIDES="slides.gpkg",
        FACTORS=[raster("x.tif", ROWS + 0.5)],
        POSITION="source",
    )


@pytest.mark.parametrize("split", ["spatial", "random"])
def test_subsets_and_folds_hold_both_classes_and_never_part_a_landslide(draw, split):
    samples = draw(POINTS=3, RATIO=2, SPLIT=split)
    label, test = samples["label"] == 1, samples["subset"] == "test"
    assert (label.sum(), (~label).sum(), len(set(zip(*cells(samples))))) == (108, 216, 324)
    assert abs(test[label].mean() - 0.3) < 0.04 and test[~label].sum() == 2 * test[label].sum()
    assert len(set(zip(samples["group"], samples["subset"], samples["fold"]))) == 36 + 216
    assert (
        set(samples["fold"][~test & label])
        == set(samples["fold"][~test & ~label])
        == {1, 2, 3, 4, 5}
    )
    points = np.column_stack(cells(samples))
    distances = np.linalg.norm(points[~label, None] - points[label], axis=2)
    alike = np.mean(samples["fold"][~label] == samples["fold"][label][distances.argmin(axis=1)])
    assert alike > 0.75 if split == "spatial" else alike < 0.4


def test_non_landslides_obey_area_buffer_and_exclusions(draw):
    limits = {
        "AREA": vector("area.gpkg", [box(0, 0, 200, 120)]),
        "EXCLUDE": [vector("river.gpkg", [line((0, 27), (199, 27))])],
    }
    samples = draw(BUFFER=80, RATIO=40, **limits)
    rows, columns = (along[samples["label"] == 0] for along in cells(samples))
    slides = ogr.CreateGeometryFromWkt(
        f"GEOMETRYCOLLECTION ({', '.join(box(*corner, 8, 5) for corner in CORNERS)})"
    )
    distance = np.array(
        [slides.Distance(ogr.CreateGeometryFromWkt(point(*cell))) for cell in zip(rows, columns)]
    )
    test = samples["subset"][samples["label"] == 0] == "test"
    assert columns.max() < 120 and 27 not in columns and distance.min() > 0
    assert distance[~test].min() >= 80 > distance[test].min()
    samples = draw(BUFFER=80, BUFFER_TEST_ROWS=True)
    assert (
        min(
            slides.Distance(ogr.CreateGeometryFromWkt(point(*c)))
            for c in np.array(cells(samples)).T[samples["label"] == 0]
        )
        >= 80
    )


def test_the_log_says_what_was_dropped_and_why(tmp_path):
    values = np.where(ROWS < 150, ROWS + 0.5, np.nan)
    tiny = [box(20.1 + 9 * i, 20.1, 0.2, 0.2) for i in range(3)]
    shapes = [
        *tiny,
        box(50, 50, 4, 4),
        box(50, 50, 4, 4),
        box(60, 150, 4, 4),
        box(170, 50, 4, 4),
        box(300, 50, 4, 4),
    ]
    inputs = {
        "LANDSLIDES": vector("slides.gpkg", shapes),
        "FACTORS": [raster("x.tif", values)],
        "AREA": vector("area.gpkg", [box(0, 0, 200, 100)]),
    }
    log = run("samplelandslides", OUTPUT=tmp_path / "s.gpkg", **inputs).log
    assert (
        "4 of 8 landslides in 'slides' are used; dropped: 1 duplicates, 1 off the grid, 1 outside "
        "the surveyed area, 1 on NoData." in log
    )
    assert (
        "3 smaller than 1,000 m²"
        in run("samplelandslides", OUTPUT=tmp_path / "s.gpkg", MIN_AREA=1000, **inputs).log
    )


def test_a_raster_inventory_on_any_grid(draw):
    marked = (
        ((ROWS - 10) % 30 < 8) & ((COLUMNS - 10) % 30 < 5) & (ROWS < 180) & (COLUMNS < 180)
    ).astype(np.uint8)
    samples = draw(LANDSLIDES=None, LANDSLIDE_RASTER=raster("marked.tif", marked))
    assert samples["label"].sum() == 36 and np.array_equal(marked[cells(samples)], samples["label"])
    fine = np.zeros((1000, 1000), np.uint8)
    fine[50::100, 50::100] = 1  # each far smaller than a cell, and off its centre
    specks = raster("fine.tif", fine, (500_000, 2, 0, 5_000_000, 0, -2), NoDataValue=0)
    assert draw(LANDSLIDES=None, LANDSLIDE_RASTER=specks)["label"].sum() == 100
    refused(
        "'codes' holds 2",
        "samplelandslides",
        LANDSLIDE_RASTER=raster("codes.tif", marked * 2),
        FACTORS=["elevation.tif"],
    )
    refused("landslides once", "samplelandslides", FACTORS=["elevation.tif"])


def test_the_seed_decides(draw):
    assert np.array_equal(draw()["x"], draw()["x"]) and not np.array_equal(
        draw()["x"], draw(SEED=1)["x"]
    )


def test_no_room_for_non_landslides(draw):
    refused(
        "cells are left for non-landslides around 'slides'",
        "samplelandslides",
        LANDSLIDES="slides.gpkg",
        FACTORS=["elevation.tif"],
        BUFFER=5000,
    )
