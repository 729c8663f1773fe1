"""Arrow columns as NumPy arrays."""

from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core

_NUMBERS = dict(zip("cCsSiIlLefg", "i1 u1 i2 u2 i4 u4 i8 u8 f2 f4 f8".split()), b="?")
_UNITS = {"D": "D", "s": "s", "m": "ms", "u": "us", "n": "ns"}


def floats(table: _core.Table, column: int) -> NDArray[np.float64]:
    values = np.empty(table.rows())
    table.floats(column, values)
    return values


def codes(table: _core.Table, column: int) -> tuple[NDArray[np.int64], list[bytes]]:
    """Each row's place among the different values, or -1 for a null; and those, as text."""
    places = np.empty(table.rows(), np.int64)
    return places, table.codes(column, places)


def to_numpy(table: _core.Table, column: int) -> NDArray[Any]:
    _, kind, format, _ = table.fields()[column]
    if kind == "text" or format.startswith("d:"):
        places, texts = codes(table, column)
        values: list[Any] = texts
        if format.startswith("d:"):
            values = [Decimal(text.decode()) for text in texts]
        elif format in ("u", "U", "vu"):
            values = [text.decode() for text in texts]
        return np.array([*values, None], object)[places]
    if format in ("e", "f", "g", "n"):
        return floats(table, column).astype(_NUMBERS.get(format, "f8"), copy=False)

    integers = np.empty(table.rows(), np.int64)
    has_nulls = table.integers(column, integers)
    if format[0] == "t":
        return integers.view(f"{'M' if format[1] in 'ds' else 'm'}8[{_UNITS[format[2]]}]")
    return floats(table, column) if has_nulls else integers.astype(_NUMBERS[format], copy=False)
