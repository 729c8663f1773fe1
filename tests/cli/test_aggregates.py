"""Quantiles, spreads, distinct counts and picks, against plain loops and against pandas."""

import io
import json
import random
from fractions import Fraction

import pytest
from conftest import rows_of, table_of
from reference_report import OF_NUMBERS, flags_of, report


def any_number(roll):
    """Every length and scale that has a path of its own, with repeats and missing cells."""
    sign = roll.choice(["", "-"])
    digits = str(
        roll.randrange(1, 10 ** roll.choice([1, 2, 8, 17, 18, 19, 20, 36, 37, 38, 39, 60]))
    )
    return roll.choice(
        [
            f"{sign}{roll.randrange(100)}.{roll.randrange(1000):03}",
            f"{sign}0.00{roll.randrange(1000)}",
            f"{sign}{digits}",
            f"{sign}{digits}e{roll.randrange(-70, 30)}",
            roll.choice(["0", "-0.0", "5", "5.00", "1" * 45, "", "NA"]),
        ]
    )


@pytest.mark.parametrize(
    "asked",
    [
        [(flag, "v") for flag in OF_NUMBERS],
        [("--median", "v"), ("--count",), *((flag, "v") for flag in OF_NUMBERS)],
        [("--count-distinct", "v"), ("--var", "w"), ("--median", "v"), ("--max", "w")],
        [("--quantile", f"{column}:{part}") for column in "vw" for part in (0, 0.1, 0.999, 1)],
        [("--sum", "w"), ("--quantile", "v:0.333333333333333333"), ("--count",)],
        [("--median", "v"), ("--median", "w"), ("--stddev", "v"), ("--sum", "w")],
    ],
)
def test_numbers_of_every_size(on_device, asked):
    roll = random.Random(4)
    rows = [
        {"k": f"g{int(roll.expovariate(0.01))}", "v": any_number(roll), "w": any_number(roll)}
        for _ in range(1500)
    ]
    flags = ["--by", "k", *flags_of(asked), "--chunk-size", "4K"]
    found = on_device("group", *flags, stdin=table_of(rows))
    assert rows_of(found) == report(rows, lambda row: row["k"], asked)


def test_spreads_round_once(on_device):
    """About one group in a hundred lies too near the middle of two doubles for the estimate."""
    roll = random.Random(5)
    rows = [{"k": f"g{i // 3}", "v": f"{roll.uniform(-9, 99):.4f}"} for i in range(6000)]
    asked = [("--var", "v"), ("--stddev", "v")]
    found = on_device("group", "--by", "k", *flags_of(asked), stdin=table_of(rows))
    assert rows_of(found) == report(rows, lambda row: row["k"], asked)


@pytest.mark.parametrize("distinct", [9_000, 10**9])
def test_groups_that_span_many_ranges(on_device, distinct):
    roll = random.Random(6)
    keys = ["hot"] * 30 + ["warm" * 70] * 8 + ["mild"] * 3
    rows = [
        {
            "k": roll.choice(keys) if roll.random() < 0.8 else f"m{roll.randrange(900)}",
            "v": f"{roll.randrange(distinct) - 999}e-2",
        }
        for _ in range(24_000)
    ]
    asked = [("--count",), ("--median", "v"), ("--count-distinct", "v"), ("--stddev", "v")]
    asked += [("--quantile", "v:0.01"), ("--quantile", "v:1"), ("--last", "v")]
    text = table_of(rows)
    expected = report(rows, lambda row: row["k"], asked)
    assert rows_of(on_device("group", "--by", "k", *flags_of(asked), stdin=text)) == expected
    largest = on_device("group", "--by", "k", *flags_of(asked), "--top", 1, stdin=text)
    assert rows_of(largest) == expected[:1]
    [[_, *totals]] = report(rows, lambda row: "", asked)
    assert rows_of(on_device("group", *flags_of(asked), stdin=text)) == [totals]


