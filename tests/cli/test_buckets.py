"""Buckets of times and numbers, and time zones, against Python's calendar."""

import datetime as dt
import math
import random
import re
from fractions import Fraction
from zoneinfo import ZoneInfo

import pytest
from conftest import named, rows_of, table_of
from reference_report import plain

UTC = dt.timezone.utc
FIRST_STEP = dt.datetime(2000, 1, 3)


def step(form, **length):
    length = dt.timedelta(**length)
    return lambda time: (time - (time - FIRST_STEP) % length).strftime(form)


BUCKETS = {
    "year": lambda time: f"{time:%Y}",
    "quarter": lambda time: f"{time.year}-Q{(time.month + 2) // 3}",
    "month": lambda time: f"{time:%Y-%m}",
    "week": lambda time: f"{time:%G-W%V}",
    "day": lambda time: f"{time:%F}",
    "hour": lambda time: f"{time:%FT%H}",
    "minute": lambda time: f"{time:%FT%R}",
    "second": lambda time: f"{time:%FT%T}",
    "weekday": lambda time: f"{time:%u}",
    "hour-of-day": lambda time: f"{time:%H}",
    "15s": step("%FT%T", seconds=15),
    "5min": step("%FT%R", minutes=5),
    "7min": step("%FT%R", minutes=7),
    "6h": step("%FT%R", hours=6),
    "7d": step("%F", days=7),
    "2w": step("%F", weeks=2),
}


def instants():
    """Around new years, a leap day, and changes of clocks in Europe, America and Lord Howe."""
    roll = random.Random(2)
    days = "1969-12-31 2000-01-03 2021-01-03 2024-02-29 2024-12-30 2026-03-08 2026-03-29 2026-04-04"
    days += " 2026-10-25 2026-11-01 2090-03-26"
    starts = [dt.datetime.fromisoformat(day).replace(tzinfo=UTC) for day in days.split()]
    seconds = [3599, 3600, *(roll.randrange(-90_000, 90_000) for _ in range(20))]
    return [start + dt.timedelta(seconds=each) for start in starts for each in seconds]


def check_buckets(command, path, local_times, *flags):
    keys = [part for name in BUCKETS for part in ("--by", f"ts:{name}")]
    found = rows_of(command("group", path, "--by", "id", *keys, "--by", "hour(ts)", *flags))
    for row, time in zip(found, local_times, strict=True):
        time = time.replace(tzinfo=None)
        assert row[1:-1] == [*(bucket(time) for bucket in BUCKETS.values()), str(time.hour)]


def written(folder, cells):
    (folder / "t.csv").write_bytes(table_of([{"id": i, "ts": ts} for i, ts in enumerate(cells)]))
    return folder / "t.csv"


def test_parts_are_taken_as_written(on_device, tmp_path):
    times = [each.astimezone(dt.timezone(dt.timedelta(hours=-7))) for each in instants()]
    check_buckets(on_device, written(tmp_path, [each.isoformat() for each in times]), times)


@pytest.mark.parametrize("zone", ["Europe/Berlin", "America/New_York", "Australia/Lord_Howe"])
def test_a_zone_moves_only_times_with_an_offset(on_device, tmp_path, zone):
    local = [each.astimezone(ZoneInfo(zone)) for each in instants()]
    for cells in (map(dt.datetime.isoformat, instants()), (f"{each:%F %T}" for each in local)):
        check_buckets(on_device, written(tmp_path, cells), local, "--timezone", zone)


def test_typed_times_in_a_zone(on_device, tmp_path):
    pa, parquet = map(pytest.importorskip, ["pyarrow", "pyarrow.parquet"])
    times = pa.array(instants(), pa.timestamp("ms", "Asia/Kolkata"))
    parquet.write_table(pa.table({"id": range(len(times)), "ts": times}), tmp_path / "t.parquet")
    for zone, flags in [("Asia/Kolkata", []), ("Europe/Berlin", ["--timezone", "Europe/Berlin"])]:
        local = [each.astimezone(ZoneInfo(zone)) for each in instants()]
        check_buckets(on_device, tmp_path / "t.parquet", local, *flags)


