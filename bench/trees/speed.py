"""Boosted trees beside XGBoost and LightGBM. docs/benchmarks.md has the method.

speed.py cpu|gpu|ranks [--tables 1M,wide] [--threads N] [--repeats N]
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from tables import SHAPES, generate

PACKAGES = {"cpu": "twinfold,xgboost,lightgbm", "gpu": "twinfold,xgboost"}
DEPTH = 8
Result = dict[str, Any]


class Race:
    """Runs each contender in a process of its own, so that its memory can be told apart."""

    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.ours = [str(options.build / "bench" / "trees" / "twinfold_trees_bench")]

    def run(self, program: list[str], table: str, device: str, threads: int) -> Result:
        shape, path = SHAPES[table], self.options.data / f"trees-{table}.f32"
        if not path.exists():
            generate(shape, path)
        # A GPU's runs are short, and its first ones slow.
        repeats = 3 if device == "gpu" else 1
        line = [
            path,
            shape.width,
            shape.objective,
            device,
            threads,
            self.options.rounds,
            DEPTH,
            repeats,
        ]
        result: Result = json.loads(subprocess.check_output([*program, *map(str, line)]))
        return result

    def best_of(
        self, entries: dict[str, tuple[list[str], int]], table: str, device: str
    ) -> dict[str, Result]:
        """The contenders take turns, and each keeps its least figures."""
        runs = [
            {
                name: self.run(program, table, device, threads)
                for name, (program, threads) in entries.items()
            }
            for _ in range(self.options.repeats)
        ]
        return {
            name: {key: min(run[name][key] for run in runs) for key in first}
            for name, first in runs[0].items()
        }

    def against_peers(self, table: str, device: str) -> None:
        script = [sys.executable, str(Path(__file__).with_name("boosters.py"))]
        packages = (self.options.packages or PACKAGES[device]).split(",")
        programs = {"C++": self.ours} | {package: [*script, package] for package in packages}
        entries = {name: (program, self.options.threads) for name, program in programs.items()}
        results = self.best_of(entries, table, device)
        ours = results["C++"]
        for name, result in results.items():
            cells = [
                f"{key} {result[key] / unit:8.4g} {label} ({result[key] / ours[key]:.2f}x)"
                for key, unit, label in [
                    ("train", 1, "s"),
                    ("predict", 1e-3, "ms"),
                    ("memory", 2**20, "MiB"),
                ]
            ]
            print(
                f"{table:5} {name:9}",
                *cells,
                result.get("version", result.get("model")),
                sep="  ",
                flush=True,
            )

    def ranks_against_threads(self, table: str) -> None:
        count = self.options.threads
        launcher = ["mpirun", "--oversubscribe", "--bind-to", "none", "-n", str(count)]
        entries = {"threads": (self.ours, count), "ranks": (launcher + self.ours, 1)}
        threads, ranks = self.best_of(entries, table, "cpu").values()
        if threads["model"] != ranks["model"]:
            sys.exit("The ranks gave another model.")
        print(
            f"{table:5} {count} threads {threads['train']:.2f} s,",
            f"{count} ranks {ranks['train']:.2f} s:",
            f"{threads['train'] / ranks['train']:.0%} of the speed",
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", choices=["cpu", "gpu", "ranks"])
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--data", type=Path, default=Path(tempfile.gettempdir()))
    parser.add_argument("--tables")
    parser.add_argument("--packages", help="those to time from Python")
    parser.add_argument("--threads", type=int)
    parser.add_argument("--rounds", type=int, default=100)
    parser.add_argument("--repeats", type=int, default=1)
    options = parser.parse_args()
    options.threads = options.threads or (
        4 if options.suite == "ranks" else len(os.sched_getaffinity(0))
    )
    usual = {"cpu": "500k,1M,wide", "gpu": "1M,wide,10M", "ranks": "1M"}[options.suite]
    race = Race(options)
    for table in (options.tables or usual).split(","):
        if options.suite == "ranks":
            race.ranks_against_threads(table)
        else:
            race.against_peers(table, options.suite)


if __name__ == "__main__":
    main()
