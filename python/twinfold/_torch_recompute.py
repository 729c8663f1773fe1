"""Activation checkpointing for a backward that runs in parts.

`torch.utils.checkpoint` rebuilds a layer's activations in every call of autograd, and PyTorch's
weight gradient makes one call for each group of parameters. Here they are rebuilt once, and last
until autograd frees them.
"""

import weakref
from typing import Any

import torch
from torch import Tensor, nn
from torch.autograd.graph import saved_tensors_hooks
from torch.utils.checkpoint import get_device_states, set_device_states

from ._errors import UsageError, wrong


class _Saved:
    """Autograd holds one in place of each tensor that it would have saved."""

    tensor: Tensor | None = None


class _Checkpoint:
    def __init__(self, layer: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        self._layer = layer
        self._inputs = tuple(each.detach().requires_grad_(each.requires_grad) for each in inputs)
        self._versions = [each._version for each in inputs]
        self._saved: list[weakref.ref[_Saved]] = []
        self._device_type = inputs[0].device.type
        self._cpu_random_state = torch.get_rng_state()
        self._devices, self._device_random_states = get_device_states(*inputs)
        self._autocast = torch.autocast(
            self._device_type,
            torch.get_autocast_dtype(self._device_type),
            torch.is_autocast_enabled(self._device_type),
        )

    def pack(self, _: Tensor) -> _Saved:
        self._saved.append(weakref.ref(saved := _Saved()))
        return saved

    def unpack(self, saved: _Saved) -> Tensor:
        if saved.tensor is None:
            self._rebuild()
        assert saved.tensor is not None
        return saved.tensor

    def _rebuild(self) -> None:
        if [each._version for each in self._inputs] != self._versions:
            raise self._refusal("its input was changed in place")
        rebuilt: list[Tensor] = []
        with torch.random.fork_rng(self._devices, device_type=self._device_type):
            torch.set_rng_state(self._cpu_random_state)
            set_device_states(
                self._devices, self._device_random_states, device_type=self._device_type
            )
            keeping = saved_tensors_hooks(lambda each: rebuilt.append(each.detach()), lambda _: _)
            with torch.enable_grad(), self._autocast, keeping:
                self._layer(*self._inputs)
        if len(rebuilt) != len(self._saved):
            raise self._refusal("it ran other operations the second time")
        for reference, tensor in zip(self._saved, rebuilt):
            if (saved := reference()) is not None:
                saved.tensor = tensor
        rebuilt.clear()
        self._inputs = ()

    def _refusal(self, reason: str) -> UsageError:
        return wrong(
            f"a {type(self._layer).__name__} cannot be recomputed: {reason}",
            "Change the layer, or plan with recompute='none'.",
        )


def run_layer(layer: nn.Module, inputs: tuple[Tensor, ...], recomputes: bool) -> Any:
    """Calls the layer. With `recomputes`, only its inputs are held until its backward."""
    if not recomputes or not torch.is_grad_enabled():
        return layer(*inputs)
    checkpoint = _Checkpoint(layer, inputs)
    with saved_tensors_hooks(checkpoint.pack, checkpoint.unpack):
        return layer(*inputs)
