"""`twinfold.group` from Python, on a table that is in memory."""

import importlib
import importlib.util
import itertools
import statistics
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from answers import check_same_frames
from harness import Harness, print_row, print_table, seconds_of
from peers import duckdb_query, installed_peers, polars_query
from workloads import ON_FRAMES, Workload

Grouper = Callable[[Workload, Any], Any]  # From a Polars frame to a sorted one.


def by_twinfold(workload: Workload, frame: Any) -> Any:
    twinfold, polars = map(importlib.import_module, ["twinfold", "polars"])
    return polars.DataFrame(twinfold.group(frame, **workload.keywords()))


def by_duckdb(workload: Workload, frame: Any) -> Any:
    table = importlib.import_module("duckdb").from_arrow(frame)
    return table.query("t", duckdb_query(workload, "t")).pl()


def by_polars(engine: Any, workload: Workload, frame: Any) -> Any:
    return polars_query(workload, frame.lazy()).collect(engine=engine)


# By contestant, and after a slash its engine. A contestant's time is that of its faster engine.
WAYS: dict[str, Grouper] = {
    "twinfold": by_twinfold,
    "duckdb": by_duckdb,
    "polars/streaming": partial(by_polars, "streaming"),
    "polars/in-memory": partial(by_polars, "in-memory"),
}


def contestant_of(way: str) -> str:
    return way.partition("/")[0]


def fastest(seconds_by_way: dict[str, float]) -> dict[str, float]:
    best: dict[str, float] = {}
    for way, seconds in seconds_by_way.items():
        best[contestant_of(way)] = min(seconds, best.get(contestant_of(way), seconds))
    return best


def fresh_copy(frame: Any, workload: Workload, contestant: str) -> Any:
    """Shares the frame's buffers, in the chunks that they were read in. An export may rechunk a
    frame in place, which must help no other call. DuckDB would export the unused columns too."""
    return frame.select(workload.columns) if contestant == "duckdb" else frame.clone()


def first_calls(workload: Workload, calls: dict[str, Callable[[], Any]]) -> dict[str, float]:
    """Times each call, and checks its answer against the first's, which is ours."""
    seconds = {}
    ours = None
    for way, call in calls.items():
        start = time.perf_counter()
        answer = call()
        seconds[way] = time.perf_counter() - start
        if ours is None:
            ours = answer
        else:
            check_same_frames(ours, answer, workload.key_count, f"{workload.name}: {way}")
        del answer
    return seconds


def time_calls(
    harness: Harness, workload: Workload, frame: Any, contestants: list[str]
) -> tuple[dict[str, float], dict[str, float]]:
    """Each contestant's first call on the frame, and the median of its later ones."""
    calls: dict[str, Callable[[], Any]] = {}
    for way, group in WAYS.items():
        if contestant_of(way) in contestants:
            group(workload, frame.head(100))  # Imports are no part of a first call.
            calls[way] = partial(group, workload, fresh_copy(frame, workload, contestant_of(way)))
    first = first_calls(workload, calls)
    best = fastest(first)
    # An engine that takes twice the time of the other is not tried again.
    close = {way: calls[way] for way in calls if first[way] <= 2 * best[contestant_of(way)]}
    return best, fastest(harness.median_seconds(close))


def frame_peers() -> dict[str, str]:
    peers = installed_peers()
    if "polars" not in peers:
        raise SystemExit("the frames are Polars'\n  Install bench/requirements.txt.")
    if not importlib.util.find_spec("pyarrow"):
        peers.pop("duckdb", None)  # It reads and makes frames through that.
    return peers


def print_frame_header() -> None:
    titles = [f"{name} (first)" for name in ("twinfold", *frame_peers().values(), "ratio")]
    print_table("workload", "rows", *titles)


def race_on_frame(harness: Harness, suite: str, workloads: Sequence[Workload]) -> None:
    """The workloads share one table."""
    peers = frame_peers()

    def ratio(seconds: dict[str, float]) -> str:
        return f"{min(seconds[peer] for peer in peers) / seconds['twinfold']:.2f}x"

    polars = importlib.import_module("polars")
    frame = polars.read_csv(harness.input(workloads[0]), separator=workloads[0].delimiter)
    for workload in workloads:
        first, later = time_calls(harness, workload, frame, ["twinfold", *peers])
        cells = [f"{later[name]:.3f} s ({first[name]:.3f})" for name in later]
        print_row(workload.name, f"{len(frame):,}", *cells, f"{ratio(later)} ({ratio(first)})")
        harness.save(suite, workload.name, len(frame), later, first_call=first)


def in_memory(harness: Harness) -> None:
    """A Polars frame to a sorted one: later calls, and in brackets the first on a fresh frame."""
    print_frame_header()
    for _, sharing in itertools.groupby(harness.chosen(ON_FRAMES), lambda each: each.kind):
        race_on_frame(harness, "frames", list(sharing))


def call_cost(harness: Harness) -> None:
    """What the package adds to the library's own call, on a table of one row."""
    twinfold = importlib.import_module("twinfold")
    path = harness.data / "one-row.csv"
    harness.data.mkdir(parents=True, exist_ok=True)
    path.write_text("k,v\na,1\n")
    settled = {"by": ["k"], "aggregates": [("sum", "v")]}
    calls = [
        partial(twinfold.group, str(path), by="k", sum="v"),
        partial(twinfold._core.group, [bytes(path)], settled),
    ]
    rounds = [list(map(seconds_of, calls)) for _ in range(400 * harness.repeats)]
    whole, inner = map(statistics.median, zip(*rounds))
    print_table("twinfold.group", "its compiled part", "added")
    print_row(f"{whole * 1e6:.0f} µs", f"{inner * 1e6:.0f} µs", f"{whole / inner - 1:.1%}")
