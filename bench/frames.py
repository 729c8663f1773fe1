"""`twinfold.group` from Python, on a table that is in memory."""

import importlib
import statistics
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from harness import Harness, print_row, print_table
from peers import duckdb_query, polars_query
from workloads import BY_NAME, Workload


def keywords(workload: Workload) -> dict[str, Any]:
    asked = {name.replace("-", "_"): column or True for name, column in workload.aggregates}
    return {"by": workload.keys, **asked}


def median_seconds(contestants: list[Callable[[], object]], repeats: int) -> list[float]:
    def seconds(work: Callable[[], object]) -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    rounds = [list(map(seconds, contestants)) for _ in range(repeats)]
    return [statistics.median(times) for times in zip(*rounds)]


def in_memory(harness: Harness) -> None:
    """A Polars frame to a sorted one, by each of the three."""
    twinfold, polars, duckdb = map(importlib.import_module, ["twinfold", "polars", "duckdb"])

    def ours(frame: Any, workload: Workload) -> Any:
        return polars.DataFrame(twinfold.group(frame, **keywords(workload)))

    def by_duckdb(frame: Any, workload: Workload) -> Any:
        return duckdb.from_arrow(frame).query("t", duckdb_query(workload, "t")).pl()

    def by_polars(frame: Any, workload: Workload) -> Any:
        return polars_query(workload, frame.lazy()).collect(engine="streaming")

    print_table("workload", "rows", "twinfold", "duckdb", "polars", "ratio")
    for workload in harness.chosen(BY_NAME[name] for name in ("few", "many", "median", "unique")):
        frame = polars.read_csv(harness.input(workload))
        contestants: list[Callable[[], Any]] = [
            partial(each, frame, workload) for each in (ours, by_duckdb, by_polars)
        ]
        first, *others = (each().select(workload.keys) for each in contestants)
        if not all(first.equals(other) for other in others):
            raise SystemExit(f"{workload.name}: the keys differ")
        times = median_seconds(contestants, harness.repeats)
        cells = [f"{seconds:.3f} s" for seconds in times]
        print_row(workload.name, f"{len(frame):,}", *cells, f"{min(times[1:]) / times[0]:.2f}x")


def call_cost(harness: Harness) -> None:
    """What the package adds to the library's own call, on a table of one row."""
    twinfold = importlib.import_module("twinfold")
    path = harness.data / "one-row.csv"
    harness.data.mkdir(parents=True, exist_ok=True)
    path.write_text("k,v\na,1\n")
    settled = {"by": ["k"], "aggregates": [("sum", "v")]}
    whole, inner = median_seconds(
        [
            partial(twinfold.group, str(path), by="k", sum="v"),
            partial(twinfold._core.group, [bytes(path)], settled),
        ],
        400 * harness.repeats,
    )
    print_table("twinfold.group", "its compiled part", "added")
    print_row(f"{whole * 1e6:.0f} µs", f"{inner * 1e6:.0f} µs", f"{whole / inner - 1:.1%}")
