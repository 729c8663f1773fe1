from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from . import _core
from ._errors import wrong
from ._layers import Layers, layers_for_core
from ._public import public
from ._table import Path

if TYPE_CHECKING:
    from torch import Tensor, device, nn
    from torch.distributed import ProcessGroup
    from torch.distributed.pipelining import PipelineStage
    from torch.distributed.pipelining.schedules import PipelineScheduleMulti

PlanFormat = Literal["table", "json", "svg", "trace", "torch", "torchtitan", "megatron"]
Placement = Literal["any", "straight", "v", "looped", "zigzag"]
Recompute = Literal["auto", "none", "all"] | Sequence[bool]
Backward = Literal["split", "fused"]
Trainer = Literal["any", "pytorch", "torchtitan", "megatron"]
Objective = Literal["makespan", "span"]
Costs = float | Sequence[float] | None

_FORMATS: dict[str, PlanFormat] = {
    ".trace.json": "trace",
    ".trace": "trace",
    ".json": "json",
    ".svg": "svg",
    ".csv": "torch",
}


@public
class Op(NamedTuple):
    """One pass of one microbatch over one stage. `backward` is both gradients as one op."""

    kind: Literal["forward", "backward_input", "backward_weight", "backward"]
    stage: int
    microbatch: int
    start: float
    end: float


@public
class EvenCutBaseline(NamedTuple):
    """The best named schedule that fits where the stages have equal numbers of layers. `gain` is
    the part of its `time` that the searched plan saves."""

    schedule: str
    cut: list[int]
    recompute: list[bool]
    time: float
    gain: float


class _Drawn:
    _made: _core.Plan | _core.Comparison

    def to_string(self, format: PlanFormat = "table") -> str:
        """The text of one of the command's formats."""
        return self._made.to_string(format)

    def write(self, path: Path, format: PlanFormat | None = None) -> None:
        """Writes a file. By default .json, .svg, .trace and .csv choose the format."""
        name = os.fspath(path).lower()
        usual = next((found for end, found in _FORMATS.items() if name.endswith(end)), "table")
        self._made.write(os.fsencode(path), format or usual)

    def __repr__(self) -> str:
        return self.to_string().rstrip("\n")

    def _repr_svg_(self) -> str:
        return self.to_string("svg")


