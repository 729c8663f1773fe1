"""Random tables, and the ways in which other programs store them."""

import datetime
import decimal
import json
import random

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest

WORDS = ["Oslo", "Bern", "007", "Zürich", "a,b", 'say "hi"', "two\nlines", "東京", "x" * 70, "a\\b"]
EPOCH = datetime.datetime(2020, 1, 1)


def random_table(seed, rows=None):
    """With runs, nulls, and columns of few and of many values."""
    rng = random.Random(seed)
    rows = rows or rng.choice([1, 7, 300, 5000])

    def column(kind, draw):
        nulls, repeats = rng.choice([0, 0, 0.1, 0.9]), rng.choice([0, 0.5, 0.99])
        cells = [draw()]
        while len(cells) < rows:
            fresh = None if rng.random() < nulls else draw()
            cells.append(cells[-1] if rng.random() < repeats else fresh)
        return pa.array(cells, kind)

    def integer(bits):
        return rng.randrange(-(2 ** (bits - 1)), 2 ** (bits - 1)) >> rng.randrange(bits)

    return pa.table(
        {
            "city": column(pa.string(), lambda: rng.choice(WORDS)),
            "user": column(pa.string(), lambda: f"u{rng.randrange(rows)}" * rng.randint(1, 3)),
            "tiny": column(pa.int8(), lambda: integer(8)),
            "small": column(pa.int32(), lambda: rng.randrange(-5, 40)),
            "big": column(pa.int64(), lambda: integer(64)),
            "huge": column(pa.uint64(), lambda: rng.getrandbits(64)),
            "real": column(pa.float64(), lambda: integer(20) / 8),
            "price": column(pa.decimal128(9, 2), lambda: decimal.Decimal(integer(24)).scaleb(-2)),
            "wide": column(pa.decimal128(30, 4), lambda: decimal.Decimal(integer(80)).scaleb(-4)),
            "flag": column(pa.bool_(), lambda: rng.random() < 0.3),
            "day": column(pa.date32(), lambda: EPOCH.date() + datetime.timedelta(integer(10))),
            "at": column(pa.timestamp("us"), lambda: EPOCH + datetime.timedelta(0, integer(26))),
            "row": pa.array(range(rows), pa.int64()),
        }
    )


def with_pyarrow(table, path, rng):
    options = {
        "compression": rng.choice(["none", "snappy", "gzip", "brotli", "lz4", "zstd"]),
        "data_page_version": rng.choice(["1.0", "2.0"]),
        "data_page_size": rng.choice([64, 2000, 1 << 20]),
        "write_batch_size": rng.choice([13, 1024]),
        "row_group_size": rng.choice([111, 1500, None]),
        "dictionary_pagesize_limit": rng.choice([100, 3000, None]),
        "write_statistics": rng.random() < 0.8,
        "write_page_checksum": rng.random() < 0.5,
        "store_schema": rng.random() < 0.5,
        "store_decimal_as_integer": rng.random() < 0.5,
        "use_deprecated_int96_timestamps": rng.random() < 0.3,
    }
    if rng.random() < 0.5:
        texts = ["PLAIN", "DELTA_LENGTH_BYTE_ARRAY", "DELTA_BYTE_ARRAY"]
        integers = ["PLAIN", "DELTA_BINARY_PACKED", "BYTE_STREAM_SPLIT"]
        choices = dict.fromkeys(["city", "user"], texts)
        choices |= dict.fromkeys(["tiny", "small", "big", "huge", "day", "row"], integers)
        choices |= {"real": ["PLAIN", "BYTE_STREAM_SPLIT"], "flag": ["PLAIN", "RLE"]}
        choices |= {"wide": ["PLAIN", "DELTA_BYTE_ARRAY", "BYTE_STREAM_SPLIT"]}
        options["use_dictionary"] = False
        options["column_encoding"] = {name: rng.choice(among) for name, among in choices.items()}
    pq.write_table(table, path, **options)


def with_polars(table, path, rng):
    pytest.importorskip("polars").from_arrow(table).write_parquet(
        path,
        compression=rng.choice(["uncompressed", "snappy", "gzip", "brotli", "lz4", "zstd"]),
        row_group_size=rng.choice([111, 1500, None]),
        data_page_size=rng.choice([200, None]),
    )


def with_duckdb(table, path, rng):
    database = pytest.importorskip("duckdb").connect()
    database.register("source", table)
    codec = rng.choice(["uncompressed", "snappy", "gzip", "brotli", "lz4_raw", "zstd"])
    database.execute(
        f"COPY source TO '{path}' (FORMAT parquet, COMPRESSION {codec}, ROW_GROUP_SIZE 2048, "
        f"PARQUET_VERSION {rng.choice(['v1', 'v2'])})"
    )


PARQUET_WRITERS = {"pyarrow": with_pyarrow, "polars": with_polars, "duckdb": with_duckdb}


def write_csv(table, path):
    pyarrow.csv.write_csv(table, path)
    return path


def write_json_lines(table, path, rng):
    """Lines differ in their spacing, their escapes, the order of their fields, and their nulls."""

    def value_of(cell):
        if isinstance(cell, decimal.Decimal):
            return f"{cell:f}"
        return json.dumps(cell, default=str, ensure_ascii=rng.random() < 0.5)

    with path.open("w") as out:
        for row in table.to_pylist():
            gap = rng.choice(["", " "])
            fields = [
                f'"{name}":{gap}{value_of(cell)}'
                for name, cell in row.items()
                if cell is not None or rng.random() < 0.5
            ]
            if rng.random() < 0.2:
                fields.append('"other": {"city": [1, {"row": "}"}]}')
                rng.shuffle(fields)
            out.write("{" + f",{gap}".join(fields) + "}\n")
    return path


def random_queries(rng, rows, count):
    """Arguments whose output does not depend on how the table is stored."""
    keys = ["city", "user", "small", "tiny", "big", "day", "at:month", "flag", "city,small"]
    numbers = ["tiny", "small", "big", "huge", "real", "price", "wide"]
    conditions = [
        "city = Oslo",
        "city != Bern",
        "user contains 1",
        "city in Bern,東京",
        "small >= 20",
        "big < 0",
        "huge > 9223372036854775807",
        "real <= 0.5",
        "price > 1.25",
        "wide < -1",
        "day >= 2020-02-01",
        "at < 2020-01-01T00:10:00",
        "small is missing",
        "city is not missing",
        f"row > {rng.randrange(rows)}",
        f"row = {rng.randrange(rows)}",
    ]
    for _ in range(count):
        query = ["--by", rng.choice(keys), "--count"] if rng.random() < 0.9 else ["--count"]
        for aggregate in rng.sample(["sum", "mean", "min", "max", "median", "count-distinct"], 3):
            query += [f"--{aggregate}", rng.choice(numbers)]
        query += [f"--{rng.choice(['first', 'last'])}", rng.choice(["user", "row"])]
        for condition in rng.sample(conditions, rng.choice([0, 0, 1, 1, 2])):
            query += ["--where", condition]
        yield [*query, "--format", "json"]


def answer_of(output):
    """The rows in any order, with numbers by their value and keys by their text."""

    def exact(digits):
        return decimal.Decimal(digits)

    def plain(cell):
        if isinstance(cell, decimal.Decimal):
            return f"{cell:f}".rstrip("0").rstrip(".") if "." in f"{cell:f}" else f"{cell:f}"
        return "" if cell is None else str(cell).lower() if isinstance(cell, bool) else cell

    rows = json.loads(output, parse_float=exact, parse_int=exact)
    return sorted([plain(cell) for cell in row.values()] for row in rows)
