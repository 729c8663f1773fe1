"""`group` and `count` on Arrow streams."""

import datetime as dt
import random
import statistics
import zoneinfo
from collections import Counter, defaultdict
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.dataset
import pyarrow.parquet
import pytest
import twinfold

from .test_group import columns_of

TEXTS = ["", "\0", "\0\0", " ", "NA", "a", 'a,"b"\r\n', "b" * 5, "c" * 13, "long " * 4000, "é"]
INSTANTS = [
    dt.datetime(1960, 2, 29, 1, 2, 3),
    dt.datetime(2026, 10, 25, 0, 30),
    dt.datetime(2026, 10, 25, 1, 15),
]

# Each in ascending order.
COLUMNS = [
    *(
        pa.array([np.iinfo(name).min, 5, np.iinfo(name).max], name)
        for name in "int8 uint8 int16 uint16 int32 uint32 int64 uint64".split()
    ),
    pa.array(np.array([-2.5, 0, 0.1], np.float16)),
    pa.array([-np.inf, -1e30, 0, 0.1, np.inf], pa.float32()),
    pa.array([-1.7976931348623157e308, 5e-324, 0.1, 1 / 3, 1e22]),
    pa.array([False, True]),
    *(pa.array(TEXTS, kind) for kind in [pa.string(), pa.large_string(), pa.string_view()]),
    *(pa.array([b"", b"\0a", b"\xff"], kind) for kind in [pa.binary(), pa.binary_view()]),
    pa.array([b"\0\0", b"a\n"], pa.binary(2)),
    *(
        pa.array([Decimal("-12.5"), 0, Decimal("0.01")], kind(9, 2))
        for kind in [pa.decimal32, pa.decimal64, pa.decimal128]
    ),
    pa.array([Decimal(-(10**70) - 1), Decimal(7)], pa.decimal256(76, 3)),
    *(
        pa.array([dt.date(1, 1, 1), dt.date(2026, 1, 31)], kind)
        for kind in [pa.date32(), pa.date64()]
    ),
    *(
        pa.array([dt.time(0, 0, 1), dt.time(23, 59)], kind)
        for kind in [pa.time32("s"), pa.time64("ns")]
    ),
    *(pa.array(INSTANTS, pa.timestamp(*kind)) for kind in [("s",), ("ns",), ("us", "Europe/Oslo")]),
    pa.array([-5, 3], pa.duration("ms")),
    pa.DictionaryArray.from_arrays(pa.array([0, 2], pa.int8()), ["b", "unused", ""], ordered=True),
    pa.array([3, 20]).dictionary_encode(),
]


def named(column):
    return str(column.type)


def scattered(column):
    """Value i comes i + 1 times, and a null once, in batches that start inside their buffers."""
    places = [None, *(i for i in range(len(column)) for _ in range(i + 1))]
    random.Random(1).shuffle(places)
    if pa.types.is_string_view(column.type) or pa.types.is_binary_view(column.type):
        cells = pa.array(
            [None if i is None else column[i].as_py() for i in [0, *places]], column.type
        )
    else:
        cells = column.take(pa.array([0, *places]))
    return pa.Table.from_batches(pa.table({"k": cells}).slice(1).to_batches(5))


@pytest.mark.parametrize("column", COLUMNS, ids=named)
def test_keys_keep_their_type(column, running):
    found = pa.table(twinfold.group(scattered(column), by="k", **running))
    found.validate(full=True)
    assert found["k"].type == column.type
    rows = list(zip(*found.to_pydict().values()))
    rows.remove((None, 1))
    assert rows == [(value, i + 1) for i, value in enumerate(column.to_pylist())]


@pytest.mark.filterwarnings("ignore:float64 has rounded")
@pytest.mark.parametrize("column", COLUMNS, ids=named)
def test_extremes_and_distinct_values(column, running):
    table = twinfold.group(scattered(column), min="k", max="k", count_distinct="k", **running)
    (least,), (most,), (distinct,) = columns_of(table).values()
    assert distinct == len(column)
    expected = [column[0].as_py(), column[-1].as_py()]
    if isinstance(least, float):
        expected = pytest.approx([float(each) for each in expected], rel=1e-7)
    assert [least, most] == expected


