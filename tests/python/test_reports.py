"""Expressions, the shape of a report, look-ups and `describe`, from Python."""

import datetime as dt
import shlex
from decimal import Decimal

import numpy as np
import pytest
import twinfold

pa = pytest.importorskip("pyarrow")

SALES = {
    "shop": [1, 2, 1, 3],
    "item": ["tea", "tea", "jam", None],
    "day": [dt.date(2026, 1, 31), dt.date(2026, 4, 1), dt.date(2026, 4, 2), dt.date(2026, 4, 3)],
    "price": [0.1, 0.2, 0.7, None],
    "units": [3, 1, 10, 2],
}


def columns(table):
    return pa.table(table).to_pydict()


@pytest.mark.parametrize(
    ("keywords", "flags"),
    [
        ({"let": "p = fare + tip", "sum": "p"}, "--let 'p = fare + tip' --sum p"),
        ({"let": {"p": "fare * 2", "q": "p + 1"}, "max": "q"}, "--max 'max_q = fare * 2 + 1'"),
        ({"agg": {"r": "max(fare) - min(tip)"}}, "--agg 'r = max(fare) - min(tip)'"),
        (
            {"agg": ["n = count(tip)", "m = n * 2"], "having": "m > 2"},
            "--agg 'n = count(tip)' --agg 'm = n * 2' --having 'm > 2'",
        ),
        ({"top": 1, "per": "city", "offset": 1}, "--top 1 --per city --offset 1"),
        ({"largest": "fare:2", "smallest": "tip:1"}, "--largest fare:2 --smallest tip:1"),
        ({"median": "fare", "total": True, "subtotals": True}, "--median fare --total --subtotals"),
        ({"pivot": "ts:quarter", "sum": "fare"}, "--pivot ts:quarter --sum fare"),
        ({"quantile": "fare:0.5,0.9"}, "--quantile fare:0.5,0.9"),
    ],
)
def test_keywords_mean_their_flags(command, trips, running, keywords, flags):
    found = twinfold.group(trips, by=["city", "vendor"], **keywords, **running)
    assert found.to_string() == command("group", trips, "--by", "city,vendor", *shlex.split(flags))


def test_floats_of_a_frame_are_exact_decimals(running):
    asked = {"revenue": "sum(price * units)", "n": "count(price)", "last": "max(day) + 1"}
    found = twinfold.group(pa.table(SALES), by="shop", agg=asked, **running)
    assert columns(found) == {
        "shop": [1, 2, 3],
        "revenue": [7.3, 0.2, None],
        "n": [2, 1, 0],
        "last": [dt.date(2026, 4, 3), dt.date(2026, 4, 2), dt.date(2026, 4, 4)],
    }
    exact = twinfold.group(pa.table(SALES), sum="x = price * units * 1e15 + 0.001", exact=True)
    assert columns(exact) == {"x": [Decimal("7500000000000000.003")]}


def test_computed_keys_are_typed(running, tmp_path):
    keys = ["y = year(day)", "big = units > 2", "m = date_trunc('month', day)", "s = upper(item)"]
    keys += ["h = units / 2"]
    options = {"by": keys, "where": "shop = 2", **running}
    found = pa.table(twinfold.group(pa.table(SALES), **options))
    (row,) = found.to_pylist()
    assert row == {
        "y": 2026,
        "big": False,
        "m": dt.date(2026, 4, 1),
        "s": "TEA",
        "h": 0.5,
        "count": 1,
    }
    assert [type(row[name]) for name in ("y", "big", "h")] == [int, bool, float]
    twinfold.group(pa.table(SALES), output=tmp_path / "out.parquet", **options)
    assert pytest.importorskip("pyarrow.parquet").read_table(
        tmp_path / "out.parquet"
    ).to_pylist() == [row]


