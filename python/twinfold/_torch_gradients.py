"""The operations' gradients. Each is made of these same operations and of elementwise ones, so it
is repeatable, can be differentiated again, and never waits for the GPU."""

import math
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.autograd import forward_ad

from . import _torch_operations as operations
from ._errors import wrong


def _differentiable(operation: Any, rules: Any) -> Callable[..., Tensor]:
    """Gives an operation the gradients of a Function, and returns the way to call it.

    A compiler cannot trace a Function that has a `jvp`, and an operation has neither forward-mode
    gradients nor those of torch.func. So one set of rules serves both.
    """
    operation.register_autograd(rules.backward, setup_context=rules.setup_context)
    rules.forward = staticmethod(lambda *inputs: operation(*inputs))

    def call(*inputs: Any) -> Tensor:
        if forward_ad._current_level >= 0:  # In forward mode, a compiler would drop the tangents.
            chosen = torch.compiler.disable(rules.apply)
        else:
            chosen = operation if torch.compiler.is_compiling() else rules.apply
        result: Tensor = chosen(*inputs)
        return result

    return call


def _save(ctx: Any, *tensors: Tensor | None) -> None:
    ctx.save_for_backward(*tensors)
    ctx.save_for_forward(*tensors)


def _sum(
    values: Tensor, offsets: Tensor, indices: Tensor | None = None, weights: Tensor | None = None
) -> Tensor:
    return segmented_reduce(values, offsets, "sum", indices, weights, None, None, False)


def _sort(index: Tensor, size: int) -> Any:
    is_narrow = isinstance(index.shape[0], int) and index.shape[0] < 2**31
    return operations.sort_by_segment(index, size, torch.int32 if is_narrow else torch.int64, False)


def _spread(values: Tensor, offsets: Tensor, items: int) -> Tensor:
    """Each segment's row for each of its items."""
    return repeat(values, offsets.long().diff(), items, False)


def _totals(terms: Tensor, offsets: Tensor) -> Tensor:
    """For each item, the sum of its segment."""
    return _spread(_sum(terms, offsets), offsets, terms.shape[0])


def _send(
    values: Tensor, sources: Tensor, targets: Tensor, weights: Tensor | None, size: int
) -> Tensor:
    """Adds values[sources[i]] * weights[i] to row targets[i] of zeros."""
    order, offsets = _sort(targets, size)
    sorted_weights = None if weights is None else gather(weights, order, False)
    return _sum(values, offsets, operations.gather(sources, order, False), sorted_weights)


def _along_rows(each: Tensor, like: Tensor) -> Tensor:
    return each.reshape(*each.shape, *[1] * (like.ndim - each.ndim))


def _over_counts(gradient: Tensor, counts: Tensor) -> Tensor:
    exact = torch.promote_types(gradient.dtype, torch.float32)  # A count may not fit 16 bits.
    return (gradient / _along_rows(counts.clamp(min=1).to(exact), gradient)).to(gradient.dtype)


def _to_winners(gradient: Tensor, places: Tensor, indices: Tensor | None, rows: int) -> Tensor:
    """Sends each element to its column of the row that won it. A spare row takes the place -1."""
    if indices is not None:
        spare = places.new_full((1,), rows)
        winners = torch.cat([spare, indices.long()])[places + 1].clamp(0, rows)
        width = math.prod(gradient.shape[1:])
        columns = torch.arange(width, device=places.device).reshape(gradient.shape[1:])
        targets = (winners * width + columns).flatten()
        sums = scatter_reduce(gradient.flatten(), targets, (rows + 1) * width, "sum", None, False)
        return sums.reshape(rows + 1, *gradient.shape[1:])[:rows]
    zeros = gradient.new_zeros(rows + 1, *gradient.shape[1:])
    return zeros.scatter(0, places.where(places >= 0, rows), gradient)[:rows]


def _no_forward_mode(what: str) -> Exception:
    return wrong(f"{what} has no forward-mode gradient", "Use a backward pass.")