@public
class Plan(_Drawn):
    """A pipeline schedule, with every op started as early as it can.

    ranks, microbatches, placement
        Its size, and "straight"; with two stages a rank, "v" or "interleaved"; with more, "zigzag"
        or "looped"; or "custom".
    stage_ranks
        The rank that holds each stage. The model must be cut to match.
    makespan, span, bubble
        The last end of all; the longest time from a rank's first start to its last end; the share
        of that which the busiest rank idles.
    peak_activations
        By rank, in microbatches.
    lower_bound, bound_range, gap
        What none of the plans that `bound_range` describes can beat, and how far above it this one
        is, as a part of it.
    cut, recompute, peak_memory
        Empty without layers. The number of layers in each stage, whether each stage is recomputed,
        and each rank's peak in bytes.
    baseline
        Set for a searched plan with layers, unless no named schedule fits on an even cut.
    """

    _made: _core.Plan

    def __init__(self, made: _core.Plan) -> None:
        self._made = made
        self.ranks = made.ranks()
        self.microbatches = made.microbatches()
        self.placement = made.placement()
        self.stage_ranks = made.stage_ranks()
        self.makespan = made.makespan()
        self.span = made.span()
        self.bubble = made.bubble()
        self.peak_activations = made.peak_activations()
        self.lower_bound = made.lower_bound()
        self.bound_range = made.bound_range()
        self.gap = made.gap()
        self.cut = made.cut()
        self.recompute = made.recompute()
        self.peak_memory = made.peak_memory()
        self.baseline = EvenCutBaseline(*even) if (even := made.baseline()) else None

    def ops(self, rank: int) -> list[Op]:
        """In the order that `rank` runs them."""
        self._require_rank(rank)
        return [Op(*op) for op in self._made.ops(rank)]

    def write(self, path: Path, format: PlanFormat | None = None) -> None:
        """Writes a file. By default .json, .svg, .trace and .csv choose the format. For torchtitan,
        "plan.toml" gets "plan.schedule.csv" beside it."""
        if format == "torchtitan":
            self._made.write_torchtitan(os.fsencode(path))
        else:
            super().write(path, format)

    def torch_modules(self, layers: Iterable[nn.Module], rank: int) -> dict[int, nn.Module]:
        """The stages of `rank` by their numbers, cut from all the model's layers. They share those
        layers' parameters and names, and recompute where the plan does."""
        from ._torch_pipeline import stage_modules

        self._require_rank(rank)
        if not self.cut:
            raise wrong("this plan has no layers, and so no cut", "Plan with layers=.")
        return stage_modules(self, list(layers), rank)

    def torch_stages(
        self, layers: Iterable[nn.Module], device: device | str, group: ProcessGroup | None = None
    ) -> list[PipelineStage]:
        """`torch_modules` for this process's rank in `group`, moved to `device`, as stages."""
        from ._torch_pipeline import pipeline_stages

        return pipeline_stages(self, layers, device, group)

    def torch_schedule(
        self, stages: Sequence[PipelineStage], loss_fn: Callable[..., Tensor], **options: Any
    ) -> PipelineScheduleMulti:
        """A PyTorch schedule for this rank's stages, ready to `step`. `options` are those of
        PyTorch's own schedules, such as `scale_grads`."""
        from ._torch_pipeline import runtime_schedule

        return runtime_schedule(self, stages, loss_fn, options)

    def _require_rank(self, rank: int) -> None:
        if not 0 <= rank < self.ranks:
            raise IndexError(f"there is no rank {rank}: they are 0 to {self.ranks - 1}")

    def __getstate__(self) -> dict[str, Any]:
        of_search = ("lower_bound", "bound_range", "gap", "baseline")  # Checking would lose them.
        return {"json": self.to_string("json")} | {name: vars(self)[name] for name in of_search}

    def __setstate__(self, state: dict[str, Any]) -> None:
        Plan.__init__(self, _core.check_plan((state.pop("json").encode(), "<pickle>"), {}))
        vars(self).update(state)


class _ComparedFigures(NamedTuple):
    schedule: str
    placement: str
    obstacle: str
    makespan: float
    span: float
    bubble: float
    peak_activations: float
    fits: bool


@public
class ComparedPlan(_ComparedFigures):
    """One schedule's figures. `obstacle` says why it does not exist for these options, and `fits`
    whether it keeps to the search's limit and placement.

    Two attributes are not among the tuple's items: `misfit`, which says why it does not fit, and
    with layers `peak_memory`, in bytes.
    """

    peak_memory: int = 0
    misfit: str = ""


def _compared_plan(row: tuple[Any, ...]) -> ComparedPlan:
    made = ComparedPlan(*row[:-2])
    made.peak_memory, made.misfit = row[-2:]
    return made


@public
class PlanComparison(_Drawn):
    """The plan `searched`, and `rows` for it and every named schedule. Its formats are table, json
    and svg."""

    def __init__(self, made: _core.Comparison) -> None:
        self._made = made
        self.searched = Plan(made.searched())
        self.rows = [_compared_plan(row) for row in made.rows()]


def _settled(options: dict[str, Any]) -> dict[str, Any]:
    for name in ("forward", "backward_input", "backward_weight"):
        if (costs := options[name]) is not None:
            options[name] = list(costs) if isinstance(costs, Iterable) else [costs]
    if isinstance(comm := options["comm"], Iterable) and getattr(comm, "ndim", 1) != 0:
        links = list(comm)
        options["comm"] = links[0] if len(links) == 1 else links
    if isinstance(options["cut"], Iterable):
        options["cut"] = list(options["cut"])
    if isinstance(options["recompute"], Iterable) and not isinstance(options["recompute"], str):
        options["recompute_by_stage"] = [bool(each) for each in options.pop("recompute")]
    if (layers := options.pop("layers")) is not None:
        options["layers"] = layers_for_core(layers)
    return options


