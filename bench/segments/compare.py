"""Times the segmented primitives beside their peers, and prints Markdown tables.

docs/benchmarks.md gives the method and the last results.
"""

import argparse
import csv
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import python_peers
import shapes
from results import Timing, print_cpu_tables, print_gpu_tables

SHAPES = ["1..500", "0..7", "power law", "4 giants", "mixed", "small"]
ROW_WIDTH = 128


def run_program(program: Path, shape: str, sizes: shapes.Sizes, *more: str) -> Iterator[Timing]:
    with tempfile.NamedTemporaryFile() as file:
        sizes.tofile(file.name)
        lines = subprocess.check_output([str(program), file.name, *more], text=True).splitlines()
    for call, contestant, microseconds, moved in csv.reader(lines):
        yield Timing(shape, call, contestant, float(microseconds), int(moved))


def time_gpu(programs: Path, shape: str, items: int) -> Iterator[Timing]:
    for width in [1] if shape == "small" else [1, ROW_WIDTH]:
        sizes = shapes.make(shape, items // width)
        yield from run_program(programs / "twinfold_segments_gpu", shape, sizes, str(width))
        for call, microseconds in python_peers.torch_times(sizes, width).items():
            yield Timing(shape, call, "PyTorch", microseconds)


def time_cpu(programs: Path, shape: str, items: int) -> Iterator[Timing]:
    sizes = shapes.make(shape, items)
    yield from run_program(programs / "twinfold_segments_cpu", shape, sizes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("device", choices=["cpu", "gpu"])
    parser.add_argument("--programs", type=Path, default=Path("build/bench/segments"))
    parser.add_argument("--log-items", type=int, default=28, help="2 to this power is the items")
    parser.add_argument("--only", type=lambda names: names.split(","), help="shapes, by name")
    parser.add_argument("--save", type=Path, help="a CSV file for every time, which plot.py reads")
    options = parser.parse_args()

    time_shape = time_gpu if options.device == "gpu" else time_cpu
    timings = [
        timing
        for shape in options.only or SHAPES
        for timing in time_shape(options.programs, shape, 1 << options.log_items)
    ]
    if options.save:
        with options.save.open("w", newline="") as file:
            csv.writer(file).writerows(timings)
    (print_gpu_tables if options.device == "gpu" else print_cpu_tables)(timings)


if __name__ == "__main__":
    main()