class _Repeat(torch.autograd.Function):
    @staticmethod
    def setup_context(ctx: Any, inputs: Any, output: Tensor) -> None:
        _save(ctx, inputs[1])
        ctx.items = output.shape[0]

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Any:
        offsets = torch.nn.functional.pad(ctx.saved_tensors[0].long().cumsum(0), (1, 0))
        return _sum(gradient, offsets), None, None, None

    @staticmethod
    def jvp(ctx: Any, tangent: Tensor, *_: Any) -> Tensor:
        return repeat(tangent, *ctx.saved_tensors, ctx.items, False)


class _Gather(torch.autograd.Function):
    @staticmethod
    def setup_context(ctx: Any, inputs: Any, output: Tensor) -> None:
        _save(ctx, inputs[1])
        ctx.rows = inputs[0].shape[0]

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Any:
        sums = scatter_reduce(gradient, *ctx.saved_tensors, ctx.rows, "sum", None, False)
        return sums, None, None

    @staticmethod
    def jvp(ctx: Any, tangent: Tensor, *_: Any) -> Tensor:
        return gather(tangent, *ctx.saved_tensors, False)


class _SegmentedReduce(torch.autograd.Function):
    @staticmethod
    def setup_context(ctx: Any, inputs: Any, output: Tensor) -> None:
        values, offsets, ctx.op, indices, weights, ctx.dtype, *_ = inputs
        is_linear = ctx.op in ("sum", "mean") and weights is None
        _save(ctx, None if is_linear else values, offsets, indices, weights)
        ctx.rows, ctx.values_type = values.shape[0], values.dtype

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Any:
        values, offsets, indices, weights = ctx.saved_tensors
        items = ctx.rows if indices is None else indices.shape[0]
        by_values = by_weights = None
        if ctx.op == "mean":
            gradient = _over_counts(gradient, offsets.long().diff())
        if weights is not None:  # A wide `dtype` keeps these products in range too.
            weights = weights.to(gradient.dtype)

        if ctx.op in ("min", "max"):
            places = operations.segmented_reduce(
                values.detach(), offsets, "arg" + ctx.op, indices, None, None, None, False
            )
            by_values = _to_winners(gradient, places, indices, ctx.rows)
        elif ctx.op == "logsumexp":
            terms = values if indices is None else gather(values, indices, False)
            by_values = _spread(gradient, offsets, items) * segmented_softmax(terms, offsets, False)
            if indices is not None:
                by_values = scatter_reduce(by_values, indices, ctx.rows, "sum", None, False)
        elif indices is None and weights is None:
            by_values = _spread(gradient.to(ctx.values_type), offsets, items)
        else:
            segments = operations.segment_ids(offsets, items)
            if ctx.needs_input_grad[0] and indices is not None:
                by_values = _send(gradient, segments, indices, weights, ctx.rows)
            elif ctx.needs_input_grad[0]:
                by_values = _spread(gradient, offsets, items) * _along_rows(weights, gradient)
            if weights is not None and ctx.needs_input_grad[4]:
                rows = torch.arange(items, device=values.device) if indices is None else indices
                groups = math.prod(weights.shape[1:])
                wide = values.to(gradient.dtype)
                by_weights = dot_rows(gradient, segments, wide, rows, groups).view_as(weights)
        return by_values, None, None, None, by_weights, None, None, None

    @staticmethod
    def jvp(ctx: Any, tangent: Tensor, *_: Any) -> Tensor | None:
        values, offsets, indices, _weights = ctx.saved_tensors
        if ctx.op in ("argmin", "argmax", "any", "all"):
            return None
        if values is not None:
            raise _no_forward_mode(f"this {ctx.op}")
        return segmented_reduce(tangent, offsets, ctx.op, indices, None, ctx.dtype, 0, False)