def random_number(roll):
    return roll.choice(
        [
            None,
            roll.randrange(-999, 999) / 100,
            roll.random(),
            roll.gauss(0, 1) * 10.0 ** roll.randrange(-3, 3),
        ]
    )


@pytest.mark.filterwarnings("ignore:float64 has rounded")
def test_aggregates_match_exact_arithmetic(running):
    roll = random.Random(1)
    rows = [
        {
            "k": roll.choice(["", "NA", "x" * roll.randrange(20), None]),
            "j": roll.randrange(3),
            "x": random_number(roll),
            "n": roll.randrange(-(2**63), 2**63),
            "t": roll.choice([*TEXTS[:9], None]),
        }
        for _ in range(6000)
    ]
    groups = defaultdict(list)
    for row in rows:
        if row["n"] > -(2**62):
            groups[row["k"], row["j"]].append(row)
    expected = {}
    for key, own in groups.items():
        xs = [Fraction(repr(row["x"])) for row in own if row["x"] is not None]
        texts = [row["t"] for row in own if row["t"] is not None]
        numbers = [
            sum(xs),
            sum(row["n"] for row in own),
            statistics.mean(xs),
            statistics.median(xs),
            statistics.variance(xs),
            xs[0],
        ]
        expected[key] = (len(own), *map(float, numbers), texts[0], texts[-1], max(texts))

    table = twinfold.group(
        pa.Table.from_batches(pa.Table.from_pylist(rows).to_batches(1700)),
        by=["k", "j"],
        where=f"n > {-(2**62)}",
        count=True,
        sum=["x", "n"],
        mean="x",
        median="x",
        var="x",
        first=["x", "t"],
        last="t",
        max="t",
        **running,
    )
    assert {row[:2]: row[2:] for row in zip(*columns_of(table).values())} == expected
    on_gpu = sum(
        each.records for each in table.stats.phases if (each.phase, each.device) == ("map", "gpu")
    )
    assert (on_gpu > 0) == (running["device"] != "cpu")


def test_floats_are_the_decimals_that_they_print_as():
    table = pa.table({"x": [0.1] * 10 + [np.nan], "y": pa.array([0.1] * 11, pa.float32())})
    assert columns_of(twinfold.group(table, sum="x,y")) == {"sum_x": [1], "sum_y": [1.1]}
    keys = pa.table({"k": [0.0, -0.0, np.nan, None]})
    assert columns_of(twinfold.group(keys, by="k")) == {"k": [0, None], "count": [2, 2]}


def test_exact_sums_have_the_scale_of_their_column():
    table = pa.table(
        {"n": [2**63 - 1] * 3, "d": pa.array([Decimal("0.05")] * 3), "b": [True, False, True]}
    )
    found = pa.table(twinfold.group(table, sum="n,d,b", exact=True))
    assert [kind.scale for kind in found.schema.types] == [0, 2, 0]
    assert found.to_pylist() == [{"sum_n": 3 * (2**63 - 1), "sum_d": Decimal("0.15"), "sum_b": 2}]


@pytest.mark.parametrize("zone", [None, "UTC", "-03:30", "Europe/Oslo", "America/New_York"])
def test_parts_of_timestamps_are_in_their_zone(zone, running):
    start = dt.datetime(2026, 10, 23, tzinfo=dt.timezone.utc)
    instants = [start + dt.timedelta(minutes=17 * i, microseconds=i) for i in range(1000)]
    local = (
        dt.timezone(-dt.timedelta(hours=3.5))
        if zone == "-03:30"
        else zoneinfo.ZoneInfo(zone or "UTC")
    )
    hours = [each.astimezone(local).strftime("%Y-%m-%dT%H") for each in instants]
    table = pa.table({"ts": pa.array(instants, pa.timestamp("us", zone))})
    found = twinfold.group(table, by="ts:hour", where="ts >= 2026-10-25", **running)
    assert dict(zip(*columns_of(found).values())) == Counter(
        hour for hour in hours if hour >= "2026-10-25"
    )


