"""The segmented primitives."""

import math
from collections.abc import Sequence
from typing import Any, Literal, Protocol, TypeVar

from . import _core
from ._arrays import TYPE_NAMES, library_of
from ._errors import UsageError
from ._public import public
from ._segment_arguments import (
    HALF_TYPES,
    delivered,
    identity_before_widening,
    index_output,
    indices,
    items,
    numbers,
    run_keys,
    value_output,
)


class SupportsDLPack(Protocol):
    def __dlpack_device__(self) -> Any: ...


A = TypeVar("A", bound=SupportsDLPack)
Indices = SupportsDLPack | Sequence[int]
ScanOp = Literal["sum", "min", "max"]


def _measure(sizes: object, stream: int | None) -> tuple[int, bool]:
    """Their sum, and whether the call must still check them, to name a fault in its own words."""
    try:
        return _core.total_size(sizes, stream), False
    except UsageError:
        return 0, True


@public
def total_size(sizes: Indices) -> int:
    """The sum of `sizes`, which are checked. It waits for the GPU."""
    library = library_of(sizes)
    array = indices(library, sizes, "sizes")
    return _core.total_size(library.export(array), library.stream(array))


@public
def offsets_from_sizes(
    sizes: A, *, dtype: Any = "int64", out: A | None = None, check: bool = True
) -> A:
    """Sizes [2, 0, 3] give the offsets [0, 2, 2, 5], by default as int64."""
    library = library_of(sizes)
    array = indices(library, sizes, "sizes")
    made = index_output(library, out, library.dtype(dtype), array.shape[0] + 1, array)
    export = library.export
    _core.offsets_from_sizes(export(array), export(made), library.stream(array), check)
    return delivered(made, out)


@public
def segment_ids(
    sizes: A,
    *,
    dtype: Any = None,
    output_size: int | None = None,
    out: A | None = None,
    check: bool = True,
) -> A:
    """Each item's segment: sizes [2, 0, 3] give [0, 0, 2, 2, 2], by default of their type.

    Like all the primitives, it takes a NumPy, PyTorch or CuPy array, runs on its device and on the
    current stream, and returns the same kind.

    output_size, out
        The result's length, or an array to write it into. Without either, finding the length waits
        for the GPU.
    check
        On a GPU, False saves a pass and a wait. Wrong sizes then give wrong results, though nothing
        outside the arrays is touched. The CPU always checks.
    """
    library = library_of(sizes)
    array = indices(library, sizes, "sizes")
    export, stream = library.export, library.stream(array)
    if output_size is None and out is None:
        output_size, check = _measure(export(array), stream)
    kind = array.dtype if dtype is None else library.dtype(dtype)
    made = index_output(library, out, kind, output_size, array)
    _core.segment_ids(export(array), export(made), stream, check)
    return delivered(made, out)


@public
def segment_ids_from_offsets(
    offsets: A,
    *,
    dtype: Any = None,
    output_size: int | None = None,
    out: A | None = None,
    check: bool = True,
) -> A:
    """The same as `segment_ids`, from offsets like [0, 2, 2, 5]."""
    library = library_of(offsets)
    array = indices(library, offsets, "offsets")
    if output_size is None and out is None:
        output_size = max(0, int(array[-1])) if len(array) else 0
    kind = array.dtype if dtype is None else library.dtype(dtype)
    made = index_output(library, out, kind, output_size, array)
    export = library.export
    _core.segment_ids_from_offsets(export(array), export(made), library.stream(array), check)
    return delivered(made, out)


@public
def repeat(
    values: A,
    counts: Indices,
    *,
    output_size: int | None = None,
    out: A | None = None,
    check: bool = True,
) -> A:
    """Each item or row of `values`, as many times as its count says. See `segment_ids`."""
    library = library_of(values)
    array = items(library, values)
    times = indices(library, counts, "counts", array)
    stream = library.stream(array)
    if output_size is None and out is None:
        output_size, check = _measure(library.export(times), stream)
    made = value_output(library, out, array.dtype, output_size, array)
    export = library.export_bytes
    _core.repeat(export(array), library.export(times), export(made), stream, check)
    return delivered(made, out)


