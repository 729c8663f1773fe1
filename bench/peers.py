"""Runs one workload on a peer: peers.py duckdb|polars WORKLOAD INPUT OUTPUT.

Each peer gets its streaming reader, its own choice of types and threads, and writes sorted CSV.
Prints the seconds of the query alone, without starting Python and importing the peer.
"""

import sys
import time

from workloads import BY_NAME, Workload


def run_duckdb(workload: Workload, source: str, target: str) -> float:
    import duckdb

    if workload.keys:
        keys = ", ".join(workload.keys)
        calls = {"count-distinct": "count(DISTINCT {})"}
        totals = ", ".join(
            calls.get(name, name + "({})").format(column or "*")
            for name, column in workload.aggregates
        )
        table = f"read_csv('{source}', delim='{workload.delimiter}', header=true)"
        if workload.at_least:
            table += " WHERE {} >= {}".format(*workload.at_least)
        query = f"SELECT {keys}, {totals} FROM {table} GROUP BY {keys} ORDER BY {keys}"
    else:
        lines = f"read_csv('{source}', columns={{'line': 'TEXT'}}, header=false, auto_detect=false)"
        words = f"SELECT unnest(string_split(line, ' ')) AS word FROM {lines}"
        query = (
            f"SELECT word, count(*) AS n FROM ({words}) WHERE word <> '' "
            "GROUP BY word ORDER BY n DESC, word"
        )
    connection = duckdb.connect()
    connection.execute("SET enable_progress_bar = false")
    start = time.perf_counter()
    connection.execute(f"COPY ({query}) TO '{target}' (HEADER)")
    return time.perf_counter() - start


def run_polars(workload: Workload, source: str, target: str) -> float:
    import polars as pl

    start = time.perf_counter()
    if workload.keys:
        methods = {"stddev": "std", "count-distinct": "n_unique"}
        totals = [
            getattr(pl.col(column), methods.get(name, name))().alias(f"{name}_{column}")
            if column
            else pl.len()
            for name, column in workload.aggregates
        ]
        table = pl.scan_csv(source, separator=workload.delimiter)
        if workload.at_least:
            table = table.filter(pl.col(workload.at_least[0]) >= workload.at_least[1])
        query = table.group_by(workload.keys).agg(totals).sort(workload.keys)
    else:
        lines = pl.scan_csv(source, has_header=False, schema={"word": pl.String}, quote_char=None)
        words = lines.select(pl.col("word").str.split(" ").explode()).filter(pl.col("word") != "")
        query = words.group_by("word").len().sort(["len", "word"], descending=[True, False])
    query.sink_csv(target, engine="streaming")
    return time.perf_counter() - start


PEERS = {"duckdb": run_duckdb, "polars": run_polars}

if __name__ == "__main__":
    peer, name, source_path, target_path = sys.argv[1:]
    print(PEERS[peer](BY_NAME[name], source_path, target_path))
