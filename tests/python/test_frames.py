"""What the types of a frame mean, and which of its columns are touched."""

import datetime as dt
import io
import warnings

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import twinfold

from .test_group import columns_of


@pytest.mark.parametrize("unit", ["s", "ms", "us", "ns"])
def test_a_duration_keeps_its_unit(unit, running):
    seconds = [dt.timedelta(seconds=each) for each in (30, 120, 31)]
    table = pa.table({"wait": pa.array(seconds, pa.duration(unit))})
    found = twinfold.group(table, max="wait", sum="wait", median="wait", mean="wait", **running)
    assert pa.table(found).schema.types == [pa.duration(each) for each in (unit, unit, "ns", "ns")]
    assert found.to_string().splitlines()[1] == "PT120S,PT181S,PT31S,PT60.333333333S"


def test_durations_that_have_no_answer():
    table = pa.table({"wait": pa.array([2**62] * 2, pa.duration("ns"))})
    with pytest.raises(
        twinfold.InputError, match='"sum_wait" holds a time or a duration that does not fit'
    ):
        twinfold.group(table, sum="wait")
    with pytest.raises(twinfold.UsageError, match="holds durations\n  Ask for its stddev"):
        twinfold.group(table, var="wait")


def test_a_period_is_no_number():
    frame = pd.DataFrame({"m": pd.PeriodIndex(["2024-01", "1969-12"], freq="M")})
    found = twinfold.group(frame, by="m", max="m")
    assert found.to_string() == "m,max_m\n1969-12,1969-12\n2024-01,2024-01\n"
    assert list(found.to_pandas()["m"]) == sorted(frame["m"])
    with pytest.raises(twinfold.UsageError, match="dates or times"):
        twinfold.group(frame, sum="m")


LEVELS = ["low", "mid", "high"]
RATED = ["high", "low", None, "mid", "high"]


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame({"o": pd.Categorical(RATED, LEVELS, ordered=True)}),
        pl.DataFrame({"o": RATED}, {"o": pl.Enum(LEVELS)}),
    ],
    ids=["pandas", "polars"],
)
def test_ordered_categories_keep_their_order(frame, running):
    assert list(twinfold.group(frame, by="o", **running)["o"]) == [*LEVELS, None]
    ends = twinfold.group(frame, min="o", max="o", first="o", **running)
    assert columns_of(ends) == {"min_o": ["low"], "max_o": ["high"], "first_o": ["high"]}
    assert twinfold.group(frame, where="o >= mid", **running)["count"] == [3]
    assert twinfold.group(frame, max="o:text", **running)["max_o"] == ["mid"]
    with pytest.raises(twinfold.UsageError, match="none of the column's ordered categories"):
        twinfold.group(frame, where="o < top")


def test_batches_that_disagree_on_an_order():
    chunks = [
        pa.DictionaryArray.from_arrays([0, 1], values, ordered=True)
        for values in (["low", "high"], ["low", "mid", "high"])
    ]
    with pytest.raises(twinfold.InputError, match="disagree on the order"):
        twinfold.group(pa.table({"o": pa.chunked_array(chunks)}), max="o")


def test_dictionaries_that_together_outgrow_their_indices():
    chunks = [
        pa.DictionaryArray.from_arrays(
            pa.array(range(100), pa.int8()), [f"{letter}{i:02}" for i in range(100)]
        )
        for letter in "ab"
    ]
    found = twinfold.group(pa.table({"k": pa.chunked_array(chunks)}), by="k")
    assert columns_of(found)["k"] == chunks[0].to_pylist() + chunks[1].to_pylist()


@pytest.mark.parametrize(
    ("literal", "count"),
    [("2024-01-31T14:00", 2), ("2024-01-31T14:00Z", 3), ("2024-01-31T15:00-05:00", 1)],
)
def test_a_bare_time_is_in_the_zone_of_its_column(literal, count, running):
    local = pd.to_datetime([f"2024-01-31 {hour}:30" for hour in (13, 14, 15)])
    frame = pd.DataFrame({"ts": local.tz_localize("America/New_York")})
    assert twinfold.group(frame, where=f"ts >= {literal}", **running)["count"] == [count]


