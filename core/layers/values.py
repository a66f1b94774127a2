"""Attribute values as people type them: numbers, labels and class names."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..arrays import Array
from ..errors import UserError
from ..task import Task

PLAIN_NUMBER = re.compile(r"-?\d+(\.\d+)?")

_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "-", "–", "—"}
_LABELS = {"1": 1, "true": 1, "yes": 1, "t": 1, "y": 1, "0": 0, "false": 0, "no": 0, "f": 0, "n": 0}
_NUMBER = re.compile(r"[+-]?(\d[\d.,]*|[.,]\d+)(e[+-]?\d+)?", re.IGNORECASE)
_GROUPED = {mark: re.compile(rf"[+-]?[1-9]\d{{0,2}}([{mark}]\d{{3}})+") for mark in ".,"}
_AS_ASCII = str.maketrans("０１２３４５６７８９．，－−", "0123456789.,--")
_SPACED_THOUSANDS = re.compile(r"(?<=\d)[\s'’](?=\d{3}(\D|$))")


def text(value: Any) -> str | None:
    """A class name, the same for 3, 3.0 and ' 3 '. None where the value is missing."""
    if value is None:
        return None
    name = f"{value:.15g}" if isinstance(value, float) else " ".join(str(value).split())
    return None if name.lower() in _MISSING else name


def _tidy_number(word: str) -> str:
    return _SPACED_THOUSANDS.sub("", word.translate(_AS_ASCII))


def _decimal_mark(words: set[str], where: str) -> str:
    """The one mark that makes every word a number."""

    def fits(word: str, mark: str, other: str) -> bool:
        whole, _, fraction = word.partition(mark)
        if mark in fraction or other in fraction:
            return False
        return other not in whole or bool(_GROUPED[other].fullmatch(whole))

    point = all(fits(word, ".", ",") for word in words)
    comma = all(fits(word, ",", ".") for word in words)
    with_comma = sorted(word for word in words if "," in word)
    if point and not (comma and with_comma):
        return "."
    if comma and not point:
        return ","
    example = (with_comma or sorted(word for word in words if word.count(".") > 1))[0]
    raise UserError(
        f"In {where}, it is unclear whether '{example}' has decimals or thousands; "
        "save the numbers with a decimal point and no thousands separator."
    )


def numbers_if_numeric(values: Sequence[Any], where: str) -> Array | None:
    """Floats with NaN for missing values, or None for a column of names."""
    if str not in set(map(type, values)):
        try:
            parsed = np.array(values, float)
        except (TypeError, ValueError):
            return None
        return np.where(np.isfinite(parsed), parsed, np.nan)
    found = set(values)
    words = {value: _tidy_number(name) for value in found if (name := text(value))}
    numeric = {word for word in words.values() if _NUMBER.fullmatch(word)}
    others = sorted(set(words.values()) - numeric)
    if others:
        if len(numeric) > 4 * len(others):
            raise UserError(f"In {where}, '{others[0]}' stands among numbers; correct or clear it.")
        return None
    mark = _decimal_mark(numeric, where)
    other = "," if mark == "." else "."
    number = {key: float(word.replace(other, "").replace(mark, ".")) for key, word in words.items()}
    number.update(dict.fromkeys(found - number.keys(), np.nan))
    return np.fromiter(map(number.__getitem__, values), float, len(values))


def numbers(values: Sequence[Any], where: str) -> Array:
    parsed = numbers_if_numeric(values, where)
    if parsed is None:
        names = (text(value) for value in values)
        example = next(name for name in names if name and not _NUMBER.fullmatch(_tidy_number(name)))
        raise UserError(f"In {where}, '{example}' is not a number; choose a numeric field.")
    return parsed


def _label(value: Any) -> float | None:
    name = text(value)
    return np.nan if name is None else _LABELS.get(re.sub(r"[.,]0*$", "", name.lower()))


def labels_if_binary(values: Sequence[Any]) -> Array | None:
    """1, 0 or NaN from 1/0, true/false or yes/no; None for any other column."""
    known = {}
    for value in set(values):
        known[value] = _label(value)
        if known[value] is None:
            return None
    return np.array([known[value] for value in values], float)


def labels(values: Sequence[Any], where: str) -> Array:
    parsed = labels_if_binary(values)
    if parsed is None:
        example = next(value for value in values if _label(value) is None)
        raise UserError(f"In {where}, '{example}' is not a label; use 1/0, true/false or yes/no.")
    return parsed


def class_key(name: str) -> str:
    """One for 'Shale', 'SHALE' and 'shale.'. Map symbols such as 'Tr' and 'TR' stay apart."""
    name = unicodedata.normalize("NFKC", name)
    is_word = re.fullmatch(r"[^\W\d_]{4}\D*|[^\W\d_]+[ -]\D+", name)
    return name.casefold().rstrip(".") if is_word else name


def classes(values: Sequence[Any]) -> tuple[Array, list[str]]:
    """The index of each value's class (-1 where missing) and the class names, in natural order.

    A class is named by its most common spelling.
    """

    def natural(key: str) -> tuple[bool, float, str]:
        is_number = bool(PLAIN_NUMBER.fullmatch(key))
        return not is_number, float(key) if is_number else 0.0, key.casefold() + key

    key_of, spellings = {}, defaultdict[str, Counter[str]](Counter)
    for value, count in Counter(values).items():
        if name := text(value):
            key_of[value] = class_key(name)
            spellings[key_of[value]][name] += count
    keys = sorted(spellings, key=natural)
    position = {key: index for index, key in enumerate(keys)}
    index_of = {value: position[key] for value, key in key_of.items()}
    names = [max(sorted(spellings[key]), key=spellings[key].__getitem__) for key in keys]
    return np.array([index_of.get(value, -1) for value in values], np.int64), names


def warn_of_lookalikes(names: Sequence[str], where: str, task: Task) -> None:
    first: dict[str, str] = {}
    for name in names:
        other = first.setdefault(name.casefold().rstrip("."), name)
        if other != name:
            task.warn(
                f"In {where}, '{other}' and '{name}' are two classes; if they are one, spell them "
                "alike."
            )
