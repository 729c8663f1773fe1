"""`group` and `count` on text, and what they return."""

import datetime
import gzip
import io
import random
from decimal import Decimal
from fractions import Fraction
from xml.etree import ElementTree

import numpy as np
import pyarrow as pa
import pytest
import twinfold


def columns_of(table):
    made = pa.table(table)
    made.validate(full=True)
    return made.to_pydict()


def types_of(table):
    return pa.table(table).schema.types


def test_aggregates_come_in_the_order_asked(trips, running):
    table = twinfold.group(trips, by=["city"], sum=["fare"], count=True, mean="tip", **running)
    assert list(columns_of(table).items()) == [
        ("city", ["Bern", "Oslo"]),
        ("sum_fare", [7, 10.8]),
        ("count", [1, 3]),
        ("mean_tip", [None, 1]),
    ]
    assert types_of(table) == [pa.string(), pa.float64(), pa.int64(), pa.float64()]


@pytest.mark.parametrize(
    ("options", "flags"),
    [
        (
            {"by": "city,vendor", "min": "fare", "max": ["ts", 5]},
            "--by city,vendor --min fare --max ts --max 5",
        ),
        ({"by": "ts:month", "median": "fare", "round": 1}, "--by ts:month --median fare --round 1"),
        ({"quantile": {"fare": [0.25, 0.9]}}, "--quantile fare:0.25 --quantile fare:0.9"),
        ({"var": "fare", "stddev": "tip"}, "--var fare --stddev tip"),
        ({"by": 2, "first": "city", "last": "tip"}, "--by 2 --first city --last tip"),
        (
            {"by": "city", "count_distinct": "vendor", "top": 1},
            "--by city --count-distinct vendor --top 1",
        ),
        ({"by": "ts", "where": ["fare>0.1", "tip<2"]}, "--by ts --where fare>0.1 --where tip<2"),
        ({"by": "ts", "sort": "ts:desc", "limit": 2}, "--by ts --sort ts:desc --limit 2"),
        (
            {"by": 1, "no_header": True, "skip": 1, "skip_footer": 1},
            "--by 1 --no-header --skip 1 --skip-footer 1",
        ),
        (
            {"sum": "fare", "missing": "7", "comment": "Oslo,b"},
            "--sum fare --missing 7 --comment Oslo,b",
        ),
        (
            {"by": 1, "delimiter": "-", "ragged": True, "skip": 0},
            "--by 1 --delimiter - --ragged --skip 0",
        ),
    ],
)
def test_options_mean_what_the_flags_do(trips, command, tmp_path, options, flags):
    table = twinfold.group(trips, **options)
    for format in ["csv", "json", "table"]:
        expected = command("group", trips, *flags.split(), "--format", format)
        assert table.to_string(format) == expected
        assert twinfold.group(trips, output=tmp_path / "out", format=format, **options) is None
        assert (tmp_path / "out").read_text() == expected


@pytest.mark.parametrize("job", ["group", "count"])
def test_every_flag_has_a_keyword(command, trips, job):
    lines = [
        line.split()[0]
        for line in command(job, "--help-all").splitlines()
        if line.startswith("  --")
    ]
    keywords = {flag[2:].replace("-", "_") for flag in lines} - {"mpi", "help_all"}
    assert len(keywords) > 10
    assert len(getattr(twinfold, job)(trips, **dict.fromkeys(keywords))) > 0


def test_numbers_are_rounded_once(running):
    roll = random.Random(1)
    rows = [
        (roll.randrange(300), f"{roll.uniform(-1, 1):.17f}e{roll.randrange(-25, 25)}")
        for _ in range(5000)
    ]
    text = "k,x\n" + "".join(f"{key},{number}\n" for key, number in rows)
    sums = [sum(Fraction(number) for key, number in rows if key == k) for k in range(300)]
    table = twinfold.group(io.StringIO(text), by="k", sum="x", **running)
    assert table["sum_x"].tolist() == [float(total) for total in sums]


