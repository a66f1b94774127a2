"""The fields of a table as GeoDetector's target and factors."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..arrays import Array, distinct
from ..errors import UserError
from ..layers import values as typed
from ..layers.factor import CLASSES, Factor
from ..limits import FEW_VALUES, MAX_FACTORS, refuse_above
from ..samples.labels import read_subsets
from ..task import Task
from .rules import Rules
from .screening import Screening, screen


def _field_as_factor(
    name: str, cells: list[Any], where: str, as_classes: bool
) -> tuple[Factor, Array]:
    numbers = None if as_classes else typed.numbers_if_numeric(cells, where)
    if numbers is None:
        index, labels = typed.classes(cells)
        return Factor.of_classes(name, labels), np.where(index < 0, np.nan, index)
    levels = distinct(numbers[~np.isnan(numbers)])
    if (
        len(levels) > min(FEW_VALUES, max(len(numbers) / 2, 10))
        or (levels != np.round(levels)).any()
    ):
        return Factor(name), numbers
    index = np.where(np.isnan(numbers), np.nan, np.searchsorted(levels, numbers))
    return Factor(name, CLASSES, codes=tuple(levels.tolist())), index


def screen_table(
    layer: str,
    columns: dict[str, list[Any]],
    target_name: str,
    names: Sequence[str],
    categorical: Sequence[str],
    rules: Rules,
    task: Task,
) -> Screening:
    if not names:
        raise UserError(f"Choose at least one field of '{layer}' besides the target.")
    refuse_above(len(names), MAX_FACTORS, "Fields", "choose fewer")
    where = f"the target '{target_name}' of '{layer}'"
    target = typed.labels_if_binary(columns[target_name])
    target = typed.numbers(columns[target_name], where) if target is None else target
    rows = ~np.isnan(target)
    for name in columns:
        if name.lower() == "subset":
            rows &= ~read_subsets(columns[name])[0]
    if len(distinct(target[rows])) < 2:
        raise UserError(
            f"There is only one value in {where}, so nothing to explain; choose another."
        )
    if np.isnan(target).any():
        task.warn(f"{np.isnan(target).sum():,} rows with no value in {where} are left out.")
    factors, arrays = [], []
    for name in names:
        task.check()
        factor, values = _field_as_factor(
            name, columns[name], f"the field '{name}' of '{layer}'", name in categorical
        )
        if factor.is_classes and not factor.labels and name in rules.by_name:
            factor, values = Factor(name), typed.numbers(columns[name], where)
        typed.warn_of_lookalikes(factor.labels, f"the field '{name}' of '{layer}'", task)
        task.info(f"'{name}' is read as {'classes' if factor.is_classes else 'continuous'}.")
        if missing := np.count_nonzero(np.isnan(values[rows])):
            task.warn(f"'{name}' has no value in {missing:,} rows, which its results leave out.")
        factors.append(factor)
        arrays.append(values[rows])
    return screen(factors, arrays, target[rows], rules, task)
