"""The suites past memory and past one process."""

import filecmp
import os
from collections.abc import Callable
from functools import partial

from answers import check_same_answers
from harness import Harness, ProcessError, Timing, print_row, print_table
from peers import installed_peers
from suites import size_of, time_peer
from workloads import BY_NAME

MIB = 1 << 20


def check_same_bytes(harness: Harness, one: str, other: str) -> None:
    if not filecmp.cmp(harness.output(one), harness.output(other), shallow=False):
        raise SystemExit(f"{one} and {other} give different bytes")


def check_same_rows(harness: Harness, whole: str, in_parts: str) -> None:
    with harness.output(whole).open("rb") as expected:
        header = expected.readline()
        parts = (path.read_bytes() for path in sorted(harness.output(in_parts).iterdir()))
        if any(
            part != header + expected.read(len(part) - len(header)) for part in parts
        ) or expected.read(1):
            raise SystemExit(f"{whole} and {in_parts} give different rows")


def described(timing: Timing) -> str:
    return f"{timing.seconds:.2f} s, {timing.peak_bytes // MIB} MiB"


def finishes(run: Callable[[], Timing]) -> bool:
    try:
        run()
    except ProcessError as failure:
        if "Out of Memory" not in str(failure):
            raise
        return False
    return True


def past_memory(harness: Harness) -> None:
    """q10 with a tenth of the memory that it would take, and with the least doubling of that in
    which DuckDB finishes."""
    peer = installed_peers().get("duckdb", "")
    print_table(
        "size", "limit", "in memory", "spilling", "ratio", "spilled", peer or "no peer", "ratio"
    )
    workload = BY_NAME["q10"]
    path = harness.input(workload)
    in_memory = partial(harness.twinfold, workload, path, "cpu")
    duckdb = partial(time_peer, harness, "duckdb", workload, path)
    tenth = enough = max(48 * MIB, in_memory().peak_bytes // 10 // MIB * MIB)
    while peer and not finishes(partial(duckdb, enough)):
        enough *= 2
    for limit in sorted({tenth, enough}):
        flags = ["--memory", str(limit), "--temp-dir", str(harness.data)]
        contestants = {"cpu": in_memory, "spill": partial(in_memory, flags=flags, name="spill")}
        if peer and limit == enough:
            contestants["duckdb"] = partial(duckdb, limit)
        times = harness.race(contestants)
        check_same_bytes(harness, "cpu", "spill")
        ours, theirs = times["spill"], times.get("duckdb")
        if theirs:
            check_same_answers(workload.key_count, harness.output("cpu"), harness.output("duckdb"))
        print_row(
            *(size_of(path), f"{limit // MIB} MiB", described(times["cpu"]), described(ours)),
            f"{ours.seconds / times['cpu'].seconds:.2f}x",
            f"{ours.bytes_in('spill') / 1e9:.2f} GB",
            described(theirs) if theirs else "out of memory" if peer else "",
            f"{theirs.inner_seconds / ours.seconds:.1f}x" if theirs else "",
        )


def ranks_beside_threads(harness: Harness) -> None:
    """A rank of one thread on each core, beside as many threads; each less its time on 1 KB."""
    print_table(
        "workload",
        "size",
        "count",
        "threads",
        "ranks",
        "speed",
        "-o DIR/",
        "speed",
        "launch",
        "exchanged",
    )
    count = max(2, len(os.sched_getaffinity(0)))
    # For each rank, so that a run is long beside the launch that is taken from it.
    sizes = {"weather": 1e9, "words": 1e9, "q3": 1e9, "q6": 2.5e8, "q10": 2.5e8}
    for workload in harness.chosen(BY_NAME[name] for name in sizes):
        tiny = harness.input_of_size(workload, 1000 / harness.scale)
        path = harness.input_of_size(workload, count * sizes[workload.name])
        threads = partial(harness.twinfold, workload, device="cpu", flags=["--threads", str(count)])
        ranks = partial(threads, flags=["--threads", "1"], ranks=count, name="ranks")
        times = harness.race(
            {
                "start": partial(threads, tiny),
                "launch": partial(ranks, tiny),
                "threads": partial(threads, path),
                "ranks": partial(ranks, path),
                "parts": partial(ranks, path, name="parts", in_parts=True),
            }
        )
        check_same_bytes(harness, "cpu", "ranks")
        check_same_rows(harness, "cpu", "parts")
        for name in ("cpu", "ranks", "parts"):
            harness.remove_output(name)
        alone = times["threads"].seconds - times["start"].seconds
        shared = [times[name].seconds - times["launch"].seconds for name in ("ranks", "parts")]
        print_row(
            *(workload.name, size_of(path), str(count), f"{alone:.2f} s"),
            *(cell for each in shared for cell in (f"{each:.2f} s", f"{alone / each:.0%}")),
            f"{times['launch'].seconds:.2f} s",
            f"{times['ranks'].bytes_in('exchange') / 1e6:,.1f} MB",
        )
        path.unlink()
