"""GraphSAGE and GAT layers on Twinfold's primitives. No row is written for each edge, and every sum
has a fixed order, so training repeats to the bit."""

from typing import NamedTuple

import torch
import twinfold.torch as segments
from torch import Tensor, nn


class Graph(NamedTuple):
    """Edges sorted by their targets, once for as long as the graph stays the same."""

    sources: Tensor
    offsets: Tensor  # Where each target's edges start.

    @staticmethod
    def from_edges(sources: Tensor, targets: Tensor, nodes: int, check: bool = True) -> "Graph":
        order, offsets = segments.sort_by_segment(targets, nodes, dtype=torch.int32, check=check)
        return Graph(segments.gather(sources, order, check=False).int(), offsets)


class Sage(nn.Module):
    """Each node's own features, and the mean of its neighbours'."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.of_neighbours = nn.Linear(inputs, outputs)
        self.of_self = nn.Linear(inputs, outputs, bias=False)

    def forward(self, features: Tensor, graph: Graph) -> Tensor:
        means = segments.segmented_mean(
            features, graph.offsets, indices=graph.sources, if_empty=0, check=False
        )
        result: Tensor = self.of_neighbours(means) + self.of_self(features)
        return result


class Attention(nn.Module):
    """For each head, a sum of the neighbours that is weighted by a softmax over them."""

    def __init__(self, inputs: int, heads: int, columns: int) -> None:
        super().__init__()
        self.project = nn.Linear(inputs, heads * columns, bias=False)
        self.of_source = nn.Parameter(torch.randn(heads, columns) / columns**0.5)
        self.of_target = nn.Parameter(torch.randn(heads, columns) / columns**0.5)
        self.bias = nn.Parameter(torch.zeros(heads * columns))

    def forward(self, features: Tensor, graph: Graph) -> Tensor:
        sources, offsets = graph
        messages = self.project(features).unflatten(1, self.of_source.shape)
        sent = segments.gather((messages * self.of_source).sum(-1), sources, check=False)
        received = segments.repeat(
            (messages * self.of_target).sum(-1),
            offsets.diff(),
            output_size=len(sources),
            check=False,
        )
        scores = nn.functional.leaky_relu(sent + received, 0.2)
        shares = segments.segmented_softmax(scores, offsets, check=False)
        sums = segments.segmented_sum(
            messages, offsets, indices=sources, weights=shares, check=False
        )
        return sums.flatten(1) + self.bias