def test_rounded_integers_get_a_warning(tmp_path, running):
    frame = pl.DataFrame({"id": [2**53 + 1, 2**53]})
    for data in (frame, io.StringIO(frame.write_csv())):
        with pytest.warns(twinfold.InputWarning, match='"max_id". Give --exact or exact=True'):
            twinfold.group(data, max="id", **running)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert twinfold.group(frame, min="id", mean="id", **running)["min_id"] == [2**53]
        assert twinfold.group(frame, max="id", exact=True, **running)["max_id"] == [2**53 + 1]
        twinfold.group(frame, sum="id", output=tmp_path / "sum.csv", **running)
    assert (tmp_path / "sum.csv").read_text() == f"sum_id\n{2**54 + 1}\n"


def test_infinities_are_numbers(running):
    inf = float("inf")
    table = pa.table({"k": [*"aabbcc"], "x": [1, inf, -inf, 2, inf, -inf]})
    found = twinfold.group(table, by="k", sum="x", min="x", var="x", **running)
    assert list(columns_of(found).values())[1:] == [[inf, -inf, None], [1, -inf, -inf], [None] * 3]
    assert twinfold.group(table, where="x < inf", **running)["count"] == [4]
    assert '"sum_x": "-inf"' in found.to_string("json")


def test_an_empty_key_sorts_as_it_does_in_text(running):
    found = twinfold.group(pa.table({"k": ["10", None, "9", ""]}), by="k", **running)
    assert list(found["k"]) == ["9", "10", None, ""]


def test_only_the_columns_used_are_converted():
    frame = pd.DataFrame({"k": ["a", "b"], "odd": [1, "x"]}, pd.Index([5, 5], name="id"))
    assert columns_of(twinfold.group(frame, by="id,k"))["count"] == [1, 1]
    with pytest.raises(twinfold.InputError, match="column 'odd' has no one type"):
        twinfold.group(frame, by="odd")


def test_a_lazy_frame_computes_only_the_columns_used():
    lazy = pl.LazyFrame({"k": ["a", "b", "a"]}).with_columns(bad=pl.col("k").cast(pl.Int8))
    assert columns_of(twinfold.group(lazy, by="k")) == {"k": ["a", "b"], "count": [2, 1]}
    assert twinfold.group(lazy)["count"] == [3]
    with pytest.raises(pl.exceptions.InvalidOperationError):
        twinfold.group(lazy, sum="bad")


def test_columns_keep_their_own_chunks(running):
    def in_chunks(values, size):
        parts = [pl.Series(values[at : at + size]) for at in range(0, len(values), size)]
        return pl.concat(parts, rechunk=False)

    keys, values = [i % 3 for i in range(5000)], list(range(5000))
    frame = pl.DataFrame({"k": in_chunks(keys, 700), "v": in_chunks(values, 1100)})
    before = frame.n_chunks("all")
    found = twinfold.group(frame, by="k", sum="v", **running)
    assert list(found["sum_v"]) == [sum(values[key::3]) for key in range(3)]
    assert frame.n_chunks("all") == before


class BareStream:
    """Hides from the package that the stream is pyarrow's."""

    def __init__(self, reader):
        self.__arrow_c_stream__ = reader.__arrow_c_stream__


@pytest.mark.parametrize(
    ("second", "wrap"),
    [
        ({"k": [1, 2, 3]}, BareStream),
        ({"k": pa.array(["a"]).dictionary_encode()}, BareStream),
        ({"k": [["a"]]}, BareStream),
        ({"k": ["a"], "more": [1]}, BareStream),
        ({"k": pa.array(["a", "b"], pa.large_string())}, lambda reader: reader),
    ],
)
def test_a_batch_that_does_not_fit_its_schema(second, wrap):
    batches = [pa.record_batch({"k": ["a"]}), pa.record_batch(second)]
    reader = pa.RecordBatchReader.from_batches(batches[0].schema, iter(batches))
    with pytest.raises(twinfold.InputError, match="does not fit its schema"):
        twinfold.group(wrap(reader), by="k")
