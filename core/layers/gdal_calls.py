"""GDAL's failures as user errors, whether or not another plugin has switched its exceptions on."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from osgeo import gdal, osr

from ..errors import UserError
from ..task import Task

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
        reason = str(error).strip().partition("\n")[0].rstrip(".")
        raise UserError(f"{problem} ({reason}); {remedy}.") from error
    finally:
        gdal.PopErrorHandler()


def writing(path: Path) -> AbstractContextManager[None]:
    return failing_as(
        f"Cannot write '{path.name}'", "free some disk space or choose another folder"
    )


@contextmanager
def cancellable(task: Task, problem: str, remedy: str) -> Iterator[Callable[..., bool]]:
    """Gives a progress callback through which Cancel stops a long GDAL call."""
    try:
        with failing_as(problem, remedy):
            yield lambda *_: not task.is_cancelled()
    finally:
        task.check()


def raise_on_failure(succeeded: bool = True) -> None:
    if not succeeded or gdal.GetLastErrorType() >= gdal.CE_Failure:
        raise RuntimeError(gdal.GetLastErrorMsg() or "GDAL gave no reason")


def spatial_reference(definition: str) -> osr.SpatialReference:
    reference = osr.SpatialReference()
    reference.SetFromUserInput(definition)
    reference.SetAxisMappingStrategy(osr.OAMS_TRADITIONAL_GIS_ORDER)
    return reference