def test_arrays_of_every_kind(kind):
    roll = np.random.default_rng(1)
    k, a, b = (roll.integers(-most, most, 5000) for most in (5, 2**56, 9))
    data = {"k": kind.make(k), "a": kind.make(a), "b": kind.make(b)}
    found = twinfold.group(
        data, by="r = abs(k) % 3", sum="s = a * b", where="a % 2 = 0 or b > k", exact=True
    )
    kept = [
        (abs(k) % 3, a * b)
        for k, a, b in zip(k.tolist(), a.tolist(), b.tolist())
        if a % 2 == 0 or b > k
    ]
    sums = [f"{key},{sum(v for r, v in kept if r == key)}" for key in range(3)]
    assert found.to_string().split() == ["r,s", *sums]


def test_a_dictionary_with_a_value_that_no_row_has(running):
    cells = pa.DictionaryArray.from_arrays([0, 2, None, 0], ["1.5", "tbd", "4"])
    found = twinfold.group(pa.table({"v": cells}), sum="s = v::number * 2", **running)
    assert columns(found) == {"s": [14]}


def test_a_lazy_frame_computes_only_the_columns_in_use():
    pl = pytest.importorskip("polars")
    frame = pl.LazyFrame(SALES).with_columns(bad=pl.col("item").cast(pl.Int64))
    found = twinfold.group(
        frame, let={"v": "price * units"}, agg={"s": "sum(v) filter (where shop = 1)"}
    )
    assert columns(found) == {"s": [7.3]}


def test_a_total_is_null_in_a_typed_key(running):
    found = twinfold.group(
        pa.table(SALES), by="shop", pivot="day:quarter", sum="units", total=True, **running
    )
    assert columns(found) == {
        "shop": [1, 2, 3, None],
        "2026-Q1": [3, None, None, 3],
        "2026-Q2": [10, 1, 2, 13],
    }


def test_lookups_take_frames_and_paths(running, tmp_path):
    shops = pa.table({"id": [1, 2], "town": ["Oslo", "Bern"]})
    (tmp_path / "towns.csv").write_text("town,country\nOslo,NO\nBern,CH\n")
    with pytest.warns(Warning, match="1 row"):
        found = twinfold.group(
            pa.table(SALES), lookup=shops, on="shop=id", by="town", sum="units", **running
        )
    assert dict(zip(*columns(found).values())) == {"Bern": 1, "Oslo": 13, None: 2}
    chain = {"lookup": [shops, tmp_path / "towns.csv"], "on": ["shop=id", "town"]}
    found = twinfold.group(pa.table(SALES).slice(0, 3), **chain, by="country", **running)
    assert columns(found) == {"country": ["CH", "NO"], "count": [1, 2]}


def test_names_logs_zones_and_charts(tmp_path):
    log = tmp_path / "access.log"
    log.write_text('::1 - - [31/Jan/2026:23:30:00 +0000] "GET / HTTP/1.1" 200 5\n')
    options = {"log": "common", "by": "time:day", "timezone": "Europe/Berlin"}
    assert twinfold.group(log, **options).to_string().split()[1] == "2026-02-01,1"
    twinfold.group(log, **options, plot=True, output=tmp_path / "chart.svg")
    assert "<polyline" in (tmp_path / "chart.svg").read_text()
    (tmp_path / "bare.csv").write_text("a,1\na,2\n")
    assert columns(twinfold.group(tmp_path / "bare.csv", names=["k", "v"], sum="v")) == {
        "sum_v": [3]
    }


def test_describe(command, trips):
    assert twinfold.describe(trips).to_string() == command("describe", trips, "--format", "csv")
    found = columns(twinfold.describe(pa.table(SALES)))
    assert found["column"] == list(SALES)
    assert found["type"] == ["integer", "text", "date", "number", "integer"]
    assert (found["missing"], found["distinct"]) == ([0, 1, 0, 1, 0], [3, 2, 4, 3, 4])


def test_errors_keep_their_kinds(trips):
    with pytest.raises(twinfold.UsageError, match=r"(?s)\^.*sqrt|sqrt.*\^"):
        twinfold.group(trips, sum="sqtr(fare)")
    with pytest.raises(twinfold.InputError, match="fare"):
        twinfold.group(trips, agg={"x": "sum(faer)"})
