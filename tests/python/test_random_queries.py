"""Seeded queries on seeded tables, as text and as frames, beside exact fractions."""

import csv
import random
import sys
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import pyarrow as pa
import pytest
import twinfold

sys.path.append(str(Path(__file__).parents[1] / "cli"))
from reference_report import aggregate  # noqa: E402

FLAGS = "sum mean min max var stddev first last median quantile count_distinct".split()

# By name: a value for the row at some part of the table, and its type in a frame.
NUMBERS = {
    "small": (lambda roll, _: roll.randrange(-5, 100), pa.int16()),
    "wide": (lambda roll, _: roll.randrange(-(2**63), 2**63), pa.int64()),
    "unsigned": (lambda roll, _: roll.randrange(2**64), pa.uint64()),
    "prices": (lambda roll, _: roll.randrange(-999, 99999) / 100, pa.float64()),
    "ever finer": (lambda roll, part: round(roll.uniform(0, 99), int(part * 9)), pa.float64()),
    "ever larger": (lambda roll, part: roll.randrange(10 ** int(1 + part * 18)), pa.int64()),
    "doubles": (lambda roll, _: roll.gauss(0, 1), pa.float64()),
    "far apart": (lambda roll, _: roll.random() * 10.0 ** roll.randrange(-60, 60), pa.float64()),
    "decimals": (lambda roll, _: Decimal(roll.randrange(10**24)) / 1000, pa.decimal128(30, 3)),
}
KEYS = [
    (lambda key: key * 7 - 20, pa.int32()),
    (lambda key: key * 1_000_000_007, pa.int64()),
    (lambda key: f"id{key:05}", pa.string()),
    (lambda key: f"k{'-' * (key % 40)}{key}", pa.string_view()),
    (lambda key: f"https://example.org/{'p' * (key % 7 * 50)}{key}", pa.large_string()),
    (lambda key: f"c{key}", pa.dictionary(pa.int32(), pa.string())),
]


def random_table(roll):
    rows = roll.choice([1, 30, 1025, 2500])
    columns = {}
    for name in "kj":
        (spell, kind), count = roll.choice(KEYS), roll.choice([1, 4, 60, 600])
        columns[name] = pa.array([spell(roll.randrange(count)) for _ in range(rows)], kind)
    for name in "vw":
        (make, kind), nulls = NUMBERS[roll.choice(list(NUMBERS))], roll.choice([0, 0, 0.02, 0.7])
        values = [None if roll.random() < nulls else make(roll, i / rows) for i in range(rows)]
        columns[name] = pa.array(values, kind)
    return pa.Table.from_batches(pa.table(columns).to_batches(roll.choice([700, rows])))


def expected_rows(table, keys, asked, least, sorts):
    groups = {} if keys else {(): []}
    for row in table.to_pylist():
        if least is None or (row["w"] is not None and Fraction(str(row["w"])) >= least):
            groups.setdefault(tuple(row[key] for key in keys), []).append(row)

    def cell(members, flag, column):
        cells = ["" if row[column] is None else str(row[column]) for row in members]
        return aggregate("--" + flag.replace("_", "-"), cells, "0.9")

    rows = [
        [*map(str, key), *(cell(groups[key], *each) for each in asked), str(len(groups[key]))]
        for key in sorted(groups)
    ]
    if sorts:
        rows.sort(key=lambda row: (row[len(keys)] == "", -Fraction(row[len(keys)] or 0)))
    return rows


@pytest.mark.filterwarnings("ignore:no row meets")
@pytest.mark.parametrize("seed", range(40))
def test_text_and_frames_match_exact_fractions(seed, running, tmp_path):
    roll = random.Random(seed)
    table = random_table(roll)
    keys = roll.sample("kj", roll.randrange(3))
    asked = [(flag, roll.choice("vw")) for flag in roll.sample(FLAGS, roll.randrange(1, 5))]
    least, sorts = roll.choice([None, None, 3]), roll.random() < 0.4
    query = {flag: f"{name}:0.9" if flag == "quantile" else name for flag, name in asked}
    query |= {"count": True, "where": least and f"w >= {least}"}
    query |= {"sort": f"{len(keys) + 1}:desc" if sorts else None}
    expected = expected_rows(table, keys, asked, least, sorts)

    with open(tmp_path / "in.csv", "w") as text:
        writer = csv.DictWriter(text, table.column_names)
        writer.writeheader()
        writer.writerows(table.to_pylist())
    for data in (tmp_path / "in.csv", table):
        for memory in (None, "100K"):
            twinfold.group(data, keys, **query, **running, memory=memory, output=tmp_path / "o.csv")
            with open(tmp_path / "o.csv") as found:
                assert list(csv.reader(found))[1:] == expected, (type(data), memory)
