"""The benchmarks: makes the data, checks that all answers agree, and prints Markdown tables.

docs/benchmarks.md gives the method and the last results.
"""

import argparse
import math
import multiprocessing
from pathlib import Path

import format_suites
import frames
import report_suite
import scaling
import suites
import tensors
from harness import Harness
from workloads import BY_NAME

SUITES = {
    "peers": suites.beside_peers,
    "parquet": format_suites.on_parquet,
    "formats": format_suites.on_other_forms,
    "formats-gpu": format_suites.on_devices,
    "reports": report_suite.run,
    "growth": suites.growth,
    "start": suites.start_up,
    "gpu": suites.devices,
    "auto": suites.automatic_choice,
    "spill": scaling.past_memory,
    "ranks": scaling.ranks_beside_threads,
    "frames": frames.in_memory,
    "tensors": tensors.on_device,
    "call": frames.call_cost,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", help=f"of {', '.join(SUITES)}; by default, peers")
    parser.add_argument("--build", type=Path, default=Path("build"), help="the build folder")
    parser.add_argument("--data", type=Path, help="where inputs are kept; BUILD/data by default")
    parser.add_argument("--scale", type=float, default=1, help="multiplies each input's size")
    parser.add_argument("--repeats", type=int, default=5, help="runs to take the median of")
    parser.add_argument(
        "--seconds", type=float, default=math.inf, help="ends the repeats of a case after this long"
    )
    parser.add_argument(
        "--only", type=lambda names: names.split(","), help="workloads, forms or writers"
    )
    parser.add_argument("--baseline", type=Path, help="another build of the command, for gpu")
    parser.add_argument("--save", type=Path, help="a file to add the results to, for plot_peers.py")
    options = parser.parse_args()
    if unknown := set(options.suites) - set(SUITES):
        parser.error(f"there is no suite {unknown.pop()}")
    names = [*BY_NAME, *tensors.KEY_PATTERNS, *format_suites.WRITERS, *format_suites.FORMS]
    names = list(dict.fromkeys([*names, *report_suite.NAMES]))
    if unknown := set(options.only or ()) - set(names):
        parser.error(f"there is no workload {unknown.pop()}; there are {', '.join(names)}")

    data = options.data or options.build / "data"
    harness = Harness(
        options.build,
        data,
        options.scale,
        options.repeats,
        options.seconds,
        options.only,
        options.baseline,
        options.save,
    )
    print(harness.devices(), flush=True)
    for name in options.suites or ["peers"]:
        # Each in a process of its own: a child's peak of memory starts from its parent's size.
        suite = multiprocessing.get_context("fork").Process(target=SUITES[name], args=[harness])
        suite.start()
        suite.join()
        if suite.exitcode != 0:
            raise SystemExit(f"the suite {name} failed")


if __name__ == "__main__":
    main()
