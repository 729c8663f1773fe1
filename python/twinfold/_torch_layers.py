"""What passes from one layer or stage to the next."""

from collections.abc import Iterable

from torch import Tensor


def without_views(outputs: Iterable[Tensor]) -> list[Tensor]:
    """Up to PyTorch 2.14, an input gradient detaches its outputs in place, and fails on a view."""
    return [each.clone() if each._is_view() else each for each in outputs]


def as_inputs(outputs: Tensor | tuple[Tensor, ...] | list[Tensor]) -> tuple[Tensor, ...]:
    """A layer that returns several tensors gives the next that many arguments."""
    return tuple(outputs) if isinstance(outputs, tuple | list) else (outputs,)
