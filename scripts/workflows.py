"""Writes the papers' workflows. Run it on the oldest supported QGIS, whose files all read."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))

import harness
from qgis import core
from qgis.PyQt.QtCore import QPointF, QSizeF

from landslide_susceptibility.algorithms import common
from landslide_susceptibility.algorithms import parameters as p
from landslide_susceptibility.core.names import SPLITS

Source = core.QgsProcessingModelChildParameterSource
COLUMN, ROW, BOX = 330, 86, QSizeF(215, 30)

HOKKAIDO_BREAKS = """\
distance_roads: every 200 to 1200
distance_rivers: every 200 to 1200
distance_epicentre: every 2000
distance_fault: every 2000
pga: every 0.02
pgv: every 10"""
YUNYANG_BREAKS = """\
elevation: 340, 543, 690, 832, 951, 1053, 1144, 1302, 1556, 1654
slope: 5, 10, 15, 20, 25, 30, 35, 40
relief: 20, 30, 40, 50, 80, 120
curvature: -1, -0.5, 0, 0.5, 1
profile_curvature: -1, -0.5, 0, 0.5, 1
plan_curvature: -1, -0.5, 0, 0.5, 1
roughness: 1.05, 1.1, 1.15, 1.2
twi: 4, 6, 8, 10
sti: 20, 40, 70, 100, 200
spi: 15, 30, 45, 60, 100, 1000
distance_fault: every 500 to 3000
ndvi: 0.1, 0.15, 0.2, 0.25
distance_rivers: every 100 to 600
rainfall: 1221, 1251, 1276, 1308, 1343, 1389, 1440
distance_roads: every 100 to 600
density_poi: 1, 2, 3, 4, 5, 10"""


def _source(value):
    if isinstance(value, list) and isinstance(value[0], Source):
        return value
    return [value if isinstance(value, Source) else Source.fromStaticValue(value)]


class Workflow:
    """Boxes are placed by column and row, so that the work reads from left to right."""

    def __init__(self, name, summary):
        self.model = core.QgsProcessingModelAlgorithm(name, "6 The papers' workflows")
        self.model.setHelpContent(
            {"ALG_DESC": summary, "SHORT_DESCRIPTION": summary.split(". ")[0] + "."}
        )
        self._order = []

    def _place(self, component, column, row):
        component.setPosition(QPointF(140 + column * COLUMN, 70 + row * ROW))
        component.setSize(BOX)

    def ask(self, parameter, row, column=0):
        component = core.QgsProcessingModelParameter(parameter.name())
        self._place(component, column, row)
        self._order.append(parameter.name())
        self.model.setHelpContent({**self.model.helpContent(), parameter.name(): parameter.help()})
        self.model.addModelParameter(parameter, component)
        if parameter.defaultValue() is None:
            return Source.fromModelParameter(parameter.name())
        # Without a dialog, QGIS gives the steps nothing in place of a model's own default.
        default = core.QgsExpression.quotedValue(parameter.defaultValue())
        return Source.fromExpression(f"coalesce(@{parameter.name()}, {default})")

    def layer(self, name, label, row, *kinds):
        """The kinds keep the dialog from offering just any layer."""
        parameter = p.vector(name, label, f"{' or '.join(kinds).capitalize()}, in any CRS.")
        parameter.setDataTypes([getattr(p, kind.upper()) for kind in kinds])
        return self.ask(parameter, row)

    def field(self, name, label, of, default, row):
        parameter = p.field(
            name, label, f"A field of '{self.model.parameterDefinition(of).description()}'.", of
        )
        parameter.setDefaultValue(default)
        return self.ask(parameter, row)

    def step(self, name, algorithm, label, place, results=(), main="OUTPUT", **values):
        child = core.QgsProcessingModelChildAlgorithm(f"landslide:{algorithm}")
        child.setChildId(name)
        child.setDescription(label)
        self._place(child, *place)
        for key, value in values.items():
            child.addParameterSources(key, _source(value))
        outputs = {}
        for index, (output, title) in enumerate(dict(results).items(), 1):
            # The name, and not the description, is what the loaded layer is called.
            outputs[title] = result = core.QgsProcessingModelOutput(title, title)
            result.setChildId(name)
            result.setChildOutputName(output)
            self._place(result, place[0] + 0.25, place[1] + 0.25 + 0.5 * index)
        child.setModelOutputs(outputs)
        self.model.addChildAlgorithm(child)
        return Source.fromChildOutput(name, main)

    def distance(self, name, layer, dem, row, **more):
        label = f"Distance to {name}"
        return self.step(
            name,
            "distancefactor",
            label,
            (1, row),
            INPUT=layer,
            GRID=dem,
            NAME=f"distance_{name}",
            **more,
        )

    def surface(self, name, label, layer, field, dem, row):
        return self.step(
            name,
            "interpolatedfactor",
            label,
            (1, row),
            INPUT=layer,
            FIELD=field,
            GRID=dem,
            NAME=name,
        )

    def ground(self, indices):
        """What both papers start from."""
        dem = self.ask(common.dem(), 0)
        factors = [
            self.step(
                "terrain", "terrainfactors", "Terrain factors", (1, 0), DEM=dem, INDICES=indices
            )
        ]
        layers = {
            "roads": self.layer("ROADS", "Roads", 1, "lines"),
            "rivers": self.layer("RIVERS", "Rivers", 2, "lines", "polygons"),
            "fault": self.layer("FAULT", "Fault", 3, "lines"),
        }
        factors += [
            self.distance(name, layers[name], dem, row)
            for row, name in enumerate(("roads", "rivers"), 1)
        ]
        layers["lithology"] = self.layer("LITHOLOGY", "Lithology", 4, "polygons")
        rock = self.field("LITHOLOGY_FIELD", "Lithology field", "LITHOLOGY", "lithology", 5)
        values = {"INPUT": layers["lithology"], "FIELD": rock, "GRID": dem, "NAME": "lithology"}
        factors.append(
            self.step("lithology", "categoryfactor", "Lithology classes", (1, 4.5), **values)
        )
        return dem, factors, layers

    def classes(self, factors, breaks, **values):
        cover = self.ask(p.raster("LANDCOVER", "Land cover", "A raster of class codes."), 2, 2)
        parameter = p.string(
            "BREAKS", "Class breaks", "The paper's. Set your own for another area.", lines=True
        )
        parameter.setDefaultValue(breaks)
        values.update(
            FACTORS=factors, CATEGORICAL=[cover], BREAKS=self.ask(*p.advanced(parameter), 3, 2)
        )
        return self.step("classes", "classifyfactors", "Classify the factors", (2, 4.5), **values)

    def samples(self, stack, **values):
        landslides = self.ask(
            p.vector("LANDSLIDES", "Landslides", "Points or polygons.", p.GEOMETRY), 7, 2
        )
        area = self.ask(common.area(), 8, 2)
        text = "'random' is the paper's. 'spatial' gives the figure that holds on new ground."
        split = self.ask(p.choice("SPLIT", "70/30 split", text, SPLITS, "random"), 9, 2)
        values.update(
            LANDSLIDES=landslides, AREA=area, FACTORS=[stack], SPLIT=split, TEST_SHARE=0.3
        )
        return (
            self.step("samples", "samplelandslides", "Draw samples", (3, 8), **values),
            landslides,
            area,
        )

    def save(self):
        self.model.setParameterOrder(self._order)
        self.model.toFile(str(harness.ROOT / "resources" / f"{self.model.name().lower()}.model3"))


def hokkaido():
    flow = Workflow(
        "Hokkaido",
        "GeoDetector selects among 13 factors for a random forest, as in the study of the 2018 "
        "Hokkaido "
        "earthquake. Samples are 1:1 and split 70/30; the map is cut into five equal zones.",
    )
    dem, factors, layers = flow.ground(["elevation", "slope", "aspect", "curvature", "twi"])
    factors.append(flow.distance("fault", layers["fault"], dem, 3, SIGNED=True))
    factors.append(
        flow.distance("epicentre", flow.layer("EPICENTRE", "Epicentre", 6, "points"), dem, 6)
    )
    motion = flow.layer("GROUND_MOTION", "Ground motion", 7, "lines", "points")
    for row, (name, unit) in enumerate((("pga", "g"), ("pgv", "cm/s")), 8):
        field = flow.field(
            f"{name.upper()}_FIELD", f"{name.upper()} field ({unit})", "GROUND_MOTION", name, row
        )
        factors.append(flow.surface(name, name.upper(), motion, field, dem, row - 0.5))
    stack = flow.classes(factors, HOKKAIDO_BREAKS, METHOD="natural", CLASSES=6)
    text = "'source' stands for the paper's manual points in the source area."
    position = flow.ask(
        p.choice("POSITION", "Place in each polygon", text, ("source", "random")), 10, 2
    )
    samples, landslides, area = flow.samples(
        stack, DEM=dem, POSITION=position, RATIO=1, MIN_AREA=1000
    )
    least = flow.ask(
        p.number("MIN_Q", "Keep factors with q above", "0 keeps all 13.", 0.04, 0, 1), 0, 3
    )
    values = {"FACTORS": [stack], "SAMPLES": samples, "MIN_Q": least}
    kept = flow.step(
        "geodetector",
        "geodetector",
        "GeoDetector",
        (3, 1.5),
        {"OUTPUT": "GeoDetector"},
        "SELECTED",
        **values,
    )
    forest = flow.step(
        "forest",
        "trainforest",
        "Train the forest",
        (4, 4.5),
        main="MODEL",
        FACTORS=[kept],
        SAMPLES=samples,
        BALANCED=False,
    )
    scores = flow.step(
        "map",
        "predict",
        "Predict",
        (5, 1.5),
        {"OUTPUT": "Susceptibility"},
        MODEL=forest,
        FACTORS=[kept],
    )
    results = {"OUTPUT": "Zones", "TABLE": "Zone table"}
    flow.step(
        "zones",
        "zones",
        "Equal zones",
        (6, 4),
        results,
        INPUT=scores,
        METHOD="equal",
        LANDSLIDES=landslides,
        AREA=area,
    )
    results = {"METRICS": "Metrics", "REPORT": "ROC report"}
    flow.step(
        "roc", "evaluate", "ROC curve", (6, 8), results, MAPS=[scores], SAMPLES=samples, AREA=area
    )
    flow.save()


def yunyang():
    flow = Workflow(
        "Yunyang",
        "A random forest against the frequency ratio on 22 factors, as in the study of Yunyang "
        "County. "
        "Samples are 1:10 with a 500 m buffer and split 70/30; the forest has 860 trees and tries "
        "7 factors "
        "at each split. Unlike the paper, it scores test rows alone, and draws them from the whole "
        "area.",
    )
    terrain = "elevation slope relief aspect slope_position landform curvature profile_curvature"
    dem, factors, layers = flow.ground(
        [*terrain.split(), "plan_curvature", "roughness", "twi", "sti", "spi"]
    )
    factors.append(flow.distance("fault", layers["fault"], dem, 3))
    dip = flow.field("DIP_FIELD", "Dip field", "LITHOLOGY", "dip", 6)
    direction = flow.field(
        "DIP_DIRECTION_FIELD", "Dip direction field", "LITHOLOGY", "dip_direction", 7
    )
    values = {"BEDDING": layers["lithology"], "DIP_FIELD": dip, "DIP_DIRECTION_FIELD": direction}
    factors.append(
        flow.step("crds", "dipslopefactor", "Dip slope (CRDS)", (1, 6.5), DEM=dem, **values)
    )
    red = flow.ask(p.raster("RED", "Red band", "For the NDVI."), 8)
    infrared = flow.ask(p.raster("NIR", "Near-infrared band", "For the NDVI."), 9)
    factors.append(
        flow.step("ndvi", "ndvifactor", "NDVI", (1, 8.5), RED=red, NIR=infrared, GRID=dem)
    )
    gauges = flow.layer("RAIN_GAUGES", "Rain gauges", 10, "points", "lines")
    rain = flow.field("RAINFALL_FIELD", "Rainfall field (mm)", "RAIN_GAUGES", "rainfall", 11)
    factors.append(flow.surface("rainfall", "Rainfall", gauges, rain, dem, 10.5))
    places = flow.layer("POI", "Points of interest", 12, "points")
    factors.append(
        flow.step(
            "poi",
            "densityfactor",
            "POI density",
            (1, 12),
            INPUT=places,
            GRID=dem,
            NAME="density_poi",
        )
    )
    stack = flow.classes(factors, YUNYANG_BREAKS, METHOD="manual")
    samples, landslides, area = flow.samples(
        stack, POSITION="centre", RATIO=10, BUFFER=500, EXCLUDE=[layers["rivers"]]
    )
    values = {"FACTORS": [stack], "SAMPLES": samples, "TREES": 860, "MTRY": 7, "BALANCED": False}
    forest = flow.step("forest", "trainforest", "Train the forest", (4, 1), main="MODEL", **values)
    scores = flow.step(
        "map",
        "predict",
        "Predict",
        (5, 2.5),
        {"OUTPUT": "Forest susceptibility"},
        MODEL=forest,
        FACTORS=[stack],
    )
    results = {"OUTPUT": "Frequency ratio index", "TABLE": "Class table"}
    index = flow.step(
        "ratio",
        "frequencyratio",
        "Frequency ratio",
        (4, 10),
        results,
        FACTORS=[stack],
        LANDSLIDES=samples,
        AREA=area,
    )
    for name, title, source, row in (
        ("zones", "Forest", scores, 1),
        ("ratio_zones", "Ratio", index, 10),
    ):
        results = {"OUTPUT": f"{title} zones", "TABLE": f"{title} zone table"}
        flow.step(
            name,
            "zones",
            f"{title} zoning",
            (6, row),
            results,
            INPUT=source,
            LANDSLIDES=landslides,
            AREA=area,
            COUNT="landslides",
        )
    results = {"METRICS": "Metrics", "REPORT": "ROC report"}
    flow.step(
        "roc",
        "evaluate",
        "Forest against ratio",
        (6, 5.5),
        results,
        MAPS=[scores, index],
        SAMPLES=samples,
        AREA=area,
    )
    flow.save()


if __name__ == "__main__":
    harness.start()
    hokkaido()
    yunyang()