def test_numbers_beyond_a_double():
    table = twinfold.group(io.StringIO("x\n-1e400\n1e-400\n"), min="x", max="x")
    assert columns_of(table) == {"min_x": [-np.inf], "max_x": [0]}


@pytest.mark.parametrize("rows", ["", "7,1\n", "a,2.5\n", ",\n1,\n"])
@pytest.mark.filterwarnings("ignore::twinfold.InputWarning")
def test_types_do_not_depend_on_values(rows):
    options = {"by": "k", "count": True, "sum": "x", "min": "x", "median": "x", "mean": "x"}
    table = twinfold.group(io.StringIO("k,x\n" + rows), **options)
    assert types_of(table) == [pa.string(), pa.int64(), *[pa.float64()] * 4]
    table = twinfold.group(io.StringIO("k,x\n" + rows), exact=True, **options)
    assert types_of(table)[2:] == [*[pa.decimal128(38, 18)] * 3, pa.float64()]


def test_exact_numbers():
    def total(text, **options):
        return twinfold.group(io.StringIO(text), sum="x", exact=True, **options)["sum_x"][0]

    assert total("x\n9007199254740993\n0.000000000000000001\n") == Decimal(
        "9007199254740993.000000000000000001"
    )
    assert total("x\n-0.1\n-0.2\n") == Decimal("-0.3")
    assert total("x\n1e30\n0.126\n", round=2) == Decimal("1" + "0" * 30 + ".13")
    for text in ["x\n1e20\n", "x\n1e-19\n"]:
        with pytest.raises(twinfold.InputError, match="(?s)38 digits with 18 after.*round="):
            total(text)


@pytest.mark.parametrize(
    ("wanted", "arrow_type", "cells", "values"),
    [
        (int, pa.int64(), ["-3", "007", "1e3", "NA"], [-3, 7, 1000, None]),
        ("uint8", pa.uint8(), ["0", "255"], [0, 255]),
        (np.float32, pa.float32(), ["+1.5", "2"], [1.5, 2]),
        (bool, pa.bool_(), ["False", "true"], [False, True]),
        (datetime.date, pa.date32(), ["1969-12-31"], [datetime.date(1969, 12, 31)]),
        (
            "datetime",
            pa.timestamp("us"),
            ["2026-01-31T14:05+01:00"],
            [datetime.datetime(2026, 1, 31, 13, 5)],
        ),
        (pa.decimal128(5, 2), pa.decimal128(5, 2), ["-1.5"], [Decimal("-1.5")]),
        (bytes, pa.binary(), ["a"], [b"a"]),
    ],
)
def test_key_types(wanted, arrow_type, cells, values):
    table = twinfold.group(io.StringIO("\n".join(["k", *cells])), by="k", key_types={"k": wanted})
    assert (types_of(table)[0], columns_of(table)["k"]) == (arrow_type, values)


@pytest.mark.parametrize(
    ("cells", "key_types", "message"),
    [
        ("7\n007", {"k": int}, '"007" and "7" of "k" are two groups'),
        ("1.5", {"k": int}, '"1.5", which is not of its type'),
        ("256", {"k": "uint8"}, '"256", which is not of its type'),
        ("2026-01-31T10:00", {"k": "date"}, "not of its type"),
        ("1", {"count": int}, '"count", which is no key'),
        ("1", {"k": list}, "cannot have the type"),
        ("1", {"k": pa.list_(pa.int8())}, "cannot have that type"),
    ],
)
def test_wrong_key_types(cells, key_types, message):
    with pytest.raises(twinfold.Error, match=message):
        twinfold.group(io.StringIO("k\n" + cells), by="k", key_types=key_types)


