"""The primitives as `torch.library` operations, each with the shape that a compiler can expect."""

from typing import Any, cast

import torch
from torch import Tensor

from . import _core, _reductions, _segments
from . import _segment_arguments as arguments
from ._arrays import TYPE_NAMES, library_of

Scalar = int | float | bool


def _operation(function: Any) -> Any:
    return torch.library.custom_op(f"twinfold::{function.__name__}", function, mutates_args=())


def _results_like(values: Tensor, rows: int, op: str, dtype: torch.dtype | None = None) -> Tensor:
    kind = torch.int64 if TYPE_NAMES[values.dtype] in arguments.NARROW_TYPES else values.dtype
    kind = dtype or _reductions.result_type(library_of(values), kind, op)
    return values.new_empty((rows, *values.shape[1:]), dtype=kind)


@_operation
def repeat(values: Tensor, counts: Tensor, output_size: int | None, check: bool) -> Tensor:
    return _segments.repeat(values, counts, output_size=output_size, check=check)


@repeat.register_fake
def _(values: Tensor, counts: Tensor, output_size: int | None, check: bool) -> Tensor:
    rows = torch.library.get_ctx().new_dynamic_size() if output_size is None else output_size
    return values.new_empty((rows, *values.shape[1:]))


@_operation
def segment_ids(offsets: Tensor, items: int) -> Tensor:
    return _segments.segment_ids_from_offsets(offsets, output_size=items, check=False)


@segment_ids.register_fake
def _(offsets: Tensor, items: int) -> Tensor:
    return offsets.new_empty(items)


@_operation
def gather(values: Tensor, index: Tensor, check: bool) -> Tensor:
    library = library_of(values)
    array = arguments.items(library, values)
    ids = arguments.places(library, index, "index", array)
    made = array.new_empty((len(ids), *array.shape[1:]))
    export = library.export
    _core.gather(export(array), export(ids), export(made), library.stream(array), check)
    return cast(Tensor, made)


@gather.register_fake
def _(values: Tensor, index: Tensor, check: bool) -> Tensor:
    return values.new_empty((index.shape[0], *values.shape[1:]))


@_operation
def segmented_reduce(
    values: Tensor,
    offsets: Tensor,
    op: str,
    indices: Tensor | None,
    weights: Tensor | None,
    dtype: torch.dtype | None,
    if_empty: Scalar | None,
    check: bool,
) -> Tensor:
    return _reductions.segmented_reduce(
        values,
        offsets,
        cast(_reductions.ReduceOp, op),
        indices=indices,
        weights=weights,
        dtype=dtype,
        if_empty=if_empty,
        check=check,
    )


@segmented_reduce.register_fake
def _(
    values: Tensor, offsets: Tensor, op: str, indices: Any, weights: Any, dtype: Any, *_: Any
) -> Tensor:
    return _results_like(values, offsets.shape[0] - 1, op, dtype)


@_operation
def scatter_reduce(
    values: Tensor, index: Tensor, size: int, op: str, if_empty: Scalar | None, check: bool
) -> Tensor:
    return _reductions.scatter_reduce(
        values, index, size, cast(_reductions.ScatterOp, op), if_empty=if_empty, check=check
    )


@scatter_reduce.register_fake
def _(values: Tensor, index: Tensor, size: int, op: str, *_: Any) -> Tensor:
    return _results_like(values, size, op)


@_operation
def sort_by_segment(
    index: Tensor, size: int, dtype: torch.dtype, check: bool
) -> tuple[Tensor, Tensor]:
    return _reductions.sort_by_segment(index, size, dtype=dtype, check=check)


@sort_by_segment.register_fake
def _(index: Tensor, size: int, dtype: torch.dtype, check: bool) -> tuple[Tensor, Tensor]:
    return index.new_empty(index.shape[0], dtype=dtype), index.new_empty(size + 1, dtype=dtype)


@_operation
def segmented_softmax(values: Tensor, offsets: Tensor, check: bool) -> Tensor:
    return _reductions.segmented_softmax(values, offsets, check=check)


@segmented_softmax.register_fake
def _(values: Tensor, *_: Any) -> Tensor:
    return values.new_empty(values.shape)


@_operation
def segmented_softmax_backward(softmax: Tensor, gradient: Tensor, offsets: Tensor) -> Tensor:
    library = library_of(softmax)
    made = softmax.new_empty(softmax.shape)
    taken = [library.take(each, "gradient", softmax) for each in (softmax, gradient, offsets)]
    shares, slopes, bounds, out = map(library.export, [*taken, made])
    _core.softmax_backward(shares, slopes, bounds, out, library.stream(made))
    return made


@segmented_softmax_backward.register_fake
def _(softmax: Tensor, *_: Any) -> Tensor:
    return softmax.new_empty(softmax.shape)


@_operation
def dot_rows(
    left: Tensor, left_index: Tensor, right: Tensor, right_index: Tensor, groups: int
) -> Tensor:
    """Row i has the dot products of left[left_index[i]] and right[right_index[i]], one for each
    of some equal groups of columns."""
    library = library_of(left)
    made = left.new_empty((len(left_index), groups))
    taken = [library.take(each, "values", left) for each in (left, left_index, right, right_index)]
    lefts, left_ids, rights, right_ids, out = map(library.export, [*taken, made])
    _core.dot_rows(lefts, left_ids, rights, right_ids, out, library.stream(made))
    return made


@dot_rows.register_fake
def _(left: Tensor, left_index: Tensor, right: Tensor, right_index: Tensor, groups: int) -> Tensor:
    return left.new_empty((left_index.shape[0], groups))
