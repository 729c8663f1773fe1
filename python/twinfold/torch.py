"""Repeat and segmented sum with gradients, each the other's backward to any order, and the
profiler for pipeline plans."""

from typing import Any

import torch
from torch import Tensor

from . import _segments
from ._arrays import library_of
from ._segment_arguments import indices
from ._torch_profile import profile

__all__ = ["profile", "repeat", "segmented_sum"]


class _Repeat(torch.autograd.Function):
    @staticmethod
    def forward(values: Tensor, counts: Tensor, output_size: int | None, check: bool) -> Tensor:
        return _segments.repeat(values, counts, output_size=output_size, check=check)

    @staticmethod
    def setup_context(ctx: Any, inputs: Any, output: Tensor) -> None:
        ctx.save_for_backward(inputs[1])
        ctx.save_for_forward(inputs[1])
        ctx.rows = len(output)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Any:
        offsets = torch.nn.functional.pad(ctx.saved_tensors[0].long().cumsum(0), (1, 0))
        return _Sum.apply(gradient, offsets, False), None, None, None

    @staticmethod
    def jvp(ctx: Any, tangent: Tensor, *_: Any) -> Any:
        return _Repeat.apply(tangent, *ctx.saved_tensors, ctx.rows, False)


class _Sum(torch.autograd.Function):
    @staticmethod
    def forward(values: Tensor, offsets: Tensor, check: bool) -> Tensor:
        return _segments.segmented_reduce(values, offsets, check=check)

    @staticmethod
    def setup_context(ctx: Any, inputs: Any, output: Tensor) -> None:
        ctx.save_for_backward(inputs[1])
        ctx.save_for_forward(inputs[1])
        ctx.rows = len(inputs[0])

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Any:
        counts = ctx.saved_tensors[0].long().diff()
        return _Repeat.apply(gradient, counts, ctx.rows, False), None, None

    @staticmethod
    def jvp(ctx: Any, tangent: Tensor, *_: Any) -> Any:
        return _Sum.apply(tangent, *ctx.saved_tensors, False)


def _as_tensor(given: Any, name: str, values: Tensor) -> Any:
    return given if isinstance(given, Tensor) else indices(library_of(values), given, name, values)


def repeat(
    values: Tensor, counts: _segments.Indices, *, output_size: int | None = None, check: bool = True
) -> Tensor:
    """`twinfold.repeat`, differentiable in `values`. Its backward never waits for the GPU."""
    result: Tensor = _Repeat.apply(values, _as_tensor(counts, "counts", values), output_size, check)
    return result


def segmented_sum(values: Tensor, offsets: _segments.Indices, *, check: bool = True) -> Tensor:
    """`twinfold.segmented_reduce`'s sum, differentiable in `values`, with the same bits on every
    run and device. Its backward never waits for the GPU."""
    result: Tensor = _Sum.apply(values, _as_tensor(offsets, "offsets", values), check)
    return result
