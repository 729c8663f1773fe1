"""Runs one workload on a peer: peers.py duckdb|polars WORKLOAD INPUT OUTPUT [MEMORY].

Each peer gets its streaming reader, its own choice of types and threads, and writes sorted CSV.
Prints the seconds of the query alone, without starting Python and importing the peer.
"""

import importlib.util
import os
import sys
import time
from collections.abc import Callable
from importlib import metadata
from typing import TYPE_CHECKING

from reports import REPORTS, Report
from workloads import BY_NAME, SUMMARY, Workload

if TYPE_CHECKING:
    from polars import LazyFrame


def duckdb_query(workload: Workload, table: str, source: str = "") -> str:
    if isinstance(workload, Report):
        return workload.duckdb_query(table, source)
    if workload is SUMMARY:
        return f"FROM (SUMMARIZE FROM {table})"
    keys = ", ".join(workload.keys)
    calls = {"count-distinct": "count(DISTINCT {})"}
    totals = ", ".join(
        calls.get(name, name + "({})").format(column or "*") for name, column in workload.aggregates
    )
    if workload.at_least:
        table += " WHERE {} >= {}".format(*workload.at_least)
    order = ", ".join(f"{key} NULLS FIRST" for key in workload.keys)
    return f"SELECT {keys}, {totals} FROM {table} GROUP BY {keys} ORDER BY {order}"


def polars_query(workload: Workload, table: "LazyFrame", source: str = "") -> "LazyFrame":
    import polars as pl

    if isinstance(workload, Report):
        return workload.polars_query(table, source)
    methods = {"stddev": "std", "count-distinct": "n_unique"}
    totals = [
        getattr(pl.col(column), methods.get(name, name))().alias(f"{name}_{column}")
        if column
        else pl.len()
        for name, column in workload.aggregates
    ]
    if workload.at_least:
        table = table.filter(pl.col(workload.at_least[0]) >= workload.at_least[1])
    for key in (key for key in workload.keys if "." in key):
        parent, child = key.split(".")
        table = table.with_columns(pl.col(parent).struct.field(child).alias(key))
    return table.group_by(workload.keys).agg(totals).sort(workload.keys)


def duckdb_table(workload: Workload, source: str) -> str:
    if source.endswith(".parquet"):
        return f"read_parquet('{source}{'/**/*.parquet' if os.path.isdir(source) else ''}')"
    if source.endswith(".jsonl"):
        return f"read_ndjson('{source}')"
    if isinstance(workload, Report):
        return f"read_csv('{source}', {workload.duckdb_csv})"
    return f"read_csv('{source}', delim='{workload.delimiter}', header=true)"


def polars_table(workload: Workload, source: str) -> "LazyFrame":
    import polars as pl

    if source.endswith(".parquet"):
        return pl.scan_parquet(source)
    if source.endswith(".jsonl"):
        return pl.scan_ndjson(source)
    if isinstance(workload, Report):
        return pl.scan_csv(source, **workload.polars_csv(pl))
    return pl.scan_csv(source, separator=workload.delimiter)


def run_duckdb(workload: Workload, source: str, target: str, memory: str = "") -> float:
    import duckdb

    if workload.kind != "words":
        query = duckdb_query(workload, duckdb_table(workload, source), source)
    else:
        lines = f"read_csv('{source}', columns={{'line': 'TEXT'}}, header=false, auto_detect=false)"
        words = f"SELECT unnest(string_split(line, ' ')) AS word FROM {lines}"
        query = (
            f"SELECT word, count(*) AS n FROM ({words}) WHERE word <> '' "
            "GROUP BY word ORDER BY n DESC, word"
        )
    connection = duckdb.connect()
    connection.execute("SET enable_progress_bar = false")
    if memory:
        connection.execute(f"SET memory_limit = '{memory} bytes'")
        connection.execute(f"SET temp_directory = '{target}.spilled'")
        connection.execute("SET preserve_insertion_order = false")  # As its manual advises.
    start = time.perf_counter()
    connection.execute(f"COPY ({query}) TO '{target}' (HEADER)")
    return time.perf_counter() - start


def run_polars(workload: Workload, source: str, target: str) -> float:
    import polars as pl

    start = time.perf_counter()
    if workload.kind != "words":
        query = polars_query(workload, polars_table(workload, source), source)
    else:
        lines = pl.scan_csv(source, has_header=False, schema={"word": pl.String}, quote_char=None)
        words = lines.select(pl.col("word").str.split(" ").explode()).filter(pl.col("word") != "")
        query = words.group_by("word").len().sort(["len", "word"], descending=[True, False])
    query.sink_csv(target, engine="streaming")
    return time.perf_counter() - start


PEERS: dict[str, Callable[..., float]] = {"duckdb": run_duckdb, "polars": run_polars}


def installed_peers() -> dict[str, str]:
    """Each one's name, and that with its version."""
    found = filter(importlib.util.find_spec, PEERS)
    return {peer: f"{peer} {metadata.version(peer)}" for peer in found}


if __name__ == "__main__":
    peer, name, *arguments = sys.argv[1:]
    workloads = {**BY_NAME, **REPORTS, SUMMARY.name: SUMMARY}
    print(PEERS[peer](workloads[name], *arguments))
