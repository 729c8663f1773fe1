"""The races of graphs.py on the GPU, beside PyTorch, its cuSPARSE and PyTorch Geometric."""

import importlib
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import torch
import twinfold.torch
from graphs import Edges, Race
from python_peers import median_microseconds
from torch import Tensor

HEADS = 4
wait = torch.cuda.synchronize


def copy_rate() -> float:
    source, target = torch.randn(2, 1 << 28, device="cuda")
    return float(2 * source.nbytes / median_microseconds(partial(target.copy_, source), wait))


def scatter_race(call: str, values: Tensor, targets: Tensor, nodes: int) -> Race:
    def index_add(is_deterministic: bool) -> Tensor:
        sums = values.new_zeros(nodes, *values.shape[1:])
        torch.use_deterministic_algorithms(is_deterministic)
        sums.index_add_(0, targets, values)
        torch.use_deterministic_algorithms(False)
        return sums

    return Race(
        call,
        lambda: twinfold.scatter_reduce(values, targets, nodes, check=False),
        {"deterministic": partial(index_add, True), "atomic": partial(index_add, False)},
    )


def gather_race(call: str, table: Tensor, indices: Tensor, offsets: Tensor) -> Race:
    weights = torch.rand(len(indices), device="cuda")
    matrix = torch.sparse_csr_tensor(offsets, indices, weights, (len(table), len(table)))

    def bag() -> Tensor:
        return torch.nn.functional.embedding_bag(
            indices,
            table.reshape(len(table), -1),
            offsets,
            mode="sum",
            per_sample_weights=weights,
            include_last_offset=True,
        ).view_as(table)

    return Race(
        call,
        lambda: twinfold.segmented_reduce(
            table, offsets, indices=indices, weights=weights, check=False
        ),
        {"cuSPARSE": lambda: matrix @ table, "embedding_bag": bag},
    )


def softmax_race(call: str, values: Tensor, offsets: Tensor) -> Race:
    ids = twinfold.segment_ids_from_offsets(offsets, dtype="int64")
    leaf, gradient = values.detach().requires_grad_(), torch.randn_like(values)

    def by_scatters() -> Tensor:
        zeros = values.new_zeros(len(offsets) - 1, *values.shape[1:])
        wide_ids = ids if values.ndim == 1 else ids[:, None].expand_as(values)
        most = zeros.scatter_reduce(0, wide_ids, values, "amax", include_self=False)
        powers = (leaf - most.index_select(0, ids)).exp()
        return powers / zeros.index_add_(0, ids, powers).index_select(0, ids)

    def both_ways(softmax: Callable[[], Tensor]) -> Callable[[], Tensor]:
        return lambda: torch.autograd.grad(softmax(), leaf, gradient)[0]

    ours = partial(twinfold.torch.segmented_softmax, leaf, offsets, check=False)
    moved = 5 * values.nbytes + 2 * offsets.nbytes
    return Race(call, both_ways(ours), {"scatters": both_ways(by_scatters)}, moved)


def layer_races(features: Tensor, sources: Tensor, targets: Tensor) -> Iterator[Race]:
    """A step is a forward and a backward from the unsorted edges, so ours sorts them each time."""
    sys.path.append(str(Path(__file__).parents[2] / "examples/pytorch"))
    layers, geometric = map(importlib.import_module, ["graph_layers", "torch_geometric.nn"])
    (nodes, width), edge_index = features.shape, torch.stack([sources, targets])
    leaf, gradient = features.detach().requires_grad_(), torch.randn_like(features)

    def step(layer: Any, graph: Callable[[], Any]) -> Tensor:
        return torch.autograd.grad(layer(leaf, graph()), [leaf, *layer.parameters()], gradient)[0]

    def race(call: str, ours: Any, peer: Any) -> Race:
        graph = partial(layers.Graph.from_edges, sources, targets, nodes, check=False)
        theirs = partial(step, peer.cuda(), lambda: edge_index)
        return Race(call, partial(step, ours.cuda(), graph), {"PyTorch Geometric": theirs})

    sage, their_sage = layers.Sage(width, width), geometric.SAGEConv(width, width)
    their_sage.lin_l.load_state_dict(sage.of_neighbours.state_dict())
    their_sage.lin_r.load_state_dict(sage.of_self.state_dict())
    yield race("GraphSAGE step", sage, their_sage)

    gat = layers.Attention(width, HEADS, width // HEADS)
    their_gat = geometric.GATConv(width, width // HEADS, HEADS, add_self_loops=False)
    their_gat.lin.load_state_dict(gat.project.state_dict())
    their_gat.att_src.data[0], their_gat.att_dst.data[0] = gat.of_source.data, gat.of_target.data
    yield race("GAT step", gat, their_gat)


def on_edges(edges: Edges, width: int) -> Iterator[Race]:
    torch.manual_seed(2)
    sources, targets = (torch.from_numpy(each).cuda() for each in edges[:2])
    row, kind = ((), "") if width == 1 else ((width,), " rows")
    values = torch.randn(len(targets), *row, device="cuda")
    order, offsets = twinfold.sort_by_segment(targets, edges.nodes, dtype="int32")
    table = values[: edges.nodes].clone()
    yield scatter_race("scatter" + kind, values, targets, edges.nodes)
    yield gather_race("gather" + kind, table, sources[order].int(), offsets)
    yield softmax_race("softmax" + kind, values, offsets)
    if width > 1:
        yield from layer_races(table, sources, targets)
