"""GDAL's failures as user errors, whether or not another plugin has switched its exceptions on."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from osgeo import gdal, osr

from ..errors import UserError

# gdal.UseExceptions() would change every other plugin, so the reminder to call it is dropped.
warnings.filterwarnings("ignore", "Neither .*UseExceptions", FutureWarning)


@contextmanager
def failing_as(problem: str, remedy: str) -> Iterator[None]:
    gdal.PushErrorHandler("CPLQuietErrorHandler")
    gdal.ErrorReset()
    try:
        yield
        raise_on_failure()
    except RuntimeError as error:
        raise UserError(f"{problem} ({str(error).strip().rstrip('.')}); {remedy}.") from error
    finally:
        gdal.PopErrorHandler()


def raise_on_failure(succeeded: bool = True) -> None:
    if not succeeded or gdal.GetLastErrorType() >= gdal.CE_Failure:
        raise RuntimeError(gdal.GetLastErrorMsg() or "GDAL gave no reason")


def spatial_reference(definition: str) -> osr.SpatialReference:
    reference = osr.SpatialReference()
    reference.SetFromUserInput(definition)
    reference.SetAxisMappingStrategy(osr.OAMS_TRADITIONAL_GIS_ORDER)
    return reference
