"""Stores a generated table in another form: convert.py FORM WRITER DELIMITER INPUT OUTPUT.

Each writer keeps its defaults.
"""

import importlib
import sys
from pathlib import Path
from typing import Any

SMALL_FILES = 2000

# A request log with nested fields, made of db-benchmark's columns.
NESTED_LOG = """
    strftime(TIMESTAMP '2026-01-01' + to_seconds(id6 * 60), '%Y-%m-%dT%H:%M:%SZ') AS time,
    ['debug', 'info', 'info', 'warn', 'error'][v1] AS level,
    {method: ['GET', 'GET', 'POST', 'PUT', 'DELETE'][v1], path: '/items/' || id3,
     status: [200, 200, 200, 200, 200, 200, 200, 200,
              201, 204, 301, 304, 404, 429, 500][v2]} AS http,
    {id: id6, tags: [id1, id2]} AS user,
    v3 AS latency_ms
"""


def read(source: str, delimiter: str) -> Any:
    csv = importlib.import_module("pyarrow.csv")
    return csv.read_csv(
        source,
        parse_options=csv.ParseOptions(delimiter=delimiter),
        convert_options=csv.ConvertOptions(strings_can_be_null=True),
    )


def copy_with_duckdb(table: Any, columns: str, target: str, options: str) -> None:
    connection = importlib.import_module("duckdb").connect()
    connection.execute("SET enable_progress_bar = false")
    connection.register("given", table)
    connection.execute(f"COPY (SELECT {columns} FROM given) TO '{target}' ({options})")


def write_parquet(table: Any, writer: str, target: str, partition: str | None = None) -> None:
    parquet = importlib.import_module("pyarrow.parquet")
    if writer == "duckdb":
        options = f", PARTITION_BY ({partition})" if partition else ""
        copy_with_duckdb(table, "*", target, "FORMAT parquet" + options)
    elif writer == "polars":
        frame = importlib.import_module("polars").from_arrow(table)
        frame.write_parquet(target, partition_by=partition)
    elif partition:
        parquet.write_to_dataset(table.sort_by(partition), target, [partition])
    else:
        parquet.write_table(table, target)


def compress(codec: str, source: str, target: str) -> None:
    """As one member or frame, at the level that the codec's own command has."""
    packer = importlib.import_module("pyarrow").Codec(codec, 6 if codec == "gzip" else 3)
    Path(target).write_bytes(packer.compress(Path(source).read_bytes()))


def convert(form: str, writer: str, delimiter: str, source: str, target: str) -> None:
    if form in ("gzip", "zstd"):
        return compress(form, source, target)
    table = read(source, delimiter)
    if form == "parquet":
        write_parquet(table, writer, target)
    elif form == "sorted":
        write_parquet(table.sort_by("v3"), writer, target)
    elif form == "partitioned":
        write_parquet(table, writer, target, partition="id4")
    elif form == "small":
        Path(target).mkdir()
        rows = -(-len(table) // SMALL_FILES)
        for number in range(SMALL_FILES):
            part = table.slice(number * rows, rows)
            write_parquet(part, writer, f"{target}/{number:04}.parquet")
    else:
        copy_with_duckdb(table, NESTED_LOG if form == "log" else "*", target, "FORMAT json")


if __name__ == "__main__":
    convert(*sys.argv[1:])
