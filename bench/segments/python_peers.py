"""Times PyTorch on the GPU and NumPy on the CPU, each of which makes its own outputs."""

import statistics
import time
from collections.abc import Callable

import numpy as np
from shapes import Sizes


def median_microseconds(work: Callable[[], object], wait: Callable[[], object]) -> float:
    """Of batches of about 2 ms, or three runs of what is slow."""

    def batch(calls: int) -> float:
        wait()
        start = time.perf_counter()
        for _ in range(calls):
            work()
        wait()
        return (time.perf_counter() - start) * 1e6 / calls

    batch(1)
    once = batch(1)
    if once > 20_000:
        return statistics.median([once, batch(1), batch(1)])
    return statistics.median(batch(int(2000 / once) + 1) for _ in range(7))


def numpy_times(sizes: Sizes) -> dict[str, float]:
    values = np.arange(len(sizes), dtype=np.int32)
    counts = sizes.astype(np.intp)  # Or NumPy would convert them in each call.
    ids = np.repeat(values, counts)
    floats = (ids % 100).astype(np.float32)
    starts = np.cumsum(counts) - counts

    def run_counts() -> object:
        edges = np.flatnonzero(ids[1:] != ids[:-1]) + 1
        lengths = np.diff(edges, prepend=0, append=len(ids))
        return np.repeat(lengths.astype(np.int32), lengths)

    def reduce() -> object:
        sums = np.zeros(len(counts), np.float32)
        sums[counts > 0] = np.add.reduceat(floats, starts[counts > 0])
        return sums

    def scan() -> object:
        running = np.zeros(len(ids) + 1, np.int32)
        np.cumsum(ids, out=running[1:])
        return running[1:] - np.repeat(running[starts], counts)

    ways: dict[str, Callable[[], object]] = {
        "segment_ids": lambda: np.repeat(np.arange(len(counts), dtype=np.int32), counts),
        "repeat": lambda: np.repeat(values, counts),
        "run_counts": run_counts,
        "reduce float": reduce,
        "scan int": scan,
    }
    return {call: median_microseconds(work, lambda: None) for call, work in ways.items()}


def torch_times(host_sizes: Sizes, width: int) -> dict[str, float]:
    import torch

    items = int(host_sizes.sum())
    sizes = torch.from_numpy(host_sizes).cuda()
    offsets = torch.nn.functional.pad(sizes.cumsum(0, dtype=torch.int32), (1, 0))
    ids = torch.repeat_interleave(sizes, output_size=items)
    floats = torch.randint(-100, 101, (items, width), device="cuda").float().squeeze(1)
    values = floats.int()

    def repeat(what: "torch.Tensor") -> "torch.Tensor":
        return torch.repeat_interleave(what[: len(sizes)], sizes, dim=0, output_size=items)

    def run_counts() -> object:
        _, run, counts = torch.unique_consecutive(ids, return_inverse=True, return_counts=True)
        return counts.int()[run]

    def add_by_key(what: "torch.Tensor") -> object:
        return what.new_zeros(len(sizes), *what.shape[1:]).index_add_(0, ids, what)

    def reduce() -> object:
        return torch.segment_reduce(floats, "sum", offsets=offsets, unsafe=True)

    def scan() -> object:
        running = torch.nn.functional.pad(values.cumsum(0, dtype=torch.int32), (1, 0))
        return running[1:] - repeat(running[offsets[:-1]])

    ways: list[tuple[str, Callable[[], object]]] = [
        ("segment_ids", lambda: torch.repeat_interleave(sizes, output_size=items)),
        ("repeat", lambda: repeat(values)),
        ("run_counts", run_counts),
        ("run_length_encode", lambda: torch.unique_consecutive(ids, return_counts=True)),
        ("reduce int", lambda: add_by_key(values)),
        ("reduce float", lambda: add_by_key(floats)),
        ("reduce float", reduce),
        ("scan int", scan),
    ]
    if width > 1:
        ways = [
            ("repeat rows", lambda: repeat(floats)),
            ("reduce rows", lambda: add_by_key(floats)),
            ("reduce rows", reduce),
        ]
    best: dict[str, float] = {}
    for call, work in ways:
        took = median_microseconds(work, torch.cuda.synchronize)
        best[call] = min(took, best.get(call, took))
    return best
