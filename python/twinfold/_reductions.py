"""Reductions of sorted and unsorted segments, and the softmax."""

from typing import Any, Literal

from . import _core
from . import _segment_arguments as arguments
from ._arrays import TYPE_NAMES, Array, Library, library_of
from ._errors import wrong, wrong_type
from ._public import public
from ._segment_arguments import HALF_TYPES, INDEX_TYPES, delivered, index_output, value_output
from ._segments import A, Indices, ScanOp

ScatterOp = Literal[ScanOp, "mean"]
ReduceOp = Literal[ScatterOp, "argmin", "argmax", "logsumexp", "any", "all"]

_FLOAT_TYPES = HALF_TYPES | {"float32", "float64"}
_FIXED_RESULTS = {"argmin": "int64", "argmax": "int64", "any": "bool", "all": "bool"}
# The library widens these with no copy.
_READ_AS_THEY_ARE = {
    "int32": "int64",
    "uint32": "uint64",
    "float16": "float32",
    "bfloat16": "float32",
    "float32": "float64",
}


def result_type(library: Library, kind: Any, op: str) -> Any:
    """For values of a type that `numbers` gives."""
    if op in _FIXED_RESULTS:
        return library.dtype(_FIXED_RESULTS[op])
    return library.dtype("float64") if op == "mean" and TYPE_NAMES[kind] in INDEX_TYPES else kind


def _operands(library: Library, values: Any, op: str, if_empty: Any) -> tuple[Array, Any]:
    """The values as the library takes them, and the result of an empty segment."""
    given = arguments.items(library, values)
    if op in ("any", "all"):
        is_byte = TYPE_NAMES[given.dtype] in ("bool", "int8", "uint8")
        flag = None if if_empty is None else bool(if_empty)
        return given if is_byte else arguments.numbers(library, given), flag
    array = arguments.numbers(library, given)
    if if_empty is None and array is not given:
        return array, arguments.identity_before_widening(given, op)
    return array, if_empty


def _for_widening(library: Library, values: Any, op: str, kind: Any, weights: Any) -> Array:
    array = arguments.items(library, values)
    found, wanted = TYPE_NAMES[array.dtype], TYPE_NAMES[kind]
    if op not in ("sum", "mean"):
        raise wrong(f"{op} takes no dtype", "Leave it out: only a sum or a mean can be widened.")
    if op == "mean" and wanted not in _FLOAT_TYPES:
        raise wrong_type(f"a mean cannot be {wanted}", "Give dtype a type of floats.")
    if found in arguments.NARROW_TYPES:
        allowed = arguments.WORD_TYPES
    elif found in INDEX_TYPES:
        allowed = frozenset({found, "int64", "uint64", "float32", "float64"})
    elif found in _FLOAT_TYPES:
        allowed = frozenset({found, "float64", "float32" if found in HALF_TYPES else found})
    else:
        allowed = frozenset()
    if wanted not in allowed:
        raise wrong_type(f"a {op} of {found} cannot be widened to {wanted}", "Give a wider dtype.")
    # Weights take the type that this returns, so others than the values' need the wide one.
    is_alike = weights is None or library.take(weights, "weights", array).dtype == array.dtype
    is_read = is_alike and _READ_AS_THEY_ARE.get(found) == wanted
    return array if is_read else library.cast(array, kind)


def _check_shapes(weights: Array, values: Array) -> None:
    """A weight covers a whole row, or all axes of it after some."""
    groups = tuple(weights.shape[1:])
    while groups[-1:] == (1,):
        groups = groups[:-1]
    if not 0 < weights.ndim <= values.ndim or groups != values.shape[1 : 1 + len(groups)]:
        raise wrong(
            f"`weights` has the shape {tuple(weights.shape)}, and `values` {tuple(values.shape)}",
            "Give it one weight for each item, or the leading axes of a row too.",
        )


def _weights(library: Library, given: Any, array: Array) -> Array:
    weights = library.take(given, "weights", array)
    _check_shapes(weights, array)
    found, wanted = TYPE_NAMES[weights.dtype], TYPE_NAMES[array.dtype]
    is_whole = found.startswith(("int", "uint", "bool")) or len(weights) == 0
    if not is_whole and not (found in _FLOAT_TYPES and wanted in _FLOAT_TYPES):
        raise wrong_type(
            f"`weights` holds {found}, and `values` {wanted}", "Give both one type of numbers."
        )
    return library.cast(weights, array.dtype)