@public
def run_counts(values: A, *, dtype: Any = "int64", out: A | None = None, check: bool = True) -> A:
    """The length of each item's run of equal neighbours: [1, 1, 1, 2] gives [3, 3, 3, 1].

    On sorted values that is how often each occurs. Rows are equal where all their items are, and
    each NaN is a run of its own. The result is int64 by default. It never waits for the GPU.
    """
    library = library_of(values)
    _, keys = run_keys(library, values)
    made = index_output(library, out, library.dtype(dtype), keys.shape[0], keys)
    _core.run_counts(library.export(keys), library.export(made), library.stream(keys))
    return delivered(made, out)


@public
def count_runs(values: SupportsDLPack | Sequence[Any]) -> int:
    """The number of runs of equal neighbours. It waits for the GPU."""
    library = library_of(values)
    _, keys = run_keys(library, values)
    return _core.count_runs(library.export(keys), library.stream(keys))


@public
def run_length_encode(
    values: A,
    *,
    dtype: Any = "int64",
    output_size: int | None = None,
    out: tuple[A, A] | None = None,
    check: bool = True,
) -> tuple[A, A]:
    """Each run's first value, and the runs' offsets: [7, 7, 9] gives [7, 9] and [0, 2, 3].

    `output_size` or `out` gives the room for runs, and any to spare become empty runs at the end.
    Unchecked, runs that do not fit are left out. `dtype` is that of the offsets, by default int64.
    """
    library = library_of(values)
    array, keys = run_keys(library, values)
    export, stream = library.export, library.stream(keys)
    out_values, out_offsets = out or (None, None)
    may_have_spare = output_size is not None or out is not None
    if not may_have_spare:
        output_size, check = _core.count_runs(export(keys), stream), False
    firsts = value_output(library, out_values, array.dtype, output_size, array)
    room, int64 = firsts.shape[0], library.dtype("int64")
    offsets = index_output(library, out_offsets, library.dtype(dtype), room + 1, keys)
    if may_have_spare:
        offsets[...] = keys.shape[0]
    first_keys = firsts if keys is array else library.empty(room, int64, keys)
    runs = library.empty(1, int64, keys)
    _core.run_length_encode(
        export(keys), export(first_keys), export(offsets), export(runs), stream, check
    )
    if keys is not array and len(array):
        firsts[...] = array[library.cast(offsets[:-1], int64).clip(0, len(array) - 1)]
    return delivered(firsts, out_values), delivered(offsets, out_offsets)


def _scan(
    values: A, offsets: Any, op: str, is_exclusive: bool, initial: Any, out: A | None, check: bool
) -> A:
    library = library_of(values)
    given = items(library, values)
    array = numbers(library, given)
    if initial is None and array is not given:
        initial = identity_before_widening(given, op)
    bounds = indices(library, offsets, "offsets", array)
    made = value_output(library, out, array.dtype, array.shape[0], array)
    export, stream = library.export, library.stream(array)
    is_half = TYPE_NAMES[array.dtype] in HALF_TYPES
    if array.ndim == 1 and not is_half:
        _core.scan(
            export(array), export(bounds), export(made), op, is_exclusive, initial, stream, check
        )
        return delivered(made, out)

    # The library scans one column of whole words at a time.
    rows, width = array.shape[0], math.prod(array.shape[1:])
    columns = library.empty(
        (width, rows), library.dtype("float32") if is_half else array.dtype, array
    )
    columns[...] = array.reshape(rows, width).T
    for place, column in enumerate(columns):
        _scan(column, bounds, op, is_exclusive, initial, column, check and place == 0)
    made.reshape(rows, width)[...] = columns.T
    return delivered(made, out)


@public
def segmented_scan(
    values: A, offsets: Indices, op: ScanOp = "sum", *, out: A | None = None, check: bool = True
) -> A:
    """Running totals that start afresh in each segment, as `segmented_reduce` has those.

    Each takes in its own item and those before it. `out` may be `values`.
    """
    return _scan(values, offsets, op, False, None, out, check)


@public
def segmented_exclusive_scan(
    values: A,
    offsets: Indices,
    op: ScanOp = "sum",
    *,
    initial: float | None = None,
    out: A | None = None,
    check: bool = True,
) -> A:
    """The same, where each takes in `initial`, or else the identity, and only earlier items."""
    return _scan(values, offsets, op, True, initial, out, check)
