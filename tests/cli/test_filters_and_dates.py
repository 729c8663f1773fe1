"""--where and the parts of keys, against Python's own comparisons and calendar."""

import itertools
import operator
import random
from collections import Counter
from datetime import datetime, timedelta, timezone
from fractions import Fraction

import pytest
from conftest import rows_of, table_of
from reference_report import report

SIGNS = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
NUMBERS = f"0 -0 10 10.0 1e1 9.5 -10 1e-30 -1e40 1e40 {'7' * 25} {'7' * 50} -0.{'7' * 50}".split()
TEXTS = ["", "a", "ab", "b", "B", "é", "10", "01234", "NA"]
MOMENTS = ["2026-01-31", "2026-01-31T00:00:00.000001", "2026-01-31 23:59", "2026-02-01"]


def passing(command, cells, condition):
    text = table_of([{"i": i, "x": cell} for i, cell in enumerate(cells)])
    found = rows_of(command("group", "--by", "i", "--where", condition, stdin=text))
    return [cells[int(i)] for i, _ in found]


def day_of(text):
    return datetime.fromisoformat(text).date()


@pytest.mark.parametrize("sign", SIGNS)
@pytest.mark.parametrize(
    ("cells", "literal", "value_of"),
    [
        (NUMBERS, "10", Fraction),
        (NUMBERS, "7" * 50, Fraction),
        (TEXTS, "'ab'", lambda text: text.strip("'")),
        (MOMENTS, "2026-01-31", day_of),
        (MOMENTS, "2026-01-31T00:00", datetime.fromisoformat),
    ],
)
def test_comparisons(on_device, sign, cells, literal, value_of):
    expected = [cell for cell in cells if SIGNS[sign](value_of(cell), value_of(literal))]
    missing = [] if cells is TEXTS else ["", "NA"]
    assert passing(on_device, cells + missing, f"x {sign} {literal}") == expected


def test_long_lists(on_device):
    """Longer than a job may be, so they must reach the GPU as side data."""
    chosen = random.Random(1).sample(range(-3000, 3000), 1500)
    for form in ("{}", "{}e-25", "id{}"):
        cells = [form.format(i) for i in range(-3000, 3000)]
        condition = "x in " + ",".join(map(form.format, chosen))
        assert passing(on_device, cells, condition) == [form.format(i) for i in sorted(chosen)]


def moments(count):
    roll = random.Random(2)
    first = datetime(1896, 1, 1)
    return [first + timedelta(seconds=roll.randrange(210 * 365 * 86400)) for _ in range(count)]


@pytest.mark.parametrize(
    "form", [None, "%d.%m.%Y %H:%M", "%a, %B %d %Y %I:%M:%S.%f %p", "%Y%m%d%H"]
)
def test_parts_of_dates(on_device, form):
    parts = {
        "year": "%Y",
        "month": "%Y-%m",
        "day": "%F",
        "hour": "%FT%H",
        "weekday": "%u",
        "hour-of-day": "%H",
    }
    times = moments(4000)
    text = table_of([{"ts": each.strftime(form) if form else each.isoformat()} for each in times])
    flags = ["--by", ",".join(f"ts:{part}" for part in parts)]
    found = on_device("group", *flags, *(["--date-format", form] if form else []), stdin=text)
    expected = Counter(tuple(map(each.strftime, parts.values())) for each in times)
    assert found.startswith(b"ts:year,ts:month,")
    assert rows_of(found) == [[*key, str(count)] for key, count in sorted(expected.items())]


def test_extremes_of_dates_mind_their_offsets(on_device):
    roll = random.Random(3)
    groups = {
        key: [
            (day + timedelta(seconds=roll.randrange(99_999))).replace(
                tzinfo=timezone(timedelta(minutes=roll.randrange(-48, 56) * 15))
            )
            for _ in range(5)
        ]
        for key, day in enumerate(moments(300))
    }
    text = table_of([{"k": key, "ts": each.isoformat()} for key in groups for each in groups[key]])
    flags = "--by k --min ts --max ts --sort min_ts".split()
    assert rows_of(on_device("group", *flags, stdin=text)) == [
        [str(key), min(times).isoformat(), max(times).isoformat()]
        for key, times in sorted(groups.items(), key=lambda item: min(item[1]))
    ]


def test_a_warning_where_no_row_passes(on_device, trips):
    output, remarks = on_device.told("group", trips, "--where", "city = oslo")
    assert (output, remarks.count("warning: no row meets")) == (b"count\n0\n", 1)
    assert on_device.told("group", trips, "--where", "city = Oslo") == (b"count\n3\n", "")


@pytest.mark.parametrize("least", [1, 9])
def test_rows_that_pass_keep_their_order_and_numbers(on_device, least):
    """A core drops rows before it reads their numbers, but only while enough of them fail."""
    roll = random.Random(4)
    rows = [
        {
            "k": roll.choice(["a", 'b"', "c"] if i < 9000 else "ac"),
            "f": roll.randrange(10),
            "v": str(i),
        }
        for i in range(20_000)
    ]
    asked = [("--count",), ("--sum", "v"), ("--first", "v"), ("--last", "v"), ("--median", "v")]
    expected = report([row for row in rows if row["f"] >= least], lambda row: row["k"], asked)
    text = table_of([row if row["f"] >= least else {**row, "v": "bad"} for row in rows])
    flags = ["--by", "k", "--where", f"f >= {least}", *itertools.chain(*asked)]
    output, phases = on_device.phases("group", *flags, stdin=text)
    assert rows_of(output) == expected
    mapped = [int(counts["records"]) for (phase, _), counts in phases.items() if phase == "map"]
    assert sum(mapped) == len(rows)
