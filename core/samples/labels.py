"""Finding the fields of a sample layer, whoever made it."""

from __future__ import annotations

import re
from typing import Any

import numpy as np

from ..arrays import Array
from ..errors import UserError
from ..layers import values
from ..layers.vector import Features
from ..task import Task

_LABEL_LIKE = re.compile(
    r"label|(is_?)?(land)?slides?|ls|lslpts|target|class|presence", re.IGNORECASE
)
_SUBSETS = {"train": False, "training": False, "test": True, "testing": True, "validation": True}


def column(features: Features, name: str) -> list[Any] | None:
    alike = (v for key, v in features.columns.items() if key.strip().lower() == name.lower())
    return features.columns.get(name) or next(alike, None)


def _mixed_binary_fields(features: Features) -> dict[str, Array]:
    parsed = {name: values.labels_if_binary(cells) for name, cells in features.columns.items()}
    return {name: v for name, v in parsed.items() if v is not None and 0 in v and 1 in v}


def find_labels(
    features: Features, task: Task, field: str = "", strict: bool = False
) -> Array | None:
    """1, 0 or NaN for each feature; None for a plain inventory.

    `strict` is for layers that should be samples. In an inventory, `label` may be just a caption.
    """
    cells = column(features, field or "label")
    if field and cells is None:
        raise UserError(
            f"The layer '{features.name}' has no field '{field}'; choose another label field."
        )
    if cells is not None:
        if field or strict:
            return values.labels(cells, f"the field '{field or 'label'}' of '{features.name}'")
        if (labels := values.labels_if_binary(cells)) is not None and not np.isnan(labels).all():
            return labels
    candidates = _mixed_binary_fields(features)
    for name, labels in candidates.items():
        if _LABEL_LIKE.fullmatch(name):
            task.info(f"The field '{name}' of '{features.name}' is read as the label.")
            return labels
    if candidates:
        doubt = (
            f"'{features.name}' has no field 'label', but '{next(iter(candidates))}' looks like one"
        )
        if strict:
            raise UserError(f"{doubt}; choose it as 'Label field'.")
        task.warn(
            f"{doubt}. Every feature counts as a landslide; filter the layer if some are not."
        )
    return None


def read_subsets(cells: list[Any]) -> tuple[Array, list[str]]:
    """Which rows are test rows, and the names that are neither train nor test."""
    index, names = values.classes(cells)
    is_test = [_SUBSETS.get(values.class_key(name)) for name in names]
    unknown = [name for name, meaning in zip(names, is_test) if meaning is None]
    return np.array([*is_test, False], bool)[index], unknown


def test_rows(features: Features) -> Array:
    test, unknown = read_subsets(column(features, "subset") or [None] * len(features))
    if unknown:
        raise UserError(
            f"In the field 'subset' of '{features.name}', '{unknown[0]}' must be train or test."
        )
    return test