@public
def plan(
    ranks: int,
    microbatches: int,
    *,
    forward: Costs = None,
    backward_input: Costs = None,
    backward_weight: Costs = None,
    comm: Costs = None,
    overlapped: float | None = None,
    kept_for_weight: float | None = None,
    max_activations: float | None = None,
    layers: Layers | None = None,
    memory: int | str | None = None,
    cut: Sequence[int] | None = None,
    recompute: Recompute = "auto",
    trainer: Trainer = "any",
    backward: Backward | None = None,
    schedule: str = "auto",
    placement: Placement = "any",
    stages_per_rank: int | None = None,
    minimize: Objective | None = None,
    effort: float = 1,
    threads: int | None = None,
) -> Plan:
    """The best pipeline-parallel training schedule for a memory limit, as `twinfold plan` finds it.

    forward, backward_input, backward_weight
        The time for one rank and one microbatch, in any one unit, and 1 by default. A list gives
        each stage its own.
    comm
        The delay from one rank to the next. A list gives each link its own.
    overlapped
        The time of a rank's forward and whole backward that run together, as in "dualpipev".
    kept_for_weight
        The part of a forward's memory that stays from the input gradient to the weight gradient.
    max_activations
        A rank's memory, in microbatches. The search takes `ranks` by default.
    layers
        The model, in place of the costs: a table's path, or its rows as dicts, such as those of
        `twinfold.torch.profile`. The next four need it.
    memory
        Of each rank, in bytes or like "80G". By default there is no limit.
    cut, recompute
        The number of layers in each stage, and whether each is recomputed. By default the search
        chooses both.
    trainer
        Keeps the search to the plans that it can run, and counts their ops as it runs them. Give
        "pytorch" for a plan that goes to `torch_schedule`.
    backward
        "fused" is for a model that cannot run its two gradients apart.
    schedule
        "auto" searches, and one of `named_schedules()` is only timed.
    placement, stages_per_rank, minimize, effort
        What the search may do, what it lowers, and how long it goes on: 1 is up to a second.
    """
    return Plan(_core.plan(_settled(dict(locals()))))


@public
def compare_plans(
    ranks: int,
    microbatches: int,
    *,
    forward: Costs = None,
    backward_input: Costs = None,
    backward_weight: Costs = None,
    comm: Costs = None,
    overlapped: float | None = None,
    kept_for_weight: float | None = None,
    max_activations: float | None = None,
    layers: Layers | None = None,
    memory: int | str | None = None,
    cut: Sequence[int] | None = None,
    recompute: Recompute = "auto",
    trainer: Trainer = "any",
    backward: Backward | None = None,
    placement: Placement = "any",
    stages_per_rank: int | None = None,
    minimize: Objective | None = None,
    effort: float = 1,
    threads: int | None = None,
) -> PlanComparison:
    """The search's plan beside every named schedule. The options are those of `plan`."""
    return PlanComparison(_core.compare_plans(_settled(dict(locals()))))


@public
def check_plan(
    path: Path,
    *,
    forward: Costs = None,
    backward_input: Costs = None,
    backward_weight: Costs = None,
    comm: Costs = None,
    overlapped: float | None = None,
    kept_for_weight: float | None = None,
    max_activations: float | None = None,
    layers: Layers | None = None,
    memory: int | str | None = None,
    cut: Sequence[int] | None = None,
    recompute: Recompute = "auto",
    trainer: Trainer = "any",
    backward: Backward | None = None,
    minimize: Objective | None = None,
) -> Plan:
    """Reads and times a JSON plan or a PyTorch CSV. Options replace those that the file has.

    Raises InputError, which names the op at fault.
    """
    return Plan(_core.check_plan(os.fsencode(path), _settled(dict(locals()))))


@public
def named_schedules() -> list[str]:
    """Those that `plan` can time, such as "1f1b" and "zb-v"."""
    return _core.named_schedules()