@pytest.mark.parametrize(
    ("condition", "rows"),
    [
        ("t = ''", [0]),
        ("t = NA", [2]),
        ("t is missing", [1]),
        ("t in '',b", [0, 3]),
        ("flag = True", [0, 3]),
        ("flag = 0", [1]),
        ("day < 2026-01-03", [0, 1]),
        ("x is not missing", [0, 3]),
        ("x >= 0.3", [3]),
    ],
)
def test_conditions(condition, rows, running):
    table = pa.table(
        {
            "row": range(4),
            "t": ["", None, "NA", "b"],
            "flag": [True, False, None, True],
            "day": [dt.date(2026, 1, day) for day in range(1, 5)],
            "x": [0.1, None, np.nan, 0.3],
        }
    )
    assert (
        list(twinfold.group(table, by="row,t,day,flag", where=condition, **running)["row"]) == rows
    )


def test_dictionaries_that_differ_between_batches():
    batches = [
        pa.record_batch({"k": pa.array(texts).dictionary_encode()})
        for texts in [["b", "a"], ["c", "b"]]
    ]
    table = twinfold.group(pa.Table.from_batches(batches), by="k")
    assert columns_of(table) == {"k": ["a", "b", "c"], "count": [1, 2, 1]}


def test_pandas_in_and_out():
    sizes = pd.CategoricalDtype(["small", "large"], ordered=True)
    frame = pd.DataFrame(
        {"size": pd.Series(["small", "large", "small"], dtype=sizes), "x": [1, 2, 4]}
    )
    found = twinfold.group(frame, by="size", sum="x").to_pandas()
    assert (found["size"].dtype, found.values.tolist()) == (sizes, [["small", 5], ["large", 2]])


def test_polars_in_and_out():
    pl = pytest.importorskip("polars")
    frame = pl.DataFrame(
        {
            "s": ["b" * 20, "a", "a"],
            "c": ["u", "v", "v"],
            "e": ["y", "x", "x"],
            "unread": [[1], [], None],
            "none": None,
        },
        schema_overrides={"c": pl.Categorical, "e": pl.Enum(["y", "x"])},
    )
    found = pl.DataFrame(twinfold.group(frame, by="s,c,e,none"))
    assert found.rows() == [("a", "v", "x", None, 2), ("b" * 20, "u", "y", None, 1)]
    assert found.dtypes[:4] == frame.drop("unread").dtypes
    assert columns_of(twinfold.count(frame["c"])) == {"line": ["v", "u"], "count": [2, 1]}


def test_a_stream_is_read_batch_by_batch(running):
    most_held = 0

    def batches():
        nonlocal most_held
        for _ in range(100):
            batch = pa.record_batch({"x": pa.repeat(1, 10_000)})
            most_held = max(most_held, pa.total_allocated_bytes() - before)
            yield batch

    before = pa.total_allocated_bytes()
    reader = pa.RecordBatchReader.from_batches(pa.schema({"x": pa.int64()}), batches())
    assert twinfold.group(reader, sum="x", **running)["sum_x"] == [1e6]
    assert 0 < most_held < 10 * 80_000


def test_parquet(tmp_path):
    table = pa.table({"unread": [[1], [2], [3]], "k": ["a", "b", "a"], "x": [1, 2, 4]})
    for name in "ab":
        pa.parquet.write_table(table, tmp_path / f"{name}.parquet")
    expected = {"k": ["a", "b"], "sum_x": [10, 4]}
    assert columns_of(twinfold.group(tmp_path / "*.parquet", by=2, sum="x")) == expected
    assert columns_of(twinfold.group(pa.dataset.dataset(tmp_path), by="k", sum="x")) == expected
    assert columns_of(twinfold.group(tmp_path / "a.parquet")) == {"count": [3]}
    pa.parquet.write_to_dataset(table, tmp_path / "parts.parquet", partition_cols=["k"])
    assert list(twinfold.group(tmp_path / "parts.parquet", by="k", max="x")["max_x"]) == [4, 2]
    with pytest.raises(FileNotFoundError):
        twinfold.group(tmp_path / "none.parquet")


