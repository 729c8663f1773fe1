"""The benchmarks: makes the data, checks that all answers agree, and prints Markdown tables.

docs/benchmarks.md gives the method and the last results.
"""

import argparse
from pathlib import Path

import frames
import scaling
import suites
from harness import Harness

SUITES = {
    "peers": suites.beside_peers,
    "growth": suites.growth,
    "start": suites.start_up,
    "gpu": suites.devices,
    "auto": suites.automatic_choice,
    "spill": scaling.past_memory,
    "ranks": scaling.ranks_beside_threads,
    "frames": frames.in_memory,
    "call": frames.call_cost,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", help=f"of {', '.join(SUITES)}; by default, peers")
    parser.add_argument("--build", type=Path, default=Path("build"), help="the build folder")
    parser.add_argument("--data", type=Path, help="where inputs are kept; BUILD/data by default")
    parser.add_argument("--scale", type=float, default=1, help="multiplies each input's size")
    parser.add_argument("--repeats", type=int, default=5, help="runs to take the median of")
    parser.add_argument("--only", type=lambda names: names.split(","), help="workloads, by name")
    options = parser.parse_args()
    if unknown := set(options.suites) - set(SUITES):
        parser.error(f"there is no suite {unknown.pop()}")

    data = options.data or options.build / "data"
    harness = Harness(options.build, data, options.scale, options.repeats, options.only)
    print(harness.devices())
    for name in options.suites or ["peers"]:
        SUITES[name](harness)


if __name__ == "__main__":
    main()
