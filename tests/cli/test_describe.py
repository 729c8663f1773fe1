"""`describe`."""

import csv
import datetime as dt
import io
import random
from collections import Counter
from fractions import Fraction

import pytest
from conftest import lines_of, table_of
from reference_report import plain, shortest


def by_column(output):
    return {row.pop("column"): row for row in csv.DictReader(io.StringIO(output.decode()))}


def summary(kind, cells):
    present = [cell for cell in cells if cell not in ("", "NA")]
    is_number = kind in ("integer", "number")
    values = list(map(Fraction, present)) if is_number else present
    order = Fraction if is_number else str
    common = sorted(Counter(present).items(), key=lambda each: (-each[1], order(each[0])))[:3]
    return {
        "type": kind,
        "count": str(len(present)),
        "missing": str(len(cells) - len(present)),
        "distinct": str(len(set(present))),
        "min": plain(min(values)) if is_number else min(values),
        "max": plain(max(values)) if is_number else max(values),
        "mean": shortest(float(sum(values) / len(values))) if is_number else "",
        "commonest": ", ".join(f"{cell} ({count})" for cell, count in common if count > 1),
    }


def test_columns_against_plain_loops(every_way, tmp_path):
    roll = random.Random(1)

    def skewed():
        return int(roll.expovariate(0.4))

    makers = {
        "integer": lambda: str(skewed() - 3),
        "number": lambda: (
            f"{skewed()}.5" if roll.random() < 0.5 else f"{roll.randrange(10**30)}.25"
        ),
        "text": lambda: f"é {skewed()}" if roll.random() < 0.5 else f"w{roll.randrange(10**6)}",
        "date": lambda: str(dt.date(2026, 2, 3) - dt.timedelta(skewed())),
        "timestamp": lambda: f"2026-01-31T14:{skewed():02}:07",
    }
    rows = [
        {"id": str(i)}
        | {
            k: make() if roll.random() < 0.9 else roll.choice(["", "NA"])
            for k, make in makers.items()
        }
        for i in range(6000)
    ]
    (tmp_path / "t.csv").write_bytes(table_of(rows))
    found = by_column(every_way("describe", tmp_path / "t.csv", "--format", "csv"))
    kinds = {"id": "integer"} | {kind: kind for kind in makers}
    assert list(found) == list(kinds)
    assert found == {
        name: summary(kind, [row[name] for row in rows]) for name, kind in kinds.items()
    }


def test_types_of_text_from_a_pipe(twinfold):
    table = (
        b"zip;t;flag;none;fare;day\n007;9:30;true;;1,5;31.01.2026\n123;10:20;false;;tbd;1.2.2026\n"
    )
    table += b"124;9:45;true;;2,5;2.2.2026\n"
    flags = ["--format", "csv", "--date-format", "%d.%m.%Y"]
    output, remarks = twinfold.told("describe", *flags, stdin=table)
    found = by_column(output)
    assert [row["type"] for row in found.values()] == "text time boolean empty number date".split()
    assert (found["t"]["max"], found["day"]["min"], found["fare"]["mean"]) == (
        "10:20",
        "2026-01-31",
        "2",
    )
    assert ("tbd" in remarks, "3 rows" in remarks) == (True, True)


def test_types_of_parquet(twinfold, tmp_path):
    pa, parquet = map(pytest.importorskip, ["pyarrow", "pyarrow.parquet"])
    columns = {
        "integer": [3, None, 3],
        "number": [0.1, float("nan"), 0.2],
        "text": ["10", "9", None],
        "boolean": [True, None, False],
        "date": [dt.date(2026, 1, 31), None, dt.date(1969, 1, 1)],
        "other": [[1], None, [2]],
    }
    parquet.write_table(pa.table(columns), tmp_path / "t.parquet")
    found = by_column(twinfold("describe", tmp_path / "t.parquet", "--format", "csv"))
    assert [row["type"] for row in found.values()] == list(columns)
    assert [(row["missing"], row["max"]) for row in found.values()][:5] == [
        ("1", most) for most in ("3", "0.2", "9", "true", "2026-01-31")
    ]
    assert (found["number"]["mean"], found["integer"]["commonest"]) == ("0.15", "3 (2)")


def test_a_list_in_json_is_shown_as_text(twinfold):
    found = by_column(twinfold("describe", "--format", "csv", stdin=b'{"a": 1, "tags": [1]}\n'))
    assert [(row["type"], row["max"]) for row in found.values()] == [
        ("integer", "1"),
        ("text", "[...]"),
    ]


def test_where_the_lines_and_the_table_go(twinfold, trips, tmp_path):
    shown, remarks = twinfold.told("describe", trips)
    assert (b"4 rows" in shown, remarks) == (True, "")
    assert lines_of(shown)[-4].split()[:5] == ["city", "text", "4", "0", "2"]
    output, remarks = twinfold.told("describe", trips, "-o", tmp_path / "out.csv")
    assert (output, "4 rows" in remarks) == (b"", True)
    assert by_column((tmp_path / "out.csv").read_bytes())["tip"]["missing"] == "1"


def test_a_header_alone(twinfold):
    found = by_column(twinfold("describe", "--format", "csv", stdin=b"a,b\n"))
    assert [(row["type"], row["count"]) for row in found.values()] == [("empty", "0")] * 2


def test_only_unusual_numbers_are_mentioned(twinfold):
    first_line = lines_of(twinfold("describe", stdin=b"city;units;fare\nOslo;1;2,5\n"))[0]
    assert [name for name in ("city", "units", "fare") if name in first_line] == ["fare"]


def test_a_mean_needs_one_unit_and_one_infinity_at_most(twinfold):
    table = "price,up,both\n$5,1,-inf\n€7,inf,inf\n".encode()
    output, remarks = twinfold.told("describe", "--format", "csv", stdin=table)
    assert [each["mean"] for each in by_column(output).values()] == ["", "inf", ""]
    assert 'has numbers with both "$" and "€"' in remarks