class _ScatterReduce(torch.autograd.Function):
    @staticmethod
    def setup_context(ctx: Any, inputs: Any, output: Tensor) -> None:
        values, index, ctx.size, ctx.op, *_ = inputs
        _save(ctx, values if ctx.op in ("min", "max") else None, index)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Any:
        values, index = ctx.saved_tensors
        if ctx.op != "sum":
            order, offsets = _sort(index, ctx.size)
        if ctx.op == "mean":
            gradient = _over_counts(gradient, offsets.diff())
        if values is None:
            return gather(gradient, index, False), None, None, None, None, None
        places = operations.segmented_reduce(
            values.detach(), offsets, "arg" + ctx.op, order, None, None, None, False
        )
        winners = torch.nn.functional.pad(order.long(), (1, 0), value=-1)[places + 1]
        return _to_winners(gradient, winners, None, values.shape[0]), None, None, None, None, None

    @staticmethod
    def jvp(ctx: Any, tangent: Tensor, *_: Any) -> Tensor:
        values, index = ctx.saved_tensors
        if values is not None:
            raise _no_forward_mode(f"a {ctx.op}")
        return scatter_reduce(tangent, index, ctx.size, ctx.op, 0, False)


class _Softmax(torch.autograd.Function):
    @staticmethod
    def setup_context(ctx: Any, inputs: Any, output: Tensor) -> None:
        _save(ctx, output, inputs[1])

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Any:
        softmax, offsets = ctx.saved_tensors
        return _softmax_backward(softmax, gradient, offsets), None, None

    @staticmethod
    def jvp(ctx: Any, tangent: Tensor, *_: Any) -> Tensor:
        softmax, offsets = ctx.saved_tensors
        return _softmax_backward(softmax, tangent, offsets)  # Its Jacobian is symmetric.


class _SoftmaxBackward(torch.autograd.Function):
    @staticmethod
    def setup_context(ctx: Any, inputs: Any, output: Tensor) -> None:
        _save(ctx, *inputs)

    @staticmethod
    def backward(ctx: Any, outer: Tensor) -> Any:
        softmax, inner, offsets = ctx.saved_tensors
        by_softmax = outer * (inner - _totals(inner * softmax, offsets))
        by_softmax = by_softmax - inner * _totals(outer * softmax, offsets)
        return by_softmax, _softmax_backward(softmax, outer, offsets), None

    @staticmethod
    def jvp(ctx: Any, of_softmax: Tensor, of_inner: Tensor, _: Any) -> Tensor:
        softmax, inner, offsets = ctx.saved_tensors
        tangent = of_softmax * (inner - _totals(inner * softmax, offsets))
        tangent = tangent - softmax * _totals(inner * of_softmax, offsets)
        return tangent + _softmax_backward(softmax, of_inner, offsets)


class _DotRows(torch.autograd.Function):
    @staticmethod
    def setup_context(ctx: Any, inputs: Any, output: Tensor) -> None:
        ctx.save_for_backward(*inputs[:4])

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Any:
        left, left_index, right, right_index = ctx.saved_tensors

        def by(own: Tensor, own_index: Tensor, other: Tensor, other_index: Tensor) -> Tensor:
            groups = gradient.shape[1]
            grouped = other.reshape(other.shape[0], groups, math.prod(other.shape[1:]) // groups)
            return _send(grouped, other_index, own_index, gradient, own.shape[0]).view_as(own)

        by_left = by(left, left_index, right, right_index)
        return by_left, None, by(right, right_index, left, left_index), None, None


repeat = _differentiable(operations.repeat, _Repeat)
gather = _differentiable(operations.gather, _Gather)
segmented_reduce = _differentiable(operations.segmented_reduce, _SegmentedReduce)
scatter_reduce = _differentiable(operations.scatter_reduce, _ScatterReduce)
segmented_softmax = _differentiable(operations.segmented_softmax, _Softmax)
_softmax_backward = _differentiable(operations.segmented_softmax_backward, _SoftmaxBackward)
dot_rows = _differentiable(operations.dot_rows, _DotRows)
