"""The Processing algorithms, in the order of the work."""

from .categoryfactor import CategoryFactor
from .classifyfactors import ClassifyFactors
from .collinearity import Collinearity
from .demoarea import DemoArea
from .densityfactor import DensityFactor
from .dipslopefactor import DipSlopeFactor
from .distancefactor import DistanceFactor
from .evaluate import Evaluate
from .explainforest import ExplainForest
from .frequencyratio import FrequencyRatio
from .geodetector import GeoDetector
from .geodetectortable import GeoDetectorTable
from .interpolatedfactor import InterpolatedFactor
from .ndvifactor import NdviFactor
from .predict import Predict
from .samplelandslides import SampleLandslides
from .susceptibility import Susceptibility
from .terrainfactors import TerrainFactors
from .trainforest import TrainForest
from .zones import Zones

ALGORITHMS = (
    Susceptibility,
    DemoArea,
    TerrainFactors,
    DistanceFactor,
    DensityFactor,
    CategoryFactor,
    InterpolatedFactor,
    DipSlopeFactor,
    NdviFactor,
    ClassifyFactors,
    SampleLandslides,
    GeoDetector,
    GeoDetectorTable,
    Collinearity,
    FrequencyRatio,
    TrainForest,
    Predict,
    ExplainForest,
    Zones,
    Evaluate,
)
