"""One microbatch's ops on one module, as PyTorch's pipelines run them, with nothing sent."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from ._torch_layers import as_inputs, without_views
from ._torch_recompute import run_layer

Loss = Callable[[Any], Tensor]


class Microbatch:
    """Its methods have the names of the kinds of op. Each allocates what it would have received,
    and drops what it would have sent."""

    def __init__(
        self,
        module: nn.Module,
        example: tuple[Tensor, ...],
        loss: Loss | None = None,
        recomputes: bool = False,
    ) -> None:
        from torch.distributed.pipelining import _backward  # It takes seconds to load.

        self._halves = _backward
        self._module = module
        self._example = example
        self._loss = loss
        self._recomputes = recomputes
        self._leaves = [each for each in example if each.requires_grad]
        self._held: tuple[Tensor, ...] = ()  # A stage holds its inputs and its outputs.
        self._roots: list[Tensor] = []  # Where the backward starts.
        self._gradients: list[Any] | None = None
        self._parameter_groups: list[dict[str, Any]] | None = None

    def forward(self) -> None:
        # Copies, which are not leaves, so that a layer may change them in place.
        inputs = tuple(each.clone() for each in self._example)
        outputs = run_layer(self._module, inputs, self._recomputes)
        self._held = inputs + as_inputs(outputs)
        roots = (self._loss(outputs),) if self._loss else as_inputs(outputs)
        self._roots = [each for each in roots if each.requires_grad]

    def backward_input(self) -> None:
        self._gradients = [torch.ones_like(each) for each in self._roots]
        # With no input to differentiate, as on a first stage, all is left to the weight gradient.
        if self._leaves and self._roots:
            self._roots = without_views(self._roots)
            _, self._parameter_groups = self._halves.stage_backward_input(
                self._roots, self._gradients, self._leaves, self._module.parameters()
            )
            self._release()

    def backward_weight(self) -> None:
        if self._parameter_groups is None:
            return self.backward()
        self._halves.stage_backward_weight(self._module.parameters(), self._parameter_groups)
        self._parameter_groups = None

    def backward(self) -> None:
        gradients = self._gradients or [torch.ones_like(each) for each in self._roots]
        torch.autograd.backward(self._roots, gradients)
        self._release()

    def _release(self) -> None:
        for each in self._leaves:
            each.grad = None
        self._held, self._roots, self._gradients = (), [], None
