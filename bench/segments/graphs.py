"""Times the calls of a graph network beside their peers, and prints a Markdown table.

Each peer's answer is compared with ours. docs/benchmarks.md gives the method and the last results.
"""

import argparse
import importlib
import os
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from python_peers import median_microseconds

MEAN_DEGREE = 16
ROW_WIDTH = 128
GRAPHS = ["uniform", "power law"]


class Edges(NamedTuple):
    sources: NDArray[np.int64]
    targets: NDArray[np.int64]
    nodes: int


class Race(NamedTuple):
    call: str
    ours: Callable[[], Any]
    peers: dict[str, Callable[[], Any]]
    moved: int = 0  # The bytes that the call must read and write, where that bounds its time.


def make_edges(graph: str, count: int) -> Edges:
    """In a power law, the node of rank r is an end of edges in proportion to about 1 / r."""
    random, nodes = np.random.default_rng(1), count // MEAN_DEGREE

    def ends() -> NDArray[np.int64]:
        if graph == "uniform":
            return random.integers(0, nodes, count)
        return random.permutation(nodes)[(nodes ** random.random(count)).astype(np.int64) - 1]

    return Edges(ends(), ends(), nodes)


def run(race: Race, wait: Callable[[], object], copy_rate: float) -> str:
    expected, ours = race.ours(), median_microseconds(race.ours, wait)
    cells = [f"{ours:.0f}" + (f", {race.moved / ours / copy_rate:.0%}" if race.moved else "")]
    for name, peer in race.peers.items():
        error = ((peer() - expected) ** 2).sum() / (expected**2).sum()
        if not error < 1e-5:
            raise RuntimeError(f"{race.call}: {name} gives another answer")
        took = median_microseconds(peer, wait)
        cells.append(f"{name} {took:.0f}, {took / ours:.2f}x")
    return f"{cells[0]} | {'; '.join(cells[1:])}"


def races_of(device: str, graph: str, log_items: int) -> Iterator[Race]:
    races = importlib.import_module(f"graph_races_{device}")
    yield from races.on_edges(make_edges(graph, 1 << log_items), 1)
    yield from races.on_edges(make_edges(graph, 1 << (log_items - 4)), ROW_WIDTH)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("device", choices=["cpu", "gpu"])
    parser.add_argument("--log-items", type=int, default=26, help="rows are a sixteenth as many")
    parser.add_argument("--only", default="", help="the calls whose names have this in them")
    options = parser.parse_args()
    if options.device == "cpu":
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])  # The peers have one thread too.
    device = importlib.import_module(f"graph_races_{options.device}")
    copy_rate = device.copy_rate()
    print("| call | graph | Twinfold, µs | peers, µs and over ours |\n|---|---|---:|---|")
    for graph in GRAPHS:
        for race in races_of(options.device, graph, options.log_items):
            if options.only in race.call:
                print(
                    f"| {race.call} | {graph} | {run(race, device.wait, copy_rate)} |", flush=True
                )


if __name__ == "__main__":
    main()
