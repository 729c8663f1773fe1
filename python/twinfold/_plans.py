from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from typing import Any, Literal, NamedTuple

from . import _core
from ._public import public
from ._table import Path

PlanFormat = Literal["table", "json", "svg", "trace", "torch"]
Placement = Literal["any", "straight", "v"]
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
        Its size, and "straight", "v", "interleaved" or "custom".
    stage_ranks
        The rank that holds each stage. The model must be cut to match.
    makespan, span, bubble
        The last end of all; the longest time from a rank's first start to its last end; the share
        of that which the busiest rank idles.
    peak_activations
        By rank, in microbatches.
    lower_bound, gap
        What no plan can beat, and how far above it this one is, as a part of it.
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
        self.gap = made.gap()

    def ops(self, rank: int) -> list[Op]:
        """In the order that `rank` runs them."""
        if not 0 <= rank < self.ranks:
            raise IndexError(f"there is no rank {rank}: they are 0 to {self.ranks - 1}")
        return [Op(*op) for op in self._made.ops(rank)]

    def __getstate__(self) -> dict[str, Any]:
        return {"json": self.to_string("json"), "lower_bound": self.lower_bound, "gap": self.gap}

    def __setstate__(self, state: dict[str, Any]) -> None:
        Plan.__init__(self, _core.check_plan((state["json"].encode(), "<pickle>"), {}))
        self.lower_bound, self.gap = state["lower_bound"], state["gap"]


@public
class ComparedPlan(NamedTuple):
    """One schedule's figures. `obstacle` says why it does not exist for these options, and `fits`
    whether it keeps to the search's limit and placement."""

    schedule: str
    placement: str
    obstacle: str
    makespan: float
    span: float
    bubble: float
    peak_activations: float
    fits: bool


@public
class PlanComparison(_Drawn):
    """The plan `searched`, and `rows` for it and every named schedule. Its formats are table, json
    and svg."""

    def __init__(self, made: _core.Comparison) -> None:
        self._made = made
        self.searched = Plan(made.searched())
        self.rows = [ComparedPlan(*row) for row in made.rows()]


def _settled(options: dict[str, Any]) -> dict[str, Any]:
    for name in ("forward", "backward_input", "backward_weight"):
        if (costs := options[name]) is not None:
            options[name] = list(costs) if isinstance(costs, Iterable) else [costs]
    return options


@public
def plan(
    ranks: int,
    microbatches: int,
    *,
    forward: Costs = None,
    backward_input: Costs = None,
    backward_weight: Costs = None,
    comm: float | None = None,
    kept_for_weight: float | None = None,
    max_activations: float | None = None,
    schedule: str = "auto",
    placement: Placement = "any",
    minimize: Objective | None = None,
    effort: float = 1,
    threads: int | None = None,
) -> Plan:
    """The best pipeline-parallel training schedule for a memory limit, as `twinfold plan` finds it.

    forward, backward_input, backward_weight
        The time for one rank and one microbatch, in any one unit, and 1 by default. A list gives
        each stage its own.
    comm
        The delay from one rank to the next.
    kept_for_weight
        The part of a forward's memory that stays from the input gradient to the weight gradient.
    max_activations
        A rank's memory, in microbatches. The search takes `ranks` by default.
    schedule
        "auto" searches, and one of `named_schedules()` is only timed.
    placement, minimize, effort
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
    comm: float | None = None,
    kept_for_weight: float | None = None,
    max_activations: float | None = None,
    placement: Placement = "any",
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
    comm: float | None = None,
    kept_for_weight: float | None = None,
    max_activations: float | None = None,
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