@pytest.mark.parametrize(("form", "ticks"), [("unix", 1), ("unix-ms", 1000)])
def test_numbers_as_times(on_device, tmp_path, form, ticks):
    path = written(tmp_path, [int(each.timestamp()) * ticks + ticks - 1 for each in instants()])
    check_buckets(on_device, path, instants(), "--date-format", form)
    local = [each.astimezone(ZoneInfo("Europe/Berlin")) for each in instants()]
    check_buckets(on_device, path, local, "--date-format", form, "--timezone", "Europe/Berlin")


@pytest.mark.parametrize(
    "condition", ["ts >= 2026-07-01T00:00", "(ts >= '2026-07-01 00:00')", "ts > 2026-06-30"]
)
def test_a_bare_time_in_a_condition_is_in_the_zone(on_device, tmp_path, condition):
    cells = ["2026-06-30T21:59:59Z", "2026-06-30T22:00:00Z", "2026-06-30T23:59", "2026-07-01T00:00"]
    flags = ["--timezone", "Europe/Berlin", "--where", condition, "--by", "id"]
    assert rows_of(on_device("group", written(tmp_path, cells), *flags)) == [["1", "1"], ["3", "1"]]


def test_a_difference_counts_the_hour_that_clocks_skip(on_device):
    table = b"a,b\n2026-03-29T01:00,2026-03-29T04:00\n"
    flags = ["group", "--sum", "b - a"]
    assert rows_of(on_device(*flags, stdin=table)) == [["10800"]]
    assert rows_of(on_device(*flags, "--timezone", "Europe/Berlin", stdin=table)) == [["7200"]]


def test_a_time_with_an_offset_keeps_it_when_truncated(on_device):
    asked = ["a - date_trunc('hour', a)", "a - time_bucket(interval 1 hour, a)", "a - a::date"]
    asked += ["a >= date_trunc('day', a)", "hour(least(a, b))"]
    table = b"a,b\n2026-01-01T00:10+02:00,2025-12-31T23:30Z\n"
    found = on_device("group", *named("--by", asked), stdin=table)
    assert rows_of(found) == [["600", "600", "600", "true", "0", "1"]]


def test_an_aggregate_of_computed_times_is_in_utc(on_device):
    found = on_device("group", "--max", "a + interval 1 hour", stdin=b"a\n2026-01-01T00:10+02:00\n")
    assert rows_of(found) == [["2025-12-31T23:10:00"]]


def test_a_count_of_seconds_is_pointed_to_its_format(twinfold):
    assert "--date-format unix" in twinfold.fails(
        1, "group", "--by", "a:day", stdin=b"a\n1767225600\n"
    )


def test_bins_are_exact(on_device):
    widths = ["0.1", "0.5", "3", "1e3", "0.007"]
    roll = random.Random(1)
    cells = ["0.3", "-0.3", "0", "-0.0001", str(2**63), "1e40", "2.99999999999999999999999"]
    cells += [f"{roll.uniform(-9, 9):.{roll.randrange(4)}f}" for _ in range(200)]
    table = table_of([{"id": i, "v": cell} for i, cell in enumerate([*cells, "NA"])])
    keys = named("--by", [f"v:bin={width}" for width in widths])
    *found, missing = rows_of(on_device("group", "--by", "id", *keys, stdin=table))
    assert [row[1:-1] for row in found] == [
        [plain(math.floor(Fraction(cell) / width) * width) for width in map(Fraction, widths)]
        for cell in cells
    ]
    assert missing[1:-1] == [""] * len(widths)


def test_bins_sort_as_numbers_and_a_part_may_follow_an_expression(twinfold):
    found = twinfold("group", "--by", "v * 2:bin=10", stdin=b"v\n50\n-1\n10\n14\n")
    assert rows_of(found) == [["-10", "1"], ["20", "2"], ["100", "1"]]


@pytest.mark.parametrize(
    "flags",
    ["--by v:bin=0", "--by v:bin=-1", "--by v:bin=x", "--by v:0min", "--timezone Mars/Base"],
)
def test_wrong_buckets(twinfold, flags):
    assert re.split("[ :=]", flags)[-1] in twinfold.fails(
        2, "group", *flags.split(), stdin=b"v\n1\n"
    )
