"""Times the primitives from Python, beside the same calls in C++, and NumPy or PyTorch."""

import argparse
import importlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import python_peers
import shapes
import twinfold
from compare import run_program
from results import Results, Timing, print_table

SHAPES = ["tiny", "small", "1..500", "0..7"]


def our_calls(host_sizes: shapes.Sizes, place: Callable[[Any], Any]) -> dict[str, Any]:
    sizes = place(host_sizes)
    offsets = twinfold.offsets_from_sizes(sizes, dtype="int32")
    ids = twinfold.segment_ids(sizes)
    floats = place(np.ones(len(ids), np.float32))
    size = len(ids)
    return {
        "segment_ids": partial(twinfold.segment_ids, sizes, output_size=size),
        "repeat": partial(twinfold.repeat, sizes + 1, sizes, output_size=size),
        "run_counts": partial(twinfold.run_counts, ids, dtype="int32"),
        "reduce float": partial(twinfold.segmented_reduce, floats, offsets),
        "scan int": partial(twinfold.segmented_scan, ids, offsets),
    }


def time_shape(device: str, programs: Path, shape: str, items: int) -> Iterator[Timing]:
    sizes = shapes.make(shape, items)
    if device == "gpu":
        torch, cupy = map(importlib.import_module, ["torch", "cupy"])
        kinds = {"tensors": lambda array: torch.from_numpy(array).cuda(), "CuPy": cupy.asarray}
        wait, more, peer = (
            torch.cuda.synchronize,
            ["1", "alone"],
            python_peers.torch_times(sizes, 1),
        )
    else:
        kinds, wait, more = {"arrays": np.asarray}, lambda: None, []
        peer = python_peers.numpy_times(sizes)
    for each in run_program(programs / f"twinfold_segments_{device}", shape, sizes, *more):
        if each.contestant == "twinfold":
            yield each._replace(contestant="C++")
    for kind, place in kinds.items():
        for call, work in our_calls(sizes, place).items():
            for form, options in [("into", {"out": work()}), ("new", {})]:
                took = python_peers.median_microseconds(partial(work, check=False, **options), wait)
                yield Timing(shape, call, f"{form} {kind}", took)
    for call, took in peer.items():
        yield Timing(shape, call, "PyTorch" if device == "gpu" else "NumPy", took)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("device", choices=["cpu", "gpu"])
    parser.add_argument("--programs", type=Path, default=Path("build/bench/segments"))
    parser.add_argument("--log-items", type=int, default=28, help="2 to this power is the items")
    options = parser.parse_args()
    for shape in SHAPES:
        timings = list(time_shape(options.device, options.programs, shape, 1 << options.log_items))
        calls = dict.fromkeys(each.call for each in timings if each.contestant.startswith("new"))
        contestants = list(dict.fromkeys(each.contestant for each in timings))
        time = partial(Results(timings).time, shape)
        print_table(f"{shape}, µs", calls, contestants, partial(in_microseconds, time))


def in_microseconds(time: Callable[[str, str], float], call: str, contestant: str) -> str:
    return f"{time(call, contestant):.1f}"


if __name__ == "__main__":
    main()
