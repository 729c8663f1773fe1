from __future__ import annotations

import os
import sys
import warnings
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, overload

from . import _core
from ._errors import InputWarning, wrong
from ._frames import Frame
from ._inputs import Data, Source, sources_of
from ._options import (
    TEXT_OPTIONS,
    Columns,
    CountOptions,
    DescribeOptions,
    GroupOptions,
    settle,
    texts,
)
from ._public import public
from ._statistics import remarks_on, statistics_of
from ._table import Path, Table

if TYPE_CHECKING:
    from typing_extensions import Unpack


def _is_typed(is_text: bool, output: Path, options: dict[str, Any]) -> bool:
    name = os.fsdecode(output).lower().rstrip("/")
    by_name = "parquet" if name.endswith((".parquet", ".pq")) else "csv"
    return not is_text or options.get("format", by_name) == "parquet"


def _lookups(tables: Any, keys: list[str]) -> list[tuple[list[Source] | Frame, str]]:
    tables = tables if isinstance(tables, (list, tuple)) else [tables]
    if len(tables) == 1 and keys:
        keys = [",".join(keys)]
    if len(tables) != len(keys):
        raise wrong("each lookup takes one on", "Give them like lookup='regions.csv', on='id'.")
    found = [sources_of(table) for table in tables]
    if any(isinstance(sources, list) and len(sources) != 1 for sources in found):
        raise wrong("a lookup names several files", "Give one file, a folder or a frame.")
    return list(zip(found, keys))


def _run(
    job: Callable[[list[Source] | Frame, dict[str, Any]], _core.Report],
    data: Data,
    output: Path | None,
    options: dict[str, Any],
) -> Table | None:
    if output is None and "format" in options:
        raise wrong("format needs an output", "Give output= too, or call to_string on the result.")
    if options.get("plot"):
        if output is None:
            raise wrong("plot needs an output", "Give output='chart.svg', or '-' to print bars.")
        options.pop("key_types", None)
    sources = sources_of(data)
    is_text = isinstance(sources, list)
    if not is_text and (needless := sorted(TEXT_OPTIONS.intersection(options))):
        raise wrong(f"{needless[0]} is for text, and this input is an Arrow table", "Leave it out.")
    # Rows go straight to the file, and are never all in memory, unless their keys change type.
    if output is not None and not ("key_types" in options and _is_typed(is_text, output, options)):
        options["output"] = os.fsencode(output)
    rows, facts = job(sources, options)

    for remark in remarks_on(facts):
        warnings.warn(remark, InputWarning, stacklevel=3)
    if options.get("stats"):
        print(statistics_of(facts), file=sys.stderr)
    table = None if rows is None else Table(rows, facts)
    if table is None or output is None:
        return table
    table.write(output, options.get("format"))
    return None


@overload
def group(
    data: Data, by: Columns | None = None, *, output: None = None, **options: Unpack[GroupOptions]
) -> Table: ...
@overload
def group(
    data: Data, by: Columns | None = None, *, output: Path, **options: Unpack[GroupOptions]
) -> None: ...
@public
def group(
    data: Data, by: Columns | None = None, *, output: Path | None = None, **options: Any
) -> Table | None:
    """Exact aggregates by key, sorted by key. The options are those of `twinfold group`.

    >>> twinfold.group("trips.csv", by=["city"], sum=["fare"], count=True)

    data
        A file, a folder, a glob, an open file or a list of those, in CSV, Parquet or JSON lines; a
        data frame; a dict of NumPy, PyTorch or CuPy arrays; or anything that has the Arrow C stream
        interface. Columns that are on a GPU are grouped there.
    by
        The key columns: a name, a number from 1, or a list. A key may be a part of its cell, like
        "ts:month" or "code:1-3". Without any, the result is one row of totals.
    count, sum, mean, min, max, median, quantile, count_distinct, var, stddev, first, last
        The aggregates, in the order given. `count=True` counts the rows, and is the default. The
        rest take columns, and `quantile` takes them like "fare:0.9" or {"fare": [0.5, 0.9]}.
    largest, smallest
        A group's extreme values, a row each, like "fare:3" or {"fare": 3}.
    let, agg
        Columns to add to the rows, like {"net": "price - discount"}, and output columns that are
        made of aggregates, like "range = max(x) - min(x)". Keys may be expressions too.
    lookup, on
        A file or a frame whose columns each row gains, and the key, like "id" or "region=id". Or a
        list of each.
    having, per, offset, total, subtotals, pivot
        Conditions on groups; keys for each of whose values `top` counts; rows to leave out; a last
        row for all the input; one for each run of leading keys; a key to spread across columns.
    timezone
        The zone of dates' parts and of times with no offset, like "Europe/Berlin".
    where, date_format
        Conditions that a row must all meet, like "fare >= 10"; the form of dates that are not ISO.
    sort, limit, top, round
        An order like "sum_fare:desc"; the rows to keep of it; the rows with the largest first
        aggregate; the places to round to.
    exact
        Gives sums, extremes and quantiles as decimals, and not rounded to float64.
    key_types
        Types for keys that are text, like {"year": int}.
    output, format
        Writes a file and returns None. The format is csv, tsv, json, jsonl, table, markdown, excel
        or parquet.
    plot
        Draws the first aggregate in `output`: a chart where that ends in .svg, and otherwise bars.
    delimiter, quote, escape, header, no_header, unnamed, encoding, skip, skip_footer, comment,
    ragged, trim, skip_bad_rows, decimal, symbol, missing, names, log
        How text is read, where it is not to be detected.
    allow_missing_columns
        A column that one of the files lacks is missing in its rows.
    device, threads, memory, gpu_memory, temp_dir, gpu_share, chunk_size, stats
        How it runs, which never changes the result. `device` is auto, cpu, gpu (or cuda) or both.
        Sizes are bytes, or like "2G".

    Raises InputError, UsageError, DeviceError or OutputError.
    """
    settled = settle("group", GroupOptions, options)
    if by is not None:
        settled["by"] = texts(by)
    settled["lookups"] = _lookups(settled.pop("lookup", []), settled.pop("on", []))
    return _run(_core.group, data, output, settled)


@overload
def count(data: Data, *, output: None = None, **options: Unpack[CountOptions]) -> Table: ...
@overload
def count(data: Data, *, output: Path, **options: Unpack[CountOptions]) -> None: ...
@public
def count(data: Data, *, output: Path | None = None, **options: Any) -> Table | None:
    """How often each line or word occurs, the most frequent first, as `twinfold count` has it.

    >>> twinfold.count("book.txt", words=True, ignore_case=True, top=20)

    data
        As for `group`. An Arrow stream must have one column, whose values are the lines.
    words, ignore_case, strip_punctuation
        Counts words and not lines; folds their case; takes punctuation from their ends.
    sort, limit, top, key_types, output, format, encoding, device, threads, memory, ...
        As for `group`.
    """
    return _run(_core.count, data, output, settle("count", CountOptions, options))


@overload
def describe(data: Data, *, output: None = None, **options: Unpack[DescribeOptions]) -> Table: ...
@overload
def describe(data: Data, *, output: Path, **options: Unpack[DescribeOptions]) -> None: ...
@public
def describe(data: Data, *, output: Path | None = None, **options: Any) -> Table | None:
    """A row for each column, with its type, counts, extremes, mean and commonest values.

    >>> twinfold.describe("trips.csv")

    It takes the data and the options of `group` for reading, running and output. The result's
    `stats.detected` says how the input was read.
    """
    return _run(_core.describe, data, output, settle("describe", DescribeOptions, options))
