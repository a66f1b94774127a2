"""Inventories, samples and tables as people really have them."""

from pathlib import Path

import numpy as np
import pytest
from harness import run, table
from layers import (
    UTM,
    box,
    cells,
    hills,
    line,
    path_text,
    point,
    raster,
    refused,
    tabled,
    vector,
    xy,
)
from osgeo import gdal, ogr
from qgis import core

CORNERS = [(row, column) for row in range(2, 58, 12) for column in range(2, 58, 12)]
BOXES = [box(*corner, 3, 3) for corner in CORNERS]
POINTS = [point(*corner) for corner in CORNERS]


def drawn(landslides, **parameters):
    factors = [raster("dem.tif", hills())]
    rows = tabled("samplelandslides", LANDSLIDES=landslides, FACTORS=factors, **parameters)
    return list(zip(*cells(rows), rows["label"], rows["group"], rows["subset"], rows["fold"]))


def landslide_cells(rows):
    return sorted((row, column) for row, column, label, *_ in rows if label)


def changed(shapes, change):
    geometries = [ogr.CreateGeometryFromWkt(shape) for shape in shapes]
    return [(change(geometry) or geometry).ExportToIsoWkt() for geometry in geometries]


def dissolved(shapes):
    kind = shapes[0].split()[0]
    return [f"MULTI{kind} ({', '.join(shape[len(kind) :] for shape in shapes)})"]


FORMS = {
    "reversed": lambda shapes: shapes[::-1],
    "one multipart feature": dissolved,
    "multipart type": lambda shapes: [dissolved([shape])[0] for shape in shapes],
    "collection": lambda shapes: [f"GEOMETRYCOLLECTION ({', '.join(shapes)})"],
    "Z": lambda shapes: changed(shapes, lambda geometry: geometry.Set3D(True)),
    "M": lambda shapes: changed(shapes, lambda geometry: geometry.SetMeasured(True)),
    "duplicates": lambda shapes: shapes + shapes[:7],
    "empty": lambda shapes: [*shapes, None, f"{shapes[0].split()[0]} EMPTY"],
}


@pytest.mark.parametrize("shapes", [BOXES, POINTS], ids=["polygons", "points"])
@pytest.mark.parametrize("form", FORMS)
def test_any_form_of_the_same_landslides_gives_the_same_samples(form, shapes):
    assert drawn(vector("other.gpkg", FORMS[form](shapes))) == drawn(vector("clean.gpkg", shapes))


