"""Profiles a small transformer, plans its pipeline with Twinfold, and trains it on gloo ranks.

Each rank also trains the whole model by itself, and fails if a gradient differs from that.
"""

import argparse
import copy
import tempfile
from pathlib import Path

import torch
import torch.distributed as dist
import twinfold
import twinfold.torch
from torch import nn
from torch.multiprocessing.spawn import spawn
from transformer import Shape, loss_fn, make_batch, make_layers

SHAPE = Shape(blocks=14, width=32, vocabulary=1024, tokens=32, dtype=torch.float64)
SEQUENCES = 2  # In a microbatch.
STEPS = 3
TOLERANCE = 1e-12


def make_plan(ranks: int, microbatches: int, stages_per_rank: int, memory: str) -> twinfold.Plan:
    layers = make_layers(SHAPE)
    tokens, labels = make_batch(SHAPE, SEQUENCES)

    table = twinfold.torch.profile(layers, tokens, loss_fn=loss_fn, target=labels)
    plan = twinfold.plan(
        ranks,
        microbatches,
        layers=table,
        memory=memory,
        stages_per_rank=stages_per_rank,
        trainer="pytorch",
    )

    print(plan, flush=True)
    return plan


def gradient_error(stage: nn.Module, whole: nn.Module) -> float:
    worst = 0.0
    for name, parameter in stage.named_parameters():
        ours, expected = parameter.grad, whole.get_parameter(name).grad
        assert ours is not None, f"{name} got no gradient"
        assert expected is not None
        worst = max(worst, float((ours - expected).norm() / expected.norm()))
    return worst


def train(rank: int, plan: twinfold.Plan, rendezvous: str) -> None:
    torch.set_num_threads(1)
    dist.init_process_group("gloo", rendezvous, rank=rank, world_size=plan.ranks)
    layers = make_layers(SHAPE)
    whole = nn.Sequential(*copy.deepcopy(layers))

    stages = plan.torch_stages(layers, "cpu")
    schedule = plan.torch_schedule(stages, loss_fn)

    trained = nn.ModuleList([whole, *(stage.submod for stage in stages)])
    optimizer = torch.optim.SGD(trained.parameters(), lr=0.2)
    for step in range(STEPS):
        tokens, labels = make_batch(SHAPE, SEQUENCES * plan.microbatches)
        optimizer.zero_grad()

        inputs = [tokens] if stages[0].is_first else []
        schedule.step(*inputs, target=labels if stages[-1].is_last else None, return_outputs=False)

        loss = loss_fn(whole(tokens), labels)
        torch.autograd.backward(loss)
        error = torch.tensor(max(gradient_error(stage.submod, whole) for stage in stages))
        if not error < TOLERANCE:
            raise SystemExit(f"rank {rank}, step {step}: gradients differ by {error:.1e}")
        dist.all_reduce(error, dist.ReduceOp.MAX)
        if rank == 0:
            print(f"step {step}: loss {loss:.4f}, gradients agree to {error:.1e}", flush=True)
        optimizer.step()
    dist.destroy_process_group()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ranks", type=int, default=3)
    parser.add_argument("--microbatches", type=int, default=8)
    parser.add_argument("--stages-per-rank", type=int, default=3)
    parser.add_argument("--memory", default="6M", help="of each rank")
    options = parser.parse_args()

    torch.set_num_threads(1)
    plan = make_plan(options.ranks, options.microbatches, options.stages_per_rank, options.memory)
    with tempfile.TemporaryDirectory() as folder:
        spawn(train, (plan, Path(folder, "rendezvous").as_uri()), nprocs=plan.ranks)


if __name__ == "__main__":
    main()