def test_keys_that_are_not_utf8():
    data = b"k\nK\xf6ln\n"
    with pytest.raises(twinfold.InputError, match="not UTF-8"):
        twinfold.group(io.BytesIO(data), by="k")
    assert twinfold.group(io.BytesIO(data), by="k", encoding="windows-1252")["k"] == ["Köln"]
    with pytest.warns(twinfold.InputWarning, match="not UTF-8"):
        assert twinfold.group(io.BytesIO(data), by="k", key_types={"k": bytes})["k"] == [b"K\xf6ln"]


def test_stray_text_among_first_numbers():
    text = "k,x\na,1\nb,2\nc,tbd\n"
    with pytest.raises(twinfold.InputError, match='(?s)"tbd", which is not a number.*:text'):
        twinfold.group(io.StringIO(text), by="k", first="x")
    assert list(twinfold.group(io.StringIO(text), by="k", first="x:text")["first_x"]) == [
        "1",
        "2",
        "tbd",
    ]


def test_paths_and_globs(tmp_path):
    (tmp_path / "deep").mkdir()
    (tmp_path / "b.csv").write_text("x\n2\n")
    (tmp_path / "a.csv").write_text("x\n1\n")
    (tmp_path / "[a].txt").write_text("x\n4\n")
    (tmp_path / "deep/c.csv").write_bytes(gzip.compress(b"x\n8\n"))

    def first_and_sum(data):
        return [*columns_of(twinfold.group(data, first="x", sum="x")).values()]

    assert first_and_sum(f"{tmp_path}/*.csv") == [[1], [3]]
    assert first_and_sum(tmp_path / "**/*.csv") == [[1], [11]]
    assert first_and_sum([tmp_path / "[a].txt", io.StringIO("x\n16\n")]) == [[4], [20]]
    assert first_and_sum(tmp_path.glob("b.*")) == [[2], [2]]
    with pytest.raises(FileNotFoundError, match="no file matches"):
        twinfold.group(tmp_path / "*.tsv")


def test_errors_have_the_message_of_the_command(trips, command, tmp_path):
    def check(kinds, status, path, flags, **options):
        with pytest.raises(twinfold.Error) as raised:
            twinfold.group(path, **options)
        assert all(isinstance(raised.value, kind) for kind in kinds)
        assert f"twinfold: {raised.value}\n" == command("group", path, *flags, status=status)
        return raised.value

    error = check([twinfold.InputError, ValueError], 1, trips, ["--sum", "vendor"], sum="vendor")
    assert (error.file, error.line, error.character) == (str(trips), 2, 6)
    check([twinfold.InputError, FileNotFoundError], 1, tmp_path / "none.csv", [])
    check([twinfold.UsageError, ValueError], 2, trips, ["--sort", "x"], sort="x")
    nowhere = tmp_path / "no/out.csv"
    check([twinfold.OutputError, OSError], 1, trips, ["-o", nowhere], output=nowhere)
    if not twinfold.devices().gpus:
        check([twinfold.DeviceError, RuntimeError], 1, trips, ["--device", "gpu"], device="gpu")


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"meen": "fare"}, TypeError, "Did you mean 'mean'"),
        ({"count": "fare"}, TypeError, "it counts rows"),
        ({"sum": True}, TypeError, "sum cannot be True"),
        ({"by": [1.5]}, twinfold.UsageError, "by cannot be"),
        ({"limit": -1}, twinfold.UsageError, "limit cannot be -1"),
        ({"device": "tpu"}, twinfold.UsageError, "one of auto, cpu"),
        ({"delimiter": "ab"}, twinfold.UsageError, "one ASCII character"),
        ({"chunk_size": "much"}, twinfold.UsageError, "like 4096"),
        ({"chunk_size": "1G"}, twinfold.UsageError, "1073741824 bytes is too large"),
        ({"format": "json"}, twinfold.UsageError, "needs an output"),
    ],
)
def test_wrong_options(trips, options, error, message):
    with pytest.raises(error, match=message):
        twinfold.group(trips, **options)