@pytest.mark.parametrize(
    "shape",
    [
        lambda r, c: f"CURVEPOLYGON (CIRCULARSTRING ({path_text((r, c), (r + 2, c + 2), (r, c))}))",
        lambda r, c: (
            f"POLYGON (({path_text((r, c), (r + 2, c + 2), (r, c + 2), (r + 2, c), (r, c))}))"
        ),
        lambda r, c: f"POLYGON (({path_text((r, c), (r + 1, c + 1), (r, c), (r, c))}))",
        lambda r, c: line((r, c), (r + 2, c + 1)),
        lambda r, c: f"CIRCULARSTRING ({path_text((r, c), (r + 1, c + 1), (r + 2, c))})",
    ],
    ids=["curved", "crossing itself", "no area", "line", "arc"],
)
def test_odd_shapes_each_give_one_landslide(shape):
    context = core.QgsProcessingContext()
    context.setInvalidGeometryCheck(
        core.QgsFeatureRequest.InvalidGeometryCheck.GeometryAbortOnInvalid
    )
    found = landslide_cells(
        drawn(vector("odd.gpkg", [shape(*corner) for corner in CORNERS]), context=context)
    )
    assert sorted((row // 12 * 12 + 2, column // 12 * 12 + 2) for row, column in found) == CORNERS
    assert all(2 <= row % 12 <= 4 and 2 <= column % 12 <= 4 for row, column in found)


def test_selections_filters_memory_layers_and_another_crs():
    expected = drawn(vector("clean.gpkg", POINTS[:15]))
    path = vector("all.gpkg", POINTS, year=[2018] * 15 + [2020] * 10)
    assert drawn(f"{path}|subset=year = 2018") == expected

    layer = core.QgsVectorLayer(str(path), "all")
    assert (
        drawn(layer.materialize(core.QgsFeatureRequest().setFilterExpression("year = 2018")))
        == expected
    )
    context = core.QgsProcessingContext()
    context.temporaryLayerStore().addMapLayer(layer)
    selected = core.QgsProcessingFeatureSourceDefinition(layer.id(), True)
    layer.selectByExpression("year = 2018")
    assert drawn(selected, context=context) == expected
    layer.removeSelection()
    refused(
        "'all' has no features.*selection",
        "samplelandslides",
        context=context,
        LANDSLIDES=selected,
        FACTORS=["dem.tif"],
    )

    gdal.VectorTranslate("degrees.shp", "clean.gpkg", dstSRS="EPSG:4326")
    assert drawn(Path("degrees.shp").absolute()) == expected


def csv(text, name="table.csv", encoding="utf-8"):
    Path(name).write_text(text, encoding=encoding)
    return Path(name).absolute()


def test_csv_points():
    expected, places = drawn(vector("clean.gpkg", POINTS)), [xy(*corner) for corner in CORNERS]
    plain = csv("x,y\n" + "".join(f"{x},{y}\n" for x, y in places))
    assert drawn(plain) == expected
    uri = f"{plain.as_uri()}?type=csv&xField=x&yField=y&crs={UTM}"
    assert drawn(core.QgsVectorLayer(uri, "points", "delimitedtext")) == expected
    european = "Easting;Northing\n" + "".join(f"{x};{y}\n" for x, y in places).replace(".", ",")
    assert drawn(csv(european, "european.csv", "utf-8-sig")) == expected

    gdal.VectorTranslate("degrees.gpkg", "clean.gpkg", dstSRS="EPSG:4326")
    degrees = table("degrees.gpkg")
    text = "Lat,Lon\n" + "".join(f"{y},{x}\n" for x, y in zip(degrees["x"], degrees["y"]))
    assert drawn(csv(text, "gps.csv")) == expected
    inputs = {"FACTORS": ["dem.tif"]}
    refused(
        "'swapped' lies nowhere near",
        "samplelandslides",
        LANDSLIDES=csv(text.replace("Lat,Lon", "Lon,Lat"), "swapped.csv"),
        **inputs,
    )
    refused(
        "'names' has no geometry",
        "samplelandslides",
        LANDSLIDES=csv("a,b\n1,2\n", "names.csv"),
        **inputs,
    )


@pytest.mark.parametrize(
    "words",
    [(0, 1), (0.0, 1.0), ("0", "1"), ("False", "TRUE"), ("no", " Yes"), ("0,0", "1,0")],
    ids=str,
)
def test_labels_however_typed(words):
    label = [int(row > 30) for row, _ in CORNERS]
    samples = vector("samples.gpkg", POINTS, Label=[words[value] for value in label])
    scores = raster("map.tif", np.mgrid[:60, :60][0] + 0.5)
    assert run("evaluate", MAPS=[scores], SAMPLES=samples)["AUC"] == 1
    assert landslide_cells(drawn(samples)) == [corner for corner in CORNERS if corner[0] > 30]


def test_a_label_that_is_neither_is_named():
    samples = vector("samples.gpkg", POINTS[:3], label=["yes", "no", "maybe"])
    refused(
        "'label' of 'samples', 'maybe' is not a label",
        "evaluate",
        MAPS=[raster("map.tif", hills())],
        SAMPLES=samples,
    )


def rain_table(delimiter=",", number=str):
    rain = np.random.default_rng(0).uniform(900, 1500, 60).round(2).tolist()
    rows = [
        ("y", "rain", "rock"),
        *((str(int(v > 1200)), number(v), "AB"[i % 2]) for i, v in enumerate(rain)),
    ]
    return "".join(f"{delimiter.join(row)}\n" for row in rows)


@pytest.mark.parametrize(
    "text",
    [
        rain_table(";", lambda value: str(value).replace(".", ",")),
        rain_table(";", lambda value: f"{value:,}".translate(str.maketrans(",.", ".,"))),
        rain_table(",", lambda value: f'"{value:,}"'),
        rain_table("\t"),
        rain_table(", ").replace("y, rain, rock", "y,rain,rock") + "\n,,\n",
        "\ufeff" + rain_table().replace("\n", "\r\n"),
    ],
    ids=[
        "decimal commas",
        "points for thousands",
        "commas for thousands",
        "tabs",
        "spaces",
        "Excel",
    ],
)
def test_numbers_in_tables_never_become_classes(text):
    def detected(path):
        rows = tabled("geodetectortable", INPUT=path, TARGET="y", FIELDS=["rain", "rock"])
        return list(zip(rows["factor"], rows["q"], rows["method"], rows["rows"]))

    clean = detected(csv(rain_table(), "clean.csv"))
    assert clean[0][2] != "classes" and detected(csv(text)) == clean


def test_ambiguous_numbers_are_refused():
    inputs = {"TARGET": "y", "FIELDS": ["rain"]}
    doubtful = csv(rain_table(";", lambda value: f"{round(value) + 1000:,}"))
    refused(
        "'rain' of 'table', it is unclear whether '1,9.*decimal point",
        "geodetectortable",
        INPUT=doubtful,
        **inputs,
    )
    typo = csv(rain_table() + "1,12OO.5,A\n", "typo.csv")
    refused("'12OO.5' stands among numbers", "geodetectortable", INPUT=typo, **inputs)


def test_spellings_of_a_class_are_one_but_map_symbols_are_not(tmp_path):
    names = [
        "Shale",
        "Shale",
        "SHALE",
        "shale.",
        "Ｓｈａｌｅ",
        "Gr\u00e8s",
        "Gre\u0300s",
        "Tr",
        "TR",
    ] * 3
    path = csv("Y,ROCK\n" + "".join(f"{index % 2},{name}\n" for index, name in enumerate(names)))
    result = run(
        "geodetectortable",
        INPUT=path,
        TARGET="y",
        FIELDS=["rock"],
        OUTPUT="memory:",
        MEANS=tmp_path / "m.csv",
    )
    means = table("m.csv")
    assert means["n"].tolist() == ["6", "15", "3", "3"] and means["stratum"][1] == "Shale"
    assert "'TR' and 'Tr' are two classes" in result.warnings[0]
