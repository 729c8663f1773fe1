"""How a model spells and orders a feature's categories."""

import re
import sys
import warnings
from typing import Any

import numpy as np

from ._errors import InputWarning

# A name, which may be empty, and the categories of a feature that has those.
Feature = tuple[str, list[str] | None]


def label(value: Any) -> str:
    """A category or a class as a model file spells it. 3.0 is "3", as a column with gaps has it."""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)


def _spellings(text: str) -> list[str]:
    """How else the same category may be named, by a CSV file or by a column of another type."""
    if flag := {"true": "1", "false": "0"}.get(text.lower()):
        return [text.lower(), flag]
    return [text[:-2]] if re.fullmatch(r"-?\d+\.0", text) else []


def places_among(categories: list[str], texts: list[str]) -> list[float]:
    """NaN for a text that is none of them."""
    places = {text: place for place, text in enumerate(categories)}
    if all(text in places for text in texts):
        return [places[text] for text in texts]
    others = {other: place for place, text in enumerate(categories) for other in _spellings(text)}
    places = others | places
    return [
        next((places[each] for each in (text, *_spellings(text)) if each in places), np.nan)
        for text in texts
    ]


def warn_of_places(features: list[Feature]) -> None:
    """A frame's own codes, or numbers that are categories, need not be the model's places."""
    for place, (name, categories) in enumerate(features):
        moved = ((code, text) for code, text in enumerate(categories or []) if text != str(code))
        if example := next(moved, None):
            warnings.warn(
                f"in an array, feature {name or place!r} holds places among the model's "
                f"categories_, like {example[0]} for {example[1]!r}. To give values, give a frame.",
                InputWarning,
                stacklevel=2,
            )


def in_order(texts: list[str] | None) -> list[str]:
    """As the command sorts them: by value if all are 64-bit integers."""
    distinct = set(texts or [])
    are_whole = all(
        re.fullmatch(r"0|-?[1-9][0-9]{0,18}", text) and -(2**63) <= int(text) < 2**63
        for text in distinct
    )
    return sorted(distinct, key=int) if are_whole else sorted(distinct)


def integer_category_types(X: Any, features: list[Feature]) -> dict[int, int]:
    """XGBoost's numbers for them, by column. It matches a frame's categories only in that type."""
    pandas = sys.modules.get("pandas")
    if not pandas or not isinstance(X, pandas.DataFrame):
        return {}
    numbers = {"int8": 9, "uint8": 10, "int16": 11, "uint16": 12, "int32": 13, "int64": 15}
    names = [
        each.categories.dtype.name.lower() if isinstance(each, pandas.CategoricalDtype) else ""
        for each in X.dtypes
    ]
    return {i: numbers[name] for i, name in enumerate(names) if name in numbers and features[i][1]}