@public
def segmented_reduce(
    values: A,
    offsets: Indices,
    op: ReduceOp = "sum",
    *,
    indices: Indices | None = None,
    weights: Any = None,
    dtype: Any = None,
    if_empty: float | None = None,
    out: A | None = None,
    check: bool = True,
) -> A:
    """One result for each segment values[offsets[s]:offsets[s + 1]], the same bits on any device.

    Offsets start at 0, never decrease, and end at the number of items. The columns of rows are
    reduced apart. Results have the values' type; but integers under 32 bits give int64, and a mean
    of integers float64. With `check=False` it never waits for the GPU.

    op
        "argmin" and "argmax" give the place among all items of the first of equals, as int64.
        "any" and "all" give bools, and "logsumexp" needs floats.
    indices, weights
        Item i is values[indices[i]] * weights[i], with neither written out. Weights go with a sum
        or a mean of floats, and are converted to `dtype`, or else to the values' type. For
        values of the shape (nodes, heads, columns), they may have the shape (items, heads).
    dtype
        A wider type in which to take a sum or a mean.
    if_empty
        The result of an empty segment. By default it is the identity in the values' own type, NaN
        for a mean, and -1 for a place.
    """
    library = library_of(values)
    if dtype is None:
        array, if_empty = _operands(library, values, op, if_empty)
        kind = result_type(library, array.dtype, op)
    else:
        kind = library.dtype(dtype)
        array = _for_widening(library, values, op, kind, weights)
    bounds = arguments.indices(library, offsets, "offsets", array)
    made = value_output(library, out, kind, max(0, bounds.shape[0] - 1), array)
    export = library.export
    _core.reduce(
        export(array),
        None if indices is None else export(arguments.places(library, indices, "indices", array)),
        None if weights is None else export(_weights(library, weights, array)),
        export(bounds),
        export(made),
        op,
        if_empty,
        library.stream(array),
        check,
    )
    return delivered(made, out)


@public
def scatter_reduce(
    values: A,
    index: Indices,
    size: int,
    op: ScatterOp = "sum",
    *,
    if_empty: float | None = None,
    out: A | None = None,
    check: bool = True,
) -> A:
    """For each id from 0 to size - 1, the reduce of the items or rows that `index` gives it.

    The ids need no order, and the bits are the same on every run and device. Types and `if_empty`
    are those of `segmented_reduce`. With `check=False` it never waits for the GPU, and an id that
    is out of range gives wrong results there, though nothing outside the arrays is touched.
    """
    library = library_of(values)
    array, if_empty = _operands(library, values, op, if_empty)
    ids = arguments.indices(library, index, "index", array)
    kind = result_type(library, array.dtype, op)
    made = value_output(library, out, kind, arguments.length(size, "size"), array)
    export, stream = library.export, library.stream(array)
    _core.scatter_reduce(export(array), export(ids), export(made), op, if_empty, stream, check)
    return delivered(made, out)


@public
def sort_by_segment(
    index: A, size: int, *, dtype: Any = "int64", out: tuple[A, A] | None = None, check: bool = True
) -> tuple[A, A]:
    """The stable order of some ids, and the offsets of `size` segments in it, by default as int64.

    The ids [2, 0, 2] and the size 3 give [1, 0, 2] and [0, 1, 1, 3]. While the ids stay the same,
    `segmented_reduce(values, offsets, indices=order)` reduces by them with no further sort.
    """
    library = library_of(index)
    ids = arguments.indices(library, index, "index")
    out_order, out_offsets = out or (None, None)
    kind = library.dtype(dtype)
    order = index_output(library, out_order, kind, ids.shape[0], ids)
    offsets = index_output(library, out_offsets, kind, arguments.length(size, "size") + 1, ids)
    export = library.export
    _core.sort_by_segment(export(ids), export(order), export(offsets), library.stream(ids), check)
    return delivered(order, out_order), delivered(offsets, out_offsets)


@public
def segmented_softmax(
    values: A, offsets: Indices, *, out: A | None = None, check: bool = True
) -> A:
    """exp(item) over the sum of that in its segment, for floats, with the same bits on any device.

    Large items do not overflow, and minus infinity gives 0. A segment whose max is infinite or NaN
    gives NaNs. The columns of rows are taken apart.
    """
    library = library_of(values)
    array = arguments.items(library, values)
    bounds = arguments.indices(library, offsets, "offsets", array)
    made = value_output(library, out, array.dtype, array.shape[0], array)
    export = library.export
    _core.softmax(export(array), export(bounds), export(made), library.stream(array), check)
    return delivered(made, out)
