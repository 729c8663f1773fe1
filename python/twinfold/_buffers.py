"""NumPy, PyTorch and CuPy arrays as the buffers of Arrow columns. Numbers are not copied."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ._arrays import NUMPY, TYPE_NAMES, Array, library_of
from ._errors import wrong, wrong_type
from ._frames import Columns, Exported, export_arrow, export_series

_NUMBERS = "int8 uint8 int16 uint16 int32 uint32 int64 uint64 float16 float32 float64".split()
_FORMATS = dict(zip(_NUMBERS, "cCsSiIlLefg"))
_UNITS = {"s": "s", "ms": "m", "us": "u", "ns": "n"}


def is_plain(dtype: Any) -> bool:
    return isinstance(dtype, np.dtype) and dtype.name in _FORMATS


def _bits(flags: Array) -> Array:
    return np.packbits(flags, bitorder="little")


def _times(array: Array) -> tuple[str, Array]:
    unit, _ = np.datetime_data(array.dtype)
    if array.dtype.kind == "M" and unit in ("Y", "M", "W", "D"):
        return "tdD", array.astype("M8[D]").view("i8").astype("i4")
    unit = unit if unit in _UNITS else "s" if unit in ("W", "D", "h", "m") else "ns"
    format = f"ts{_UNITS[unit]}:" if array.dtype.kind == "M" else f"tD{_UNITS[unit]}"
    return format, array.astype(f"{array.dtype.kind}8[{unit}]", copy=False).view("i8")


def _texts(array: Array, name: str, is_null: Array) -> Exported:
    items = array.tolist()
    is_null = is_null | np.array([each is None or each != each for each in items], bool)
    kinds = {type(each) for each, null in zip(items, is_null) if not null}
    if not (all(issubclass(kind, str) for kind in kinds) or kinds == {bytes}):
        raise wrong_type(
            f"column {name!r} holds objects other than text",
            "Give it as an array of numbers, with NaN for a missing one.",
        )
    is_bytes = kinds == {bytes} or array.dtype.kind == "S"
    cells = [b"" if null else x if is_bytes else x.encode() for x, null in zip(items, is_null)]
    offsets = np.cumsum([0, *map(len, cells)], dtype="i8")
    text = np.frombuffer(b"".join(cells) + b"\0", "u1")
    return "Z" if is_bytes else "U", len(cells), [_bits(~is_null), offsets, text]


def _host_array(array: Array, name: str, is_null: Array) -> Exported:
    if array.dtype.kind in "OUST":
        return _texts(array, name, is_null)
    if array.dtype.kind in "Mm":
        format, values = _times(array)
        is_null = is_null | np.isnat(array)
    elif array.dtype.kind == "b":
        format, values = "b", _bits(array)
    elif is_plain(array.dtype):
        format, values = _FORMATS[array.dtype.name], array
    else:
        raise wrong_type(f"column {name!r} holds {array.dtype}", "Cast it to integers or floats.")
    return format, len(array), [_bits(~is_null) if np.any(is_null) else None, values]


def export_array(given: Any, name: str) -> Exported:
    library = library_of(given)
    is_null = np.ma.getmask(given) if library is NUMPY else np.False_
    if isinstance(given, np.ma.MaskedArray):
        given = given.data
    elif isinstance(given, list | tuple) and any(isinstance(each, str | bytes) for each in given):
        given = np.array(given, object)  # Or NumPy would make text of any number among them.
    array = library.take(given.detach() if hasattr(given, "detach") else given, name)
    if array.ndim != 1:
        raise wrong(f"column {name!r} has {array.ndim} axes", "Give each column one.")
    if library.stream(array) is None:
        return _host_array(library.to_numpy(array), name, is_null)

    if stand_in := {"bool": "uint8", "bfloat16": "float32"}.get(TYPE_NAMES[array.dtype]):
        array = library.cast(array, library.dtype(stand_in))
    if (format := _FORMATS.get(TYPE_NAMES[array.dtype])) is None:
        raise wrong_type(f"column {name!r} holds {array.dtype}", "Cast it to integers or floats.")
    return format, len(array), [None, library.export(array)]


def _place_of(given: Any) -> tuple[int, int] | None:
    library = library_of(given)
    stream = library.stream(given)
    return None if stream is None else (int(library.place(given).partition(":")[2]), stream)


def columns_of(arrays: Mapping[Any, Any], name: str) -> Columns:
    names = [str(each) for each in arrays]
    columns = list(arrays.values())
    sized = [each for each in columns if hasattr(each, "__len__") and not isinstance(each, str)]
    if not sized:
        raise wrong_type("the dict holds no column", "Give it arrays by their names.")
    place = next(filter(None, map(_place_of, columns)), None)

    def export(at: int) -> Exported:
        given = columns[at]
        if _place_of(given) != place:
            raise wrong(
                f"column {names[at]!r} is not on the GPU that another is on",
                "Put all arrays on one device.",
            )
        if hasattr(given, "iloc"):
            return export_series(given, names[at])
        return export_arrow(given) or export_array(given, names[at])

    return Columns(name, names, len(sized[0]), export, place)