def test_no_rows(running):
    table = pa.table({"k": pa.array([], pa.date32()), "x": pa.array([], pa.int8())})
    assert pa.table(twinfold.group(table, by="k", **running)).schema.types == [
        pa.date32(),
        pa.int64(),
    ]
    assert columns_of(twinfold.group(table, count=True, sum="x", **running)) == {
        "count": [0],
        "sum_x": [None],
    }
    assert twinfold.group(pa.table({"x": [None] * 700}), **running)["count"] == [700]


def test_count(running):
    texts = pa.chunked_array([["a b", None, ""], ["A b", "a b"] * 600])
    assert columns_of(twinfold.count(texts, **running)) == {
        "line": ["a b", "A b", ""],
        "count": [601, 600, 1],
    }
    words = twinfold.count(pa.table({"t": texts}), words=True, ignore_case=True, **running)
    assert columns_of(words) == {"word": ["a", "b"], "count": [1201, 1201]}
    days = pa.chunked_array([[dt.date(2026, 1, 31)] * 2])
    assert columns_of(twinfold.count(days, **running)) == {
        "line": [dt.date(2026, 1, 31)],
        "count": [2],
    }


def test_typed_keys_as_text_and_as_arrays(tmp_path):
    table = pa.table(
        {
            "ts": pa.array([1_500, None], pa.timestamp("ms", "+01:00")),
            "day": [dt.date(2026, 1, 31), None],
            "flag": [True, None],
            "t": ["", None],
            "x": [1e-7, None],
            "n": pa.array([1, 2], pa.uint8()),
        }
    )
    twinfold.group(table, by=table.column_names, output=tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text().splitlines()[1:] == [
        '1970-01-01T01:00:01.5+01:00,2026-01-31,true,"",0.0000001,1,1',
        ",,,,,2,1",
    ]
    found = twinfold.group(table, by=table.column_names)
    assert [str(found[name].dtype) for name in table.column_names] == [
        "datetime64[ms]",
        "datetime64[D]",
        "float64",
        "object",
        "float64",
        "uint8",
    ]
    assert found["day"].tolist() == [dt.date(2026, 1, 31), None]


def test_the_first_bad_row_is_named(running):
    days = ["2026-01-31"] * 50_000
    days[20_001] = days[30_000] = "soon"
    table = pa.Table.from_batches(pa.table({"day": days}).to_batches(7000))
    with pytest.raises(
        twinfold.InputError, match='<Table>: the row at index 20001: column "day" holds "soon"'
    ):
        twinfold.group(table, by="day:month", **running)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by": "txet"}, 'no column "txet"\n  The nearest names are "text"'),
        ({"sum": "text"}, '"text" holds text, where numbers are needed'),
        ({"mean": "day"}, '"day" holds dates or times'),
        ({"by": "list"}, '"list" holds neither'),
        ({"by": "text:year"}, "index 0: .* not an ISO date"),
        ({"by": "day", "key_types": {"day": str}}, "has a type already"),
        ({"delimiter": ";"}, "delimiter is for text"),
    ],
)
def test_wrong_queries(options, message):
    table = pa.table({"text": ["1"], "day": [dt.date(2026, 1, 31)], "list": [[1]]})
    with pytest.raises(twinfold.Error, match=message):
        twinfold.group(table, **options)


def test_wrong_streams():
    def batches():
        yield pa.record_batch({"x": [1]})
        raise OSError("the disk is gone")

    with pytest.raises(twinfold.InputError, match="the disk is gone"):
        twinfold.group(pa.RecordBatchReader.from_batches(pa.schema({"x": pa.int64()}), batches()))
    with pytest.raises(twinfold.InputError, match="it has 2 columns"):
        twinfold.count(pa.table({"a": [1], "b": [2]}))
    with pytest.raises(twinfold.InputError, match="not in its dictionary"):
        twinfold.group(
            pa.table({"k": pa.DictionaryArray.from_arrays([1], ["a"], safe=False)}), by="k"
        )
