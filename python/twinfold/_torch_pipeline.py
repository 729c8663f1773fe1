"""A plan as PyTorch's stages and schedule."""

from __future__ import annotations

import itertools
import os
import tempfile
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor, distributed, nn
from torch.distributed.pipelining import PipelineStage, schedules

from ._errors import wrong
from ._torch_layers import as_inputs, without_views
from ._torch_recompute import run_layer

if TYPE_CHECKING:
    from ._plans import Plan


class StageModule(nn.Module):
    """Neighbouring layers, each named by its place in the whole model, as in an `nn.Sequential`."""

    def __init__(self, layers: Sequence[nn.Module], first: int, recomputes: bool) -> None:
        super().__init__()
        self.recomputes = recomputes
        self._names = [str(first + place) for place in range(len(layers))]
        for name, layer in zip(self._names, layers):
            self.add_module(name, layer)

    def forward(self, *inputs: Tensor) -> Any:
        outputs: Any = inputs
        for name in self._names:
            outputs = run_layer(self.get_submodule(name), as_inputs(outputs), self.recomputes)
        sent = without_views(as_inputs(outputs))
        return sent[0] if isinstance(outputs, Tensor) else tuple(sent)


def _stages_of(plan: Plan, rank: int) -> list[int]:
    return [stage for stage, holder in enumerate(plan.stage_ranks) if holder == rank]


def _refuse_shared_parameters(modules: Sequence[nn.Module]) -> None:
    owners: dict[int, tuple[int, str]] = {}
    for stage, module in enumerate(modules):
        for name, parameter in module.named_parameters():
            owner, first_name = owners.setdefault(id(parameter), (stage, name))
            if owner != stage and parameter.requires_grad:
                raise wrong(
                    f"stages {owner} and {stage} share a parameter, as {first_name} and {name}",
                    "Give each its own: PyTorch's pipelines do not add up such gradients.",
                )


def stage_modules(plan: Plan, layers: list[nn.Module], rank: int) -> dict[int, nn.Module]:
    if len(layers) != sum(plan.cut):
        raise wrong(
            f"the plan is for {sum(plan.cut)} layers, not {len(layers)}",
            "Give all the model's layers, as they were profiled.",
        )
    firsts = itertools.accumulate(plan.cut, initial=0)
    modules = [
        StageModule(layers[first : first + count], first, recomputes)
        for first, count, recomputes in zip(firsts, plan.cut, plan.recompute)
    ]
    _refuse_shared_parameters(modules)
    return {stage: modules[stage] for stage in _stages_of(plan, rank)}


def _require_ranks(plan: Plan, ranks: int) -> None:
    if ranks != plan.ranks:
        raise wrong(
            f"the plan is for {plan.ranks} ranks, but the process group has {ranks}",
            f"Plan with ranks={ranks}, or give the pipeline's own group.",
        )


def pipeline_stages(
    plan: Plan,
    layers: Iterable[nn.Module],
    device: torch.device | str,
    group: distributed.ProcessGroup | None,
) -> list[PipelineStage]:
    _require_ranks(plan, distributed.get_world_size(group))
    device = torch.device(device)
    return [
        PipelineStage(module.to(device), stage, len(plan.stage_ranks), device, group=group)
        for stage, module in plan.torch_modules(layers, distributed.get_rank(group)).items()
    ]


def runtime_schedule(
    plan: Plan,
    stages: Sequence[PipelineStage],
    loss_fn: Callable[..., Tensor],
    options: dict[str, Any],
) -> schedules.PipelineScheduleMulti:
    if not stages:
        raise wrong("there are no stages", "Give this rank's, as plan.torch_stages makes them.")
    stages = sorted(stages, key=lambda stage: stage.stage_index)
    _require_ranks(plan, stages[0].group_size)
    rank = stages[0].group_rank
    given = [stage.stage_index for stage in stages], stages[0].num_stages
    if given != (wanted := (_stages_of(plan, rank), len(plan.stage_ranks))):
        raise wrong(
            f"rank {rank} has the stages {given[0]} of {given[1]}, "
            f"but the plan gives it {wanted[0]} of {wanted[1]}",
            "Make them with plan.torch_stages, or follow plan.stage_ranks.",
        )
    schedule = schedules._PipelineScheduleRuntime(
        stages, plan.microbatches, loss_fn=loss_fn, **options
    )
    with tempfile.TemporaryDirectory() as folder:
        plan.write(path := os.path.join(folder, "schedule.csv"))
        schedule._load_csv(path)
    return schedule
