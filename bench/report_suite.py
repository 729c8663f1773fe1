"""The suite `reports`: expressions, look-ups, logs and `describe`, beside the peers."""

import csv
import filecmp
import importlib
import math
from decimal import Decimal
from functools import partial
from pathlib import Path

from answers import TOLERANCE
from frames import print_frame_header, race_on_frame
from harness import Harness, Timing, print_row, print_table, time_process
from peers import duckdb_query
from report_inputs import input_of
from reports import DB_BENCHMARK, LOOKUP, PATHS, REPORTS, TPC_H, Report
from suites import needed_peers, race_peers, size_of, time_peer
from workloads import SUMMARY

CASES = [(each.name, form) for each in TPC_H for form in ("csv", "parquet")]
CASES += [(each.name, form) for each in DB_BENCHMARK for form in ("csv", "frame")]
CASES += [(name, "csv") for name in (LOOKUP.name, PATHS.name, SUMMARY.name, "blanks")]
NAMES = list(dict.fromkeys(name for names in zip(*CASES) for name in names))


def rows_in(path: Path) -> list[dict[str, str]]:
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def check_every_digit(harness: Harness, report: Report, path: Path) -> None:
    """Against DuckDB's decimals. Its means are doubles, and are checked with the timed answers."""
    amounts = ("l_quantity", "l_extendedprice", "l_discount", "l_tax")
    types = dict.fromkeys(amounts, "DECIMAL(15, 2)")
    table = f"read_csv('{path}', types={types})" if path.suffix == ".csv" else f"'{path}'"
    with importlib.import_module("duckdb").connect() as connection:
        connection.execute("SET enable_progress_bar = false")
        expected = connection.sql(duckdb_query(report, table)).fetchall()
    harness.twinfold(report, path, "cpu")
    pairs = [
        (cell, value)
        for ours, theirs in zip(rows_in(harness.output("cpu")), expected, strict=True)
        for cell, value in zip(ours.values(), theirs, strict=True)
        if isinstance(value, Decimal)
    ]
    if not pairs or any(Decimal(cell) != value for cell, value in pairs):
        raise SystemExit(f"{report.name}: our sums and DuckDB's decimals differ: {pairs}")


def check_same_summary(ours: Path, theirs: Path) -> None:
    """What both give exactly: DuckDB estimates the distinct counts."""

    def agree(our_cell: str, their_cell: str) -> bool:
        try:
            return math.isclose(float(our_cell), float(their_cell), rel_tol=TOLERANCE)
        except ValueError:
            return our_cell == their_cell

    names = {"column": "column_name", "count": "count", "min": "min", "max": "max", "mean": "avg"}
    for our_row, their_row in zip(rows_in(ours), rows_in(theirs), strict=True):
        if not all(agree(our_row[our], their_row[their]) for our, their in names.items()):
            raise SystemExit(f"DuckDB has {their_row} where ours has {our_row}")


def beside_summarize(harness: Harness) -> None:
    print_table("workload", "size", "twinfold", f"{needed_peers()['duckdb']}, SUMMARIZE", "ratio")
    path = harness.input(SUMMARY)
    times = harness.race(
        {
            "cpu": partial(harness.twinfold, SUMMARY, path, "cpu"),
            "duckdb": partial(time_peer, harness, "duckdb", SUMMARY, path),
        }
    )
    check_same_summary(harness.output("cpu"), harness.output("duckdb"))
    ours, theirs = times["cpu"].seconds, times["duckdb"].inner_seconds
    print_row(
        SUMMARY.name, size_of(path), f"{ours:.3f} s", f"{theirs:.3f} s", f"{theirs / ours:.2f}x"
    )
    harness.save(
        "reports", SUMMARY.name, harness.rows(SUMMARY), {"twinfold": ours, "duckdb": theirs}
    )


def blanks_beside_one_space(harness: Harness) -> None:
    """The bytes that were sent for each status of the log, which both delimiters read alike."""
    path = input_of(harness, PATHS)

    def run(name: str, delimiter: str) -> Timing:
        harness.remove_output(name)
        command = [harness.build / "twinfold", "group", path, "--delimiter", delimiter]
        command += ["--no-header", "--by", "7", "--sum", "8", "--device", "cpu"]
        return time_process(list(map(str, [*command, "-o", harness.output(name)])), lambda _: 0)

    delimiters = {"blanks": "space", "one-space": " "}
    times = harness.race({name: partial(run, name, each) for name, each in delimiters.items()})
    if not filecmp.cmp(harness.output("blanks"), harness.output("one-space"), shallow=False):
        raise SystemExit("the two delimiters give different bytes")
    seconds = {name: each.seconds for name, each in times.items()}
    ratio = seconds["blanks"] / seconds["one-space"]
    print_table("workload", "size", "--delimiter space", "--delimiter ' '", "first/second")
    print_row(
        "blanks", size_of(path), *(f"{each:.3f} s" for each in seconds.values()), f"{ratio:.2f}"
    )
    harness.save("reports", "blanks", harness.rows(PATHS), seconds)


def run(harness: Harness) -> None:
    """`--only` takes names, forms or both."""
    cases = [case for case in CASES if all(map(harness.wants_among, case, zip(*CASES)))]
    if on_files := [(REPORTS[n], form) for n, form in cases if n in REPORTS and form != "frame"]:
        print_table("workload", "size", "twinfold", *needed_peers().values(), "ratio")
    for report, form in on_files:
        path = input_of(harness, report, form)
        if report in TPC_H:
            check_every_digit(harness, report, path)
        race_peers(harness, "reports", report, path, f"{report.name}, {form}")
    if on_frames := [REPORTS[name] for name, form in cases if form == "frame"]:
        print_frame_header()
        race_on_frame(harness, "reports", on_frames)
    if (SUMMARY.name, "csv") in cases:
        beside_summarize(harness)
    if ("blanks", "csv") in cases:
        blanks_beside_one_space(harness)
