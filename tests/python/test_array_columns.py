"""`group` on dicts of arrays, which stay on their device."""

import numpy as np
import pytest
import twinfold

from .test_group import columns_of

ROWS = 200_003  # Enough that a GPU plans from a sample.


def mapped_on(table):
    return {each.device for each in table.stats.phases if each.phase == "map" and each.records}


def take(kind, table, name):
    return kind.read(kind.module.from_dlpack(table.array(name)))


def sums_and_counts(keys, units):
    present, places = np.unique(keys, return_inverse=True)
    sums = np.zeros(len(present), object)
    np.add.at(sums, places, units.astype(object))
    return present, sums, np.bincount(places)


def with_one(array, value):
    """In a row that no sample has."""
    array[1] = value
    return array


ROLL = np.random.default_rng(1)
KEYS = {
    "few": ROLL.integers(-50, 50, ROWS, "i4"),
    "more than a block holds": ROLL.integers(0, 9000, ROWS, "i8"),
    "half on one": np.where(ROLL.random(ROWS) < 0.5, 7, ROLL.integers(0, 9000, ROWS)),
    "all distinct": ROLL.permutation(ROWS).astype("i4"),
    "far apart": ROLL.integers(0, 500, ROWS) * (1 << 50),
    "one outlier": with_one(ROLL.integers(0, 10, ROWS, "i4"), 5000),
    "at both ends of their type": with_one(
        ROLL.integers(-9, 0, ROWS, "i4") - -(2**31 - 1), -(2**31)
    ),
    "narrow": ROLL.integers(-128, 128, ROWS, "i1"),
}
# Each is whole units, and how many of those make 1.
VALUES = {
    "int32": (ROLL.integers(-1000, 1000, ROWS, "i4"), None),
    "int64 with an outlier": (with_one(ROLL.integers(0, 1000, ROWS), -(1 << 50)), None),
    "prices": (ROLL.integers(-999, 99999, ROWS), 100),
    "prices with a finer one": (with_one(ROLL.integers(0, 9999, ROWS) * 1000, 1), 100_000),
}


@pytest.mark.parametrize(
    ("keys", "values"),
    [*((keys, "prices") for keys in KEYS), *(("few", values) for values in VALUES)],
)
def test_sums_and_counts_come_back_on_the_same_device(kind, keys, values):
    units, per_one = VALUES[values]
    columns = {"k": kind.make(KEYS[keys]), "v": kind.make(units / per_one if per_one else units)}
    table = twinfold.group(columns, by="k", sum="v", count=True)
    present, sums, counts = sums_and_counts(KEYS[keys], units)
    assert take(kind, table, "k").dtype == KEYS[keys].dtype
    assert np.array_equal(take(kind, table, "k"), present)
    assert np.array_equal(take(kind, table, "sum_v"), (sums / (per_one or 1)).astype("f8"))
    assert np.array_equal(take(kind, table, "count"), counts)
    assert np.array_equal(table["count"], counts)
    assert {each.device for each in table.stats.phases} == {"gpu" if kind.is_gpu else "cpu"}


@pytest.mark.parametrize(
    "query",
    [
        {"by": "k", "mean": "x", "stddev": "x", "min": "x", "max": "n", "sum": "single"},
        {"by": "k,flag", "median": "x", "quantile": "n:0.9", "count_distinct": "n,single"},
        {"by": "n", "first": "x", "last": "single", "where": "x > 0"},
        {"by": "single", "sum": "n", "top": 5},
        {"by": "n", "mean": "x", "sort": "mean_x:desc", "limit": 100, "round": 2},
        {"sum": "x", "median": "single", "count": True},
        {"by": "k", "sum": "n", "where": "n < 0"},
    ],
)
@pytest.mark.filterwarnings("ignore:no row meets")
def test_arrays_give_what_their_text_does(kind, query, tmp_path):
    roll = np.random.default_rng(2)
    rows = 70_000
    arrays = {
        "k": roll.integers(0, 30, rows, "i2"),
        "flag": roll.integers(0, 2, rows, "u1"),
        "n": roll.integers(0, 3000, rows),
        "x": np.where(roll.random(rows) < 0.1, np.nan, roll.normal(size=rows)),
        "single": roll.integers(0, 900, rows).astype("f4") / 8 + 0.0625,
    }
    lines = (",".join(map(str, row)) for row in zip(*arrays.values()))
    (tmp_path / "in.csv").write_text("\n".join([",".join(arrays), *lines]))
    expected = twinfold.group(tmp_path / "in.csv", device="cpu", **query)
    table = twinfold.group({name: kind.make(each) for name, each in arrays.items()}, **query)
    assert table.to_string() == expected.to_string()
    assert mapped_on(table) == {"gpu" if kind.is_gpu else "cpu"}
    last = table.columns[-1]
    assert np.array_equal(take(kind, table, last), expected[last], equal_nan=True)


def test_numbers_that_only_the_host_can_add(kind):
    columns = {"k": kind.make([1, 1, 1, 2]), "x": kind.make([1e300, 0.25, -1e300, np.inf])}
    table = twinfold.group(columns, by="k", sum="x")
    assert list(take(kind, table, "sum_x")) == [0.25, np.inf]
    assert mapped_on(twinfold.group(columns, by="k", device="cpu")) == {"cpu"}


@pytest.mark.usefixtures("gpu")
def test_it_waits_for_the_stream_of_the_caller():
    torch = pytest.importorskip("torch")
    with torch.cuda.stream(torch.cuda.Stream()):
        keys = torch.zeros(1000, dtype=torch.int32, device="cuda")
        twinfold.group({"k": keys}, by="k")
        torch.cuda._sleep(200_000_000)
        keys += 7
        assert columns_of(twinfold.group({"k": keys}, by="k")) == {"k": [7], "count": [1000]}


def test_other_numpy_types():
    columns = {
        "text": np.array(["b", "a", "b"]),
        "names": ["é", None, "é"],
        "day": np.array(["2026-01-31", "NaT", "2026-01-31"], "M8[D]"),
        "flag": np.array([True, False, True]),
        "masked": np.ma.array([1, 2, 4], mask=[0, 0, 1]),
        "strided": np.arange(6)[::2],
        "unused": np.zeros((2, 2), complex),
    }
    table = twinfold.group(columns, by="text,names,day,flag", sum="masked,strided")
    assert table.to_string().splitlines()[1:] == ["a,,,false,2,2", "b,é,2026-01-31,true,1,4"]


@pytest.mark.parametrize(
    ("column", "message"),
    [
        (np.zeros(3), 'column "v" has 3 rows, but the first has 2'),
        (np.zeros((2, 2)), "column 'v' has 2 axes"),
        (np.zeros(2, complex), "column 'v' holds complex128"),
        (["a", 1], "column 'v' holds objects other than text"),
    ],
)
def test_wrong_columns(column, message):
    with pytest.raises(twinfold.Error, match=message):
        twinfold.group({"k": np.zeros(2), "v": column}, by="k,v")


def test_columns_that_are_no_arrays_of_numbers():
    table = twinfold.group({"t": ["a"], "k": np.ma.array([1], mask=[1])}, by="t,k")
    with pytest.raises(twinfold.UsageError, match="neither integers nor floats"):
        table.array("t")
    with pytest.raises(twinfold.UsageError, match="has a null"):
        table.array("k")
