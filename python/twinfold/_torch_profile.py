"""Measures the table of layers that the planner takes."""

import copy
import gc
import statistics
import time
from collections.abc import Callable, Iterable
from typing import Any, Literal

import torch
from torch import Tensor, nn

from ._errors import wrong, wrong_type
from ._torch_layers import as_inputs
from ._torch_memory import memory_use
from ._torch_microbatch import Loss, Microbatch

_SPLIT = ("forward", "backward_input", "backward_weight")
_FUSED = ("forward", "backward")


def _bytes_of(tensors: Iterable[Tensor]) -> int:
    return sum(each.nbytes for each in tensors)


def _likeness(layer: nn.Module, inputs: tuple[Tensor, ...]) -> object:
    """Equal for layers that cost the same: in their classes, settings and tensors' shapes."""
    settings = [
        (
            type(part),
            [item for item in vars(part).items() if isinstance(item[1], int | float | str)],
        )
        for part in layer.modules()
    ]
    tensors = [*inputs, *layer.parameters(), *layer.buffers()]
    return repr(layer), settings, [(each.shape, each.dtype, each.requires_grad) for each in tensors]


def _outputs_of(layer: nn.Module, place: int, inputs: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
    outputs = as_inputs(layer(*(each.clone() for each in inputs)))
    if not outputs or not all(isinstance(each, Tensor) for each in outputs):
        raise wrong_type(
            f"layers[{place}], a {type(layer).__name__}, returns something other than tensors",
            "Wrap it in a module that returns a tensor, or a tuple of them.",
        )
    return tuple(each.detach().requires_grad_(each.requires_grad) for each in outputs)


class _LayerProfiler:
    def __init__(
        self, layer: nn.Module, inputs: tuple[Tensor, ...], loss: Loss | None, splits: bool
    ) -> None:
        self._layer = layer
        self._inputs = inputs
        self._loss = loss
        self._splits = splits
        self._device = inputs[0].device

    def times(self, repeats: int) -> dict[str, float]:
        """In milliseconds. It leaves the gradients allocated, as they are in a step."""
        kinds = _SPLIT if self._splits else _FUSED
        runs = []
        for _ in range(repeats + 1):
            microbatch = Microbatch(self._layer, self._inputs, self._loss)
            runs.append([self._milliseconds(getattr(microbatch, kind)) for kind in kinds])
        medians = [statistics.median(times) for times in zip(*runs[1:])]  # The first warms up.
        return dict(zip(_SPLIT, [*medians, 0.0]))

    def _milliseconds(self, op: Callable[[], None]) -> float:
        synchronize = torch.get_device_module(self._device).synchronize
        synchronize(self._device)
        start = time.perf_counter()
        op()
        synchronize(self._device)
        return 1000 * (time.perf_counter() - start)

    def sizes(self, passed_on: int) -> dict[str, int]:
        """`passed_on` is the size of its output, which counts as the next layer's input."""
        (forward_peak, activation), (whole_peak, _) = self._levels(_FUSED, recomputes=False)
        ((lean_peak, lean),) = self._levels(("forward",), recomputes=True)
        activation, lean = max(0, activation - passed_on), max(0, lean - passed_on)
        excesses = [forward_peak - activation, whole_peak - activation, lean_peak - lean]
        kept = activation
        if self._splits:
            _, (input_peak, kept), (weight_peak, _) = self._levels(_SPLIT, recomputes=False)
            excesses += [input_peak - max(activation, kept), weight_peak - kept]
        return {"activation": activation, "kept": kept, "input": lean, "workspace": max(excesses)}

    def _levels(self, kinds: Iterable[str], recomputes: bool) -> list[tuple[int, int]]:
        """The memory of a microbatch at its highest during each op, and after it."""
        gc.collect()  # Or earlier microbatches may be freed meanwhile, and lower the levels.
        microbatch = Microbatch(self._layer, self._inputs, self._loss, recomputes)
        levels = [(0, 0)]
        for kind in kinds:
            use = memory_use(getattr(microbatch, kind), self._device)
            levels.append((levels[-1][1] + use.peak, levels[-1][1] + use.held))
        return levels[1:]


def profile(
    layers: Iterable[nn.Module],
    example: Tensor | tuple[Tensor, ...],
    *,
    loss_fn: Callable[[Any, Any], Tensor] | None = None,
    target: Any = None,
    optimizer_states: float = 2,
    backward: Literal["split", "fused"] = "split",
    repeats: int = 5,
) -> list[dict[str, Any]]:
    """Measures the rows for `twinfold.plan(layers=...)`, in milliseconds and bytes.

    It runs a copy of one layer at a time on the example's device, so the whole model need not fit
    there, and is left as it was. Like layers in a row are measured once, and share a row.

    layers
        The model in order. Each takes the tensor, or the tensors, that the one before returns.
    example
        One microbatch of the first layer's input.
    loss_fn, target
        Count `loss_fn(output, target)` as a part of the last layer.
    optimizer_states
        The optimiser's memory, in copies of the parameters: 2 for Adam, and 0 for plain SGD.
    backward
        "fused" measures only whole backwards, for a plan with the same option.
    repeats
        Each time is the median of this many.
    """
    layers, inputs = list(layers), as_inputs(example)
    if not layers or not all(isinstance(layer, nn.Module) for layer in layers):
        raise wrong_type("layers must be a list of modules", "Give the model's layers, in order.")
    if not inputs or not all(isinstance(each, Tensor) for each in inputs):
        raise wrong_type("example must be a tensor, or a tuple of them", "Give one microbatch.")
    if backward not in ("split", "fused"):
        raise wrong(f"backward cannot be {backward!r}", "Give it one of split, fused.")
    if repeats < 1:
        raise wrong(f"repeats cannot be {repeats}", "Give it a whole number from 1.")
    if not optimizer_states >= 0:
        raise wrong(f"optimizer_states cannot be {optimizer_states}", "Give it a number from 0.")

    device = inputs[0].device
    inputs = tuple(each.detach() for each in inputs)
    rows: list[dict[str, Any]] = []
    likeness: object = None
    devices = [] if device.type == "cpu" else [device]
    with (
        torch.enable_grad(),
        torch.random.fork_rng(devices, device_type=device.type),
        # A GPU's autograd thread frees tensors after a backward returns, inside the next measure.
        torch.autograd.set_multithreading_enabled(False),
    ):
        for place, original in enumerate(layers):
            layer = copy.deepcopy(original).to(device)
            outputs = _outputs_of(layer, place, inputs)
            loss = None
            if loss_fn and place == len(layers) - 1:
                loss = lambda output: loss_fn(output, target)  # noqa: E731
            if likeness == (likeness := _likeness(layer, inputs)) and loss is None:
                rows[-1]["count"] += 1
            else:
                profiler = _LayerProfiler(layer, inputs, loss, splits=backward == "split")
                trained = _bytes_of(each for each in layer.parameters() if each.requires_grad)
                stored = _bytes_of([*layer.parameters(), *layer.buffers()])
                rows.append(
                    {"name": type(layer).__name__, "count": 1}
                    | profiler.times(repeats)
                    | profiler.sizes(passed_on=0 if loss else _bytes_of(outputs))
                    | {"weights": stored + round(trained * (1 + optimizer_states))}
                )
            inputs = outputs
    return rows