def test_texts_of_every_length(on_device, tmp_path):
    """The later files have texts too long for the lanes that the first one's start asks for."""
    roll = random.Random(7)
    rows = [
        {
            "k": f"g{roll.randrange(300)}",
            "t": "".join(roll.choices('ab,"é\0', k=roll.randrange(8 if i < 1000 else 30))),
        }
        for i in range(3000)
    ]
    paths = [tmp_path / f"{i}.csv" for i in range(3)]
    for i, path in enumerate(paths):
        path.write_bytes(table_of([{"k": "g0", "t": "a"}, *rows[1000 * i : 1000 * (i + 1)]]))
    groups = {}
    for path in paths:
        for key, text in rows_of(path.read_bytes()):
            groups.setdefault(key, []).extend([text] if text else [])
    expected = [
        [key, min(texts), max(texts), texts[0], texts[-1]] for key, texts in sorted(groups.items())
    ]
    flags = "--by k --min t --max t --first t --last t --chunk-size 2K".split()
    assert rows_of(on_device("group", *paths, *flags)) == expected
    found = rows_of(on_device("group", *paths, *flags, "--count-distinct", "t"))
    assert found == [[*row, str(len(set(groups[row[0]])))] for row in expected]


@pytest.mark.parametrize("column", ["sum_v", "median_v", "first_t", "k"])
@pytest.mark.parametrize("limit", [7, 11_000])
def test_orders(on_device, column, limit):
    roll = random.Random(8)
    rows = [
        {"k": str(i), "v": roll.choice(["", "1e30", "-2.5", str(i % 97)]), "t": f"t{i % 13}"}
        for i in roll.sample(range(12_000), 12_000)
    ]
    if column == "k":  # Then each group is one entry, which takes another path.
        rows = [{**row, "v": row["v"].replace("e30", "")} for row in rows]
    cell = {"sum_v": "v", "median_v": "v", "first_t": "t", "k": "k"}[column]
    kind = str if cell == "t" else Fraction
    rows.sort(key=lambda row: int(row["k"]))
    expected = sorted(
        (row for row in rows if row[cell]), key=lambda row: kind(row[cell]), reverse=True
    )
    expected += [row for row in rows if not row[cell]]
    flags = ["--median" if column == "median_v" else "--sum", "v", "--first", "t"]
    order = ["--sort", f"{column}:desc", "--limit", limit]
    roll.shuffle(rows)
    found = rows_of(on_device("group", "--by", "k", *flags, *order, stdin=table_of(rows)))
    assert [row[0] for row in found] == [row["k"] for row in expected[:limit]]


def test_json_has_numbers_as_numbers(on_device):
    text = b"n,code,day\n1.50,007,2026-01-31\n2,010,2025-01-31\n"
    flags = "--first n,code --min day --median n --format json".split()
    assert json.loads(on_device("group", *flags, stdin=text)) == [
        {"first_n": 1.5, "first_code": "007", "min_day": "2025-01-31", "median_n": 1.75}
    ]


@pytest.mark.parametrize(
    ("name", "keys", "number", "text", "where", "query"),
    [
        ("diamonds", "cut,color", "carat", "clarity", "price >= 1000", "price >= 1000"),
        ("flights", "dest", "distance", "carrier", "origin in EWR,JFK", "origin in ('EWR', 'JFK')"),
        ("credit_data", "Records,Time", "Income", "Job", "Debt != 0", "Debt != 0 and Debt == Debt"),
    ],
)
def test_public_tables_beside_pandas(
    on_device, public_data, name, keys, number, text, where, query
):
    pandas = pytest.importorskip("pandas")
    path = public_data / f"tables/{name}.csv.gz"
    groups = pandas.read_csv(path).query(query).groupby(keys.split(","))
    numbers, texts = groups[number], groups[text]
    expected = {
        **{(f"--{each}", number): numbers.agg(each) for each in ("median", "var", "first", "last")},
        ("--stddev", number): numbers.std(),
        ("--quantile", f"{number}:0.9"): numbers.quantile(0.9),
        ("--count-distinct", text): texts.nunique(),
        ("--first", text): texts.first(),
        ("--min", text): texts.agg(lambda cells: cells.dropna().min()),
        ("--max", text): texts.agg(lambda cells: cells.dropna().max()),
    }
    output = on_device("group", path, "--by", keys, "--where", where, *flags_of(expected))
    found = pandas.read_csv(io.BytesIO(output), index_col=keys.split(","))
    assert len(found) > 10
    for column, values in zip(found, expected.values(), strict=True):
        pandas.testing.assert_series_equal(
            found[column], values, check_names=False, check_dtype=False, rtol=1e-12
        )
