"""Compares the peaks that a profile predicts with those that PyTorch's allocator reports.

It plans a transformer in several ways, and runs each rank's ops in turn on one device, with
PyTorch's own backward functions and nothing sent. It fails if a peak is off by more than 10%.
"""

import argparse
import copy
import gc
from collections.abc import Callable
from typing import Any

import torch
import twinfold
import twinfold.torch
from torch import Tensor, nn
from transformer import Shape, loss_fn, make_batch, make_layers
from twinfold._torch_memory import memory_use
from twinfold._torch_microbatch import Microbatch

SHAPES = {
    "cpu": Shape(blocks=14, width=64, vocabulary=1024, tokens=64, dtype=torch.float32),
    "cuda": Shape(blocks=22, width=1024, vocabulary=16384, tokens=2048, dtype=torch.bfloat16),
}
RANKS = 4
MICROBATCHES = 8
TOLERANCE = 0.1
PLANS: dict[str, dict[str, Any]] = {
    "1f1b": {"schedule": "1f1b"},
    "1f1b, recomputed": {"schedule": "1f1b", "recompute": "all"},
    "zb-h1": {"schedule": "zb-h1"},
    "zb-h1, recomputed": {"schedule": "zb-h1", "recompute": "all"},
    "searched, 3 stages": {"stages_per_rank": 3, "recompute": [True] * RANKS + [False] * 2 * RANKS},
}


def inputs_of_layers(layers: list[nn.Module], tokens: Tensor) -> list[Tensor]:
    inputs = [tokens]
    for layer in layers[:-1]:
        inputs.append(copy.deepcopy(layer).to(tokens.device)(inputs[-1]).detach().requires_grad_())
    return inputs


def run_rank(
    plan: twinfold.Plan,
    rank: int,
    layers: list[nn.Module],
    inputs: list[Tensor],
    loss: Callable[[Tensor], Tensor],
) -> None:
    """Allocates the rank's weights and their gradients, and runs its ops."""
    microbatches = {}
    for stage, original in plan.torch_modules(layers, rank).items():
        module = copy.deepcopy(original).to(inputs[0].device)
        for parameter in module.parameters():
            parameter.grad = torch.zeros_like(parameter)
        example = (inputs[sum(plan.cut[:stage])],)
        for number in range(plan.microbatches):
            is_last = stage == len(plan.cut) - 1
            microbatches[stage, number] = Microbatch(module, example, loss if is_last else None)
    for op in plan.ops(rank):
        getattr(microbatches[op.stage, op.microbatch], op.kind)()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=list(SHAPES), default="cuda")
    device = parser.parse_args().device

    torch.set_num_threads(1)
    layers = make_layers(SHAPES[device])
    tokens, labels = make_batch(SHAPES[device], 2, device)
    table = twinfold.torch.profile(
        layers, tokens, loss_fn=loss_fn, target=labels, optimizer_states=0
    )
    inputs = inputs_of_layers(layers, tokens)

    def measured_peak(plan: twinfold.Plan, rank: int) -> int:
        gc.collect()
        return memory_use(
            lambda: run_rank(plan, rank, layers, inputs, lambda logits: loss_fn(logits, labels)),
            tokens.device,
        ).peak

    print(f"{'plan':20}{'rank':>4}{'predicted':>16}{'measured':>16}{'off by':>9}")
    errors = []
    for name, options in PLANS.items():
        plan = twinfold.plan(RANKS, MICROBATCHES, layers=table, trainer="pytorch", **options)
        for rank, predicted in enumerate(plan.peak_memory):
            measured = measured_peak(plan, rank)
            error = measured / predicted - 1
            print(f"{name:20}{rank:4}{predicted:16,}{measured:16,}{error:+9.1%}", flush=True)
            errors.append(abs(error))
    if max(errors) > TOLERANCE:
        raise SystemExit(f"a peak is off by more than {TOLERANCE:.0%}")


if __name__ == "__main__":
    main()
