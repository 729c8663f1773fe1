"""Brings the primitives' arguments into the forms that the library takes."""

from typing import Any, TypeVar, cast

import numpy as np

from ._arrays import TYPE_NAMES, Array, Library
from ._errors import wrong, wrong_type

A = TypeVar("A")

INDEX_TYPES = frozenset({"int32", "int64", "uint32", "uint64"})
WORD_TYPES = INDEX_TYPES | {"float32", "float64"}
HALF_TYPES = frozenset({"float16", "bfloat16"})
NARROW_TYPES = frozenset({"bool", "int8", "int16", "uint8", "uint16"})


def indices(library: Library, given: Any, name: str, like: Array = None) -> Array:
    array = library.take(given, name, like)
    if array.ndim != 1:
        raise wrong(f"`{name}` has {array.ndim} axes", "Give it one.")
    if (found := TYPE_NAMES[array.dtype]) in INDEX_TYPES:
        return array
    if found in NARROW_TYPES or len(array) == 0:
        return library.cast(array, library.dtype("int64"))
    raise wrong_type(f"`{name}` holds {found}", "Give it integers.")


def places(library: Library, given: Any, name: str, like: Array) -> Array:
    """Indices that pick rows, which a mask must not be taken for."""
    array = library.take(given, name, like)
    if TYPE_NAMES[array.dtype] == "bool":
        raise wrong_type(f"`{name}` holds bool", "Give it the places where the mask is true.")
    return indices(library, array, name, like)


def items(library: Library, given: Any) -> Array:
    array = library.take(given, "values")
    if array.ndim == 0:
        raise wrong("`values` has no axis", "Give it an item or a row for each place.")
    return array


def numbers(library: Library, array: Array) -> Array:
    """Some `items` in a type that the library adds up."""
    if (found := TYPE_NAMES[array.dtype]) in WORD_TYPES or found in HALF_TYPES:
        return array
    if found in NARROW_TYPES:
        return library.cast(array, library.dtype("int64"))
    raise wrong_type(f"`values` holds {found}", "Give it integers or floats.")


def identity_before_widening(array: Array, op: str) -> int | None:
    """That of a min or max in the array's own narrow type, which `numbers` turns into int64."""
    name = TYPE_NAMES[array.dtype]
    if op not in ("min", "max"):
        return None
    if name == "bool":
        return int(op == "min")
    return int(np.iinfo(name).max if op == "min" else np.iinfo(name).min)


def run_keys(library: Library, given: Any) -> tuple[Array, Array]:
    """The values, and numbers of 32 or 64 bits that have the same runs."""
    values = items(library, given)
    if values.ndim == 1 and TYPE_NAMES[values.dtype] in WORD_TYPES:
        return values, values
    differs = values[1:] != values[:-1]
    while differs.ndim > 1:
        differs = differs.any(-1)
    keys = library.empty(values.shape[0], library.dtype("int64"), values)
    keys[:1] = 0
    keys[1:] = differs.cumsum(0)
    return values, keys


def length(given: Any, name: str = "output_size") -> int:
    if not hasattr(given, "__index__") and not (isinstance(given, float) and given.is_integer()):
        raise wrong_type(f"{name} cannot be {given!r}", "Give it a whole number.")
    if given < 0:
        raise wrong(f"{name} cannot be {given}", "Give it a number from 0.")
    return int(given)


def _in_place_of(library: Library, out: Any, like: Array, output_size: int | None = None) -> Array:
    """`out`, or where that is strided, an array to be copied into it."""
    if type(out) is not type(like) and not isinstance(out, library.array_type):
        raise wrong_type(
            f"`out` is of type {type(out).__name__}, and the first array of {type(like).__name__}",
            "Give it the same kind of array.",
        )
    if out.ndim == 0 or (output_size is not None and output_size != out.shape[0]):
        raise wrong(f"`out` has the shape {tuple(out.shape)}", "Give it the result's length.")
    return out if library.check_output(out, like) else library.empty(out.shape, out.dtype, like)


def index_output(library: Library, out: Any, dtype: Any, size: int | None, like: Array) -> Array:
    if out is None:
        made = library.empty(length(size), dtype, like)
    else:
        made = _in_place_of(library, out, like, size)
    if TYPE_NAMES[made.dtype] not in INDEX_TYPES or made.ndim != 1:
        raise wrong_type(
            f"the result cannot hold {TYPE_NAMES[made.dtype]} in the shape {tuple(made.shape)}",
            "Give `out` or `dtype` integers of 32 or 64 bits, and one axis.",
        )
    return made


def value_output(library: Library, out: Any, dtype: Any, size: int | None, like: Array) -> Array:
    """With the rows of `like`."""
    if out is None:
        rows = length(size)
        return library.empty(rows if like.ndim == 1 else (rows, *like.shape[1:]), dtype, like)
    made = _in_place_of(library, out, like, size)
    if made.dtype != dtype:
        raise wrong_type(f"`out` holds {TYPE_NAMES[made.dtype]}", f"Give it {TYPE_NAMES[dtype]}.")
    if (made.ndim != 1 or like.ndim != 1) and made.shape[1:] != like.shape[1:]:
        raise wrong(f"`out` has the shape {tuple(made.shape)}", "Give it the rows of `values`.")
    return made


def delivered(made: Array, out: A | None) -> A:
    if out is not None and out is not made:
        cast(Array, out)[...] = made
    result: A = made if out is None else out
    return result
