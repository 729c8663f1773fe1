"""Ordered categories, durations and zones mean the same in every part of a query."""

import numpy as np
import pytest
import twinfold

pa = pytest.importorskip("pyarrow")
pd = pytest.importorskip("pandas")

SIZES = ["lo", "mid", "hi"]
# Berlin's clocks show 02:30 twice on this night.
TIMES = pd.to_datetime(["2026-10-24 23:30Z", "2026-10-25 00:30Z", "2026-10-25 01:30Z"])
FRAME = pd.DataFrame(
    {
        "i": [1, 2, 3],
        "size": pd.Categorical(SIZES, SIZES, ordered=True),
        "took": np.array([1, 2, 90], "m8[s]").astype("m8[us]"),
        "ts": TIMES.tz_convert("Europe/Berlin"),
    }
)


def ids_that_pass(place, condition, column):
    keywords = {
        "where": {"where": f"{condition} and i > 0"},
        "key": {"by": ["i", column], "having": condition},
        "extreme": {"having": condition.replace(column, f"max({column})")},
        "look-up": {"lookup": FRAME, "on": "i", "where": condition},
        "look-up key": {"lookup": FRAME, "on": "i", "by": ["i", column], "having": condition},
    }[place]
    rows = FRAME[["i"]] if "lookup" in keywords else FRAME
    return pa.table(twinfold.group(rows, **{"by": "i"} | keywords))["i"].to_pylist()


PLACES = ["where", "key", "extreme", "look-up", "look-up key"]


@pytest.mark.filterwarnings("ignore:no row meets")
@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("sign", ["<", "<=", ">", ">="])
@pytest.mark.parametrize("form", ["size {} '{}'", "'{1}' {0} size"])
def test_ordered_categories_compare_in_their_order(place, sign, form):
    for value in SIZES:
        condition = form.format(sign, value)
        expected = FRAME.query(condition).i.tolist()
        assert ids_that_pass(place, condition, "size") == expected


@pytest.mark.parametrize("expression", ["max(size) filter (where i > 0)", "arg_max(i, size)"])
def test_an_order_that_would_be_lost_is_refused(expression):
    with pytest.raises(twinfold.UsageError, match="keeps its order only"):
        twinfold.group(FRAME, agg=f"m = {expression}")


@pytest.mark.parametrize("place", PLACES)
def test_a_duration_needs_a_unit_beside_it(place):
    assert ids_that_pass(place, "took > interval '5 seconds'", "took") == [3]
    assert ids_that_pass(place, "took > 0", "took") == [1, 2, 3]
    with pytest.raises(twinfold.UsageError, match="a number that has no unit"):
        ids_that_pass(place, "took > 5", "took")


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ("ts >= '2026-10-25 01:45'", [2, 3]),
        ("ts >= 2026-10-25T01:45", [2, 3]),
        ("ts in ('2026-10-25 01:30', '2026-01-01')", [1]),
        ("ts >= '2026-10-25 01:00Z'", [3]),
    ],
)
def test_a_bare_time_is_in_its_columns_zone(place, condition, expected):
    assert ids_that_pass(place, condition, "ts") == expected


def test_computed_instants_stay_apart():
    found = twinfold.group(FRAME[["i"]], lookup=FRAME, on="i", by="ts")
    assert pa.table(found)["ts"].to_pylist() == FRAME.ts.tolist()
    found = twinfold.group(FRAME, agg="n = count(distinct coalesce(ts, ts))")
    assert pa.table(found)["n"].to_pylist() == [3]


def test_keys_of_two_kinds_are_refused():
    with pytest.raises(twinfold.UsageError, match="sets a number beside a timestamp"):
        twinfold.group(FRAME, lookup=FRAME, on="i=ts")