@pytest.mark.parametrize("data", [None, 1.5, [1], b"trips.csv", []])
def test_wrong_inputs(data):
    with pytest.raises(twinfold.UsageError, match="input"):
        twinfold.group(data)


def test_rows_left_out_are_warned_of(capsys):
    with pytest.warns(
        twinfold.InputWarning, match='(?s)bad rows skipped: 1.*:3:1: .*"tbd"'
    ) as seen:
        table = twinfold.group(
            io.StringIO("x\n1\ntbd\n2\n"), sum="x", skip_bad_rows=True, stats=True
        )
    assert seen[0].filename == __file__
    assert (table["sum_x"][0], table.stats.bad_rows, table.stats.phases[0].records) == (3, 1, 2)
    assert capsys.readouterr().err.split()[:3] == ["phase", "device", "seconds"]


def test_count(running):
    text = "The cat, the hat.\nTHE end\n"
    table = twinfold.count(
        io.StringIO(text), words=True, ignore_case=True, strip_punctuation=True, top=2, **running
    )
    assert columns_of(table) == {"word": ["the", "cat"], "count": [3, 1]}
    assert columns_of(twinfold.count(io.StringIO("a\n\n\n"))) == {
        "line": ["", "a"],
        "count": [2, 1],
    }


def test_past_memory(running, tmp_path):
    numbers = np.arange(40_000)
    rows = pa.table({"k": numbers % 10_000, "x": numbers})
    text = "k,x\n" + "".join(f"{number % 10_000},{number}\n" for number in numbers)
    for data in [rows, io.StringIO(text)]:
        table = twinfold.group(data, by="k", median="x", memory="64K", temp_dir=tmp_path, **running)
        assert table["median_x"].tolist() == list(range(15_000, 25_000))
        spilled = "spill" in [each.phase for each in table.stats.phases]
        assert spilled == (running["device"] != "gpu")  # The limit is on the host's memory.
    with pytest.raises(twinfold.Error, match="absent"):
        twinfold.group(rows, temp_dir=tmp_path / "absent")


def test_a_long_result_goes_everywhere():
    keys = range(200_000)
    table = twinfold.group(io.StringIO("\n".join(["k", *map(str, reversed(keys))])), by="k")
    assert len(table) == len(keys)
    assert pa.table(table)["k"].num_chunks > 1
    for found in [table["k"], table.to_pandas()["k"], columns_of(table)["k"]]:
        assert list(found) == [str(key) for key in keys]
    assert repr(table).splitlines()[-2:] == ["19      1", "(the first 20 of 200,000 rows)"]


def test_data_frames_outlive_the_table(trips):
    polars = pytest.importorskip("polars")
    frame = polars.DataFrame(twinfold.group(trips, by="city", sum="tip", count=True))
    twinfold.group(trips, by="vendor")
    assert frame.rows() == [("Bern", None, 1), ("Oslo", 3.0, 3)]


def test_a_name_is_given_once(trips):
    assert twinfold.group(trips, sum=["tip", "tip"]).columns == ["sum_tip", "sum_tip_2"]


def test_in_a_notebook():
    page = twinfold.group(io.StringIO("<k>,x\n<b>,\na,1.5\n"), by="<k>", sum="x")._repr_html_()
    cells = [cell.text for cell in ElementTree.fromstring(f"<p>{page}</p>").iterfind(".//tr/*")]
    assert cells == ["<k>", "sum_x", "<b>", None, "a", "1.5"]


def test_pandas_without_pyarrow(fresh_python, trips):
    assert (
        fresh_python("""
        import sys, twinfold
        sys.modules["pyarrow"] = None
        table = twinfold.group("trips.csv", by="city", count=True, sum="tip")
        print(table.to_pandas().values.tolist())
    """)
        == "[['Bern', 1, nan], ['Oslo', 3, 3.0]]\n"
    )
