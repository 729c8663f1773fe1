"""The segmented primitives with gradients, and the profiler for pipeline plans.

Results and gradients have the same bits on every run and device, gradients can be differentiated
again, and no backward waits for the GPU. All calls are `torch.library` operations, so they work
under `torch.compile(fullgraph=True)` and autocast, and with `check=False` in a CUDA graph.
"""

from typing import Any

import torch
from torch import Tensor

from . import _segment_arguments as arguments
from . import _torch_gradients as differentiable
from . import _torch_operations as operations
from ._arrays import library_of
from ._reductions import ReduceOp, ScatterOp
from ._segments import Indices
from ._torch_profile import profile

__all__ = [
    "gather",
    "profile",
    "repeat",
    "scatter_reduce",
    "segmented_max",
    "segmented_mean",
    "segmented_reduce",
    "segmented_softmax",
    "segmented_sum",
    "sort_by_segment",
]


def _index(given: Any, name: str, values: Tensor, takes_bools: bool = True) -> Any:
    """Bools that it does not take are left for the operation to refuse."""
    if not isinstance(given, Tensor):
        if not torch.compiler.is_compiling():
            read = arguments.indices if takes_bools else arguments.places
            return read(library_of(values), given, name, values)
        given = torch.tensor(given, device=values.device)
    if given.is_floating_point():
        return given.long() if given.numel() == 0 else given
    is_narrow = given.element_size() < 4 and (takes_bools or given.dtype != torch.bool)
    return given.long() if is_narrow else given


def _weighted(values: Tensor, weights: Any, dtype: torch.dtype | None) -> tuple[Tensor, Tensor]:
    """For a sum of floats, both in one type, by conversions that autograd sees."""
    wanted = dtype or values.dtype
    if not isinstance(weights, Tensor):
        kind = wanted if wanted.is_floating_point else None
        weights = torch.tensor(weights, device=values.device, dtype=kind)
    if not wanted.is_floating_point or weights.is_complex() or weights.dtype == values.dtype:
        return values, weights
    return values.to(torch.promote_types(values.dtype, wanted)), weights.to(wanted)


def _for_exp(values: Tensor) -> Tensor:
    """Autocast takes PyTorch's own softmax and logsumexp in float32."""
    is_half = values.dtype in (torch.float16, torch.bfloat16)
    return values.float() if is_half and torch.is_autocast_enabled(values.device.type) else values


def repeat(
    values: Tensor, counts: Indices, *, output_size: int | None = None, check: bool = True
) -> Tensor:
    """`twinfold.repeat`, differentiable in `values`."""
    return differentiable.repeat(values, _index(counts, "counts", values), output_size, check)


def gather(values: Tensor, index: Indices, *, check: bool = True) -> Tensor:
    """`values[index]` for ids from 0, whose gradient is a `scatter_reduce`."""
    return differentiable.gather(values, _index(index, "index", values, takes_bools=False), check)


def segmented_reduce(
    values: Tensor,
    offsets: Indices,
    op: ReduceOp = "sum",
    *,
    indices: Indices | None = None,
    weights: Tensor | None = None,
    dtype: torch.dtype | None = None,
    if_empty: float | None = None,
    check: bool = True,
) -> Tensor:
    """`twinfold.segmented_reduce`, differentiable in `values` and `weights`. The gradient of a min
    or a max goes to the first of equals."""
    dtype = getattr(torch, dtype) if isinstance(dtype, str) else dtype
    if weights is not None:
        values, weights = _weighted(values, weights, dtype)
    return differentiable.segmented_reduce(
        _for_exp(values) if op == "logsumexp" else values,
        _index(offsets, "offsets", values),
        op,
        None if indices is None else _index(indices, "indices", values, takes_bools=False),
        weights,
        dtype,
        if_empty,
        check,
    )


def segmented_sum(values: Tensor, offsets: Indices, **options: Any) -> Tensor:
    """The sum of `segmented_reduce`, with its options."""
    return segmented_reduce(values, offsets, "sum", **options)


def segmented_mean(values: Tensor, offsets: Indices, **options: Any) -> Tensor:
    """The mean of `segmented_reduce`, with its options."""
    return segmented_reduce(values, offsets, "mean", **options)


def segmented_max(values: Tensor, offsets: Indices, **options: Any) -> Tensor:
    """The max of `segmented_reduce`, with its options."""
    return segmented_reduce(values, offsets, "max", **options)


def scatter_reduce(
    values: Tensor,
    index: Indices,
    size: int,
    op: ScatterOp = "sum",
    *,
    if_empty: float | None = None,
    check: bool = True,
) -> Tensor:
    """`twinfold.scatter_reduce`, differentiable in `values` as `segmented_reduce` is."""
    ids = _index(index, "index", values)
    return differentiable.scatter_reduce(values, ids, size, op, if_empty, check)


def sort_by_segment(
    index: Tensor, size: int, *, dtype: torch.dtype = torch.int64, check: bool = True
) -> tuple[Tensor, Tensor]:
    """`twinfold.sort_by_segment`, in a form that can be compiled."""
    kind = getattr(torch, dtype) if isinstance(dtype, str) else dtype
    order, offsets = operations.sort_by_segment(index, size, kind, check)
    return order, offsets


def segmented_softmax(values: Tensor, offsets: Indices, *, check: bool = True) -> Tensor:
    """`twinfold.segmented_softmax`, differentiable in `values`."""
    bounds = _index(offsets, "offsets", values)
    return differentiable.segmented_softmax(_for_exp(values), bounds, check)
