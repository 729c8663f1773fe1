"""The suites on Parquet, folders, JSON lines and compressed text."""

import subprocess
import sys
from pathlib import Path

from harness import Harness, print_row, print_table
from suites import DEVICES, auto_over_best, needed_peers, race_devices, race_peers, size_of
from workloads import BY_NAME, Workload

WRITERS = ("duckdb", "polars", "pyarrow")
FORMS = ("small", "partitioned", "sorted", "json", "log", "gzip", "zstd")
ENDINGS = {"json": "jsonl", "log": "jsonl", "gzip": "csv.gz", "zstd": "csv.zst"}


def stored(harness: Harness, workload: Workload, form: str, writer: str) -> Path:
    """Converts the workload's table, unless that has been done."""
    text = harness.input(workload)
    path = text.with_name(f"{text.name}-{form}-{writer}.{ENDINGS.get(form, 'parquet')}")
    if not path.exists():
        script = Path(__file__).with_name("convert.py")
        draft = path.with_name("draft")
        subprocess.check_call(
            [sys.executable, script, form, writer, workload.delimiter, text, draft]
        )
        draft.rename(path)
    return path


def race_stored(harness: Harness, suite: str, cases: list[tuple[str, str, str]]) -> None:
    print_table("workload", "size", "twinfold", *needed_peers().values(), "ratio")
    for name, form, writer in cases:
        if all(map(harness.wants_among, (name, form, writer), zip(*cases))):
            path = stored(harness, BY_NAME[name], form, writer)
            race_peers(harness, suite, BY_NAME[name], path, f"{name}, {form}, {writer}")


def on_parquet(harness: Harness) -> None:
    """One file, as each writer makes it."""
    names = ("q1", "q2", "q3", "q4", "q5", "q6", "q10", "weather", "skewed")
    cases = [(name, "parquet", writer) for name in names for writer in WRITERS]
    race_stored(harness, "parquet", cases)


def on_other_forms(harness: Harness) -> None:
    cases = [("q1", "small", "pyarrow")]
    cases += [("partition", "partitioned", writer) for writer in WRITERS]
    cases += [("percent", "sorted", writer) for writer in WRITERS]
    cases += [("q1", "json", "duckdb"), ("q3", "json", "duckdb"), ("status", "log", "duckdb")]
    cases += [("q1", "gzip", "pyarrow"), ("q1", "zstd", "pyarrow")]
    race_stored(harness, "formats", cases)


def on_devices(harness: Harness) -> None:
    """Whether `auto` chooses well where the cores must decode for the GPU."""
    print_table("workload", "size", *DEVICES, "auto/best")
    cases = [(name, "parquet", "pyarrow") for name in ("q1", "q3", "q6", "q10", "skewed")]
    for name, form, writer in [*cases, ("q3", "json", "duckdb")]:
        if harness.wants(name):
            path = stored(harness, BY_NAME[name], form, writer)
            times = race_devices(harness, BY_NAME[name], path)
            cells = [f"{times[device].seconds:.2f} s" for device in DEVICES]
            print_row(f"{name}, {form}", size_of(path), *cells, auto_over_best(times))
