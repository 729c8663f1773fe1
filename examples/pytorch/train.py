"""Measures a small model, plans its pipeline with Twinfold, and trains it on gloo ranks.

Each rank also trains the whole model by itself, and fails if a gradient differs from that.
"""

import argparse
import copy
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import torch
import torch.distributed as dist
from torch import Tensor, nn
from torch.distributed.pipelining import PipelineStage
from torch.distributed.pipelining.schedules import _PipelineScheduleRuntime
from torch.multiprocessing.spawn import spawn
from torch.nn.functional import cross_entropy

WIDTH = 128
CLASSES = 256  # Which makes the last stage the heaviest.
ROWS = 32  # In a microbatch.
STEPS = 3
TOLERANCE = 1e-12


@dataclass(frozen=True)
class Run:
    ranks: int
    microbatches: int
    placement: str
    folder: Path

    @property
    def schedule_file(self) -> Path:
        return self.folder / "schedule.csv"

    def stages_of(self, rank: int) -> list[int]:
        return [rank, 2 * self.ranks - 1 - rank] if self.placement == "v" else [rank]


def make_stages(run: Run) -> list[nn.Module]:
    """The same model in every process, of two blocks a rank and a head, cut for the placement."""
    torch.manual_seed(0)
    blocks = [
        nn.Sequential(nn.Linear(WIDTH, 2 * WIDTH), nn.GELU(), nn.Linear(2 * WIDTH, WIDTH))
        for _ in range(2 * run.ranks)
    ]
    blocks[-1].append(nn.Linear(WIDTH, CLASSES))
    size = 2 // len(run.stages_of(0))
    return [nn.Sequential(*blocks[i : i + size]).double() for i in range(0, len(blocks), size)]


def milliseconds(work: Callable[[], object]) -> float:
    times = []
    for _ in range(15):
        start = time.perf_counter()
        work()  # On a GPU, synchronise before each reading of the clock.
        times.append(1000 * (time.perf_counter() - start))
    return min(times)


def measure(stage: nn.Module) -> tuple[float, float, float]:
    """F, B and W. W is what the weights' gradients add to a pass for the input's alone."""
    inputs = torch.randn(ROWS, WIDTH, dtype=torch.float64, requires_grad=True)
    outputs = stage(inputs)
    upstream = torch.ones_like(outputs)

    def backward_time(*wanted: Tensor) -> float:
        return milliseconds(lambda: torch.autograd.grad(outputs, wanted, upstream, True))

    for_input = backward_time(inputs)
    for_both = backward_time(inputs, *stage.parameters())
    return milliseconds(lambda: stage(inputs)), for_input, max(0.0, for_both - for_input)


def plan(run: Run, twinfold: str, max_activations: float) -> None:
    command = [twinfold, "plan", "--max-activations", str(max_activations)]
    costs = zip(*map(measure, make_stages(run)))
    for flag, by_stage in zip(("--forward", "--backward-input", "--backward-weight"), costs):
        command += [flag, ",".join(f"{cost:.3f}" for cost in by_stage)]
    wanted = ["--ranks", run.ranks, "--microbatches", run.microbatches]
    wanted += ["--placement", run.placement, "--format", "torch", "-o", run.schedule_file]
    subprocess.run(command + list(map(str, wanted)), check=True)
    subprocess.run([*command, "--check", str(run.schedule_file)], check=True)  # Shows it.


def gradient_error(stage: nn.Module, reference: nn.Module) -> float:
    worst = 0.0
    for ours, expected in zip(stage.parameters(), reference.parameters()):
        assert ours.grad is not None, "a parameter got no gradient"
        assert expected.grad is not None
        worst = max(worst, float((ours.grad - expected.grad).norm() / expected.grad.norm()))
    return worst


def train(rank: int, run: Run) -> None:
    torch.set_num_threads(1)
    rendezvous = (run.folder / "rendezvous").as_uri()
    dist.init_process_group("gloo", rendezvous, rank=rank, world_size=run.ranks)
    modules = make_stages(run)
    whole = nn.Sequential(*copy.deepcopy(modules))
    own = run.stages_of(rank)
    stages = [PipelineStage(modules[s], s, len(modules), torch.device("cpu")) for s in own]
    schedule = _PipelineScheduleRuntime(stages, run.microbatches, loss_fn=cross_entropy)
    schedule._load_csv(str(run.schedule_file))
    trained = [whole, *(modules[s] for s in own)]
    optimizer = torch.optim.SGD([p for module in trained for p in module.parameters()], lr=0.5)

    inputs = torch.randn(ROWS * run.microbatches, WIDTH, dtype=torch.float64)
    labels = torch.randint(10, (len(inputs),))
    for step in range(STEPS):
        optimizer.zero_grad()
        given = [inputs] if 0 in own else []
        schedule.step(*given, target=labels if len(modules) - 1 in own else None)
        loss = cross_entropy(whole(inputs), labels)
        torch.autograd.backward(loss)

        error = torch.tensor(max(gradient_error(modules[s], whole[s]) for s in own))
        if not error < TOLERANCE:
            raise SystemExit(f"rank {rank}, step {step}: gradients differ by {error:.1e}")
        dist.all_reduce(error, dist.ReduceOp.MAX)
        if rank == 0:
            print(f"step {step}: loss {loss:.4f}, gradients agree to {error:.1e}", flush=True)
        optimizer.step()
    dist.destroy_process_group()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--twinfold", default="twinfold", help="the command")
    parser.add_argument("--ranks", type=int, default=3)
    parser.add_argument("--microbatches", type=int, default=8)
    parser.add_argument("--max-activations", type=float, default=3)
    parser.add_argument(
        "--placement", choices=["straight", "v"], nargs="+", default=["straight", "v"]
    )
    options = parser.parse_args()

    torch.set_num_threads(1)
    for placement in options.placement:
        with tempfile.TemporaryDirectory() as folder:
            run = Run(options.ranks, options.microbatches, placement, Path(folder))
            plan(run, options.twinfold, options.max_activations)
            spawn(train, (run,), nprocs=run.ranks)
        print()


if __name__ == "__main__":
    main()
