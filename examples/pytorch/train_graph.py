"""Trains a small graph network twice, and checks that both runs end with the same weights.

Each node belongs to one of four communities. Its own features say little about which, but most of
its neighbours share it.
"""

import argparse
import sys

import torch
from graph_layers import Attention, Graph, Sage
from torch import Tensor, nn

NODES, EDGES, FEATURES, COMMUNITIES = 4000, 80_000, 16, 4


def make_problem(device: str) -> tuple[Tensor, Graph, Tensor]:
    torch.manual_seed(1)
    labels = torch.arange(NODES) % COMMUNITIES
    features = torch.randn(NODES, FEATURES) + 0.25 * torch.randn(COMMUNITIES, FEATURES)[labels]
    targets = (NODES * torch.rand(EDGES) ** 2).long()  # The first nodes are hubs.
    anyone = torch.randint(NODES, (EDGES,))
    alike = anyone - labels[anyone] + labels[targets]
    sources = torch.where(torch.rand(EDGES) < 0.7, alike, anyone)
    graph = Graph.from_edges(sources.to(device), targets.to(device), NODES)
    return features.to(device), graph, labels.to(device)


def train(features: Tensor, graph: Graph, labels: Tensor) -> tuple[Tensor, float]:
    """Learns from the first half of the nodes. Gives the weights, and the accuracy on the rest."""
    torch.manual_seed(2)
    first, second = Attention(FEATURES, heads=4, columns=8), Sage(32, COMMUNITIES)
    weights = list(nn.ModuleList([first, second]).to(features.device).parameters())
    optimizer = torch.optim.Adam(weights, lr=0.02)
    known = NODES // 2
    for _ in range(60):
        scores = second(first(features, graph).relu(), graph)
        optimizer.zero_grad()
        nn.functional.cross_entropy(scores[:known], labels[:known]).backward()
        optimizer.step()
    accuracy = (scores[known:].argmax(1) == labels[known:]).float().mean().item()
    return nn.utils.parameters_to_vector(weights), accuracy


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    device = parser.parse_args().device
    problem = make_problem(device)
    (first, accuracy), (second, _) = train(*problem), train(*problem)
    if not torch.equal(first, second):
        sys.exit("The two runs ended with different weights.")
    print(f"Both runs on {device} ended with the same weights, and an accuracy of {accuracy:.0%}.")


if __name__ == "__main__":
    main()
