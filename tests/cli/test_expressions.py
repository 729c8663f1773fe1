"""Random expressions and aggregates against exact fractions."""

import functools
import math
import random
import re
from decimal import Decimal, localcontext
from fractions import Fraction

import pytest
from conftest import named, rows_of, table_of
from reference_expressions import ON_THE_CORES, TOTALS, Generator, as_double, cell_of

COLUMNS = ["a", "b", "c", "d"]
LITERALS = ["0", "1", "2", "7", "-3", "0.5", "0.001", "1e3", "9223372036854775807"]
# Where a number, a sum or a product leaves a double, 64 bits, 128 bits or 38 digits.
EDGES = [2**31, 2**32, 3037000500, 2**53, 10**18, 2**62, 2**63, 2**64, 10**19, 10**38, 2**127]


def small(roll):
    return Fraction(roll.randrange(-300, 300), roll.choice([1, 1, 10, 100]))


def digit(roll):
    return Fraction(roll.randrange(-2, 4))


def near_an_edge(roll, below=math.inf):
    size = min(
        roll.choice([each for each in EDGES if each <= below]) + roll.randrange(-2, 3), below - 1
    )
    return Fraction(roll.choice([size, -size]))


def any_size(roll):
    return roll.choice([small, digit, near_an_edge])(roll) / roll.choice([1, 1, 100, 10**19])


def seldom_large(roll):
    return (near_an_edge if roll.random() < 0.01 else small)(roll)


def double(roll):
    return as_double(roll.uniform(-9, 9) * 10.0 ** roll.randrange(-8, 9))


# For each column, what makes its numbers.
TABLES = {
    "small.csv": [small, small, digit, digit],
    "seldom-large.csv": [seldom_large, seldom_large, small, digit],
    "edges.csv": [any_size, any_size, near_an_edge, digit],
    "edges.parquet": [
        functools.partial(near_an_edge, below=2**63),
        lambda roll: near_an_edge(roll, below=10**38) / 100,
        double,
        digit,
    ],
    "small.parquet": [digit, small, small, digit],
}


@functools.cache
def rows_in(name, seed=0):
    roll = random.Random(f"{name} {seed}")
    return [
        {"id": i, "k": int(roll.expovariate(0.08))}
        | {
            column: None if column != "b" and roll.random() < 0.1 else make(roll)
            for column, make in zip(COLUMNS, TABLES[name])
        }
        for i in range(240)
    ]


def write(folder, name, rows):
    cells = [{column: cell_of(value) for column, value in row.items()} for row in rows]
    if name.endswith(".csv"):
        (folder / name).write_bytes(table_of(cells))
        return folder / name
    pa, parquet = map(pytest.importorskip, ["pyarrow", "pyarrow.parquet"])
    decimals = pa.decimal128(38 if name == "edges.parquet" else 9, 2)
    types = [pa.int32(), pa.int32(), pa.int64(), decimals, pa.float64(), pa.int8()]
    columns = {
        column: pa.array([row[column] or None for row in cells]).cast(kind)
        for column, kind in zip(rows[0], types)
    }
    parquet.write_table(pa.table(columns), folder / name, row_group_size=50)
    return folder / name


def assert_columns(found, expected, texts):
    """Names the expression and the row of the first difference."""
    assert [row[0] for row in found] == [row[0] for row in expected]
    for ours, theirs in zip(found, expected):
        for text, our_cell, their_cell in zip(texts, ours[1:], theirs[1:], strict=True):
            assert our_cell == their_cell, f"{text} for {ours[0]}"


@functools.cache
def row_query(name, seed=0):
    make = Generator(random.Random(f"rows {name} {seed}"), COLUMNS, LITERALS)
    expressions = [make.filled({form: make.forms[form]}, 1) for form in make.forms]
    expressions += [make.number(3) for _ in range(14)] + [make.test(3) for _ in range(8)]
    rows = rows_in(name, seed)
    expected = [[str(row["id"]), *(cell_of(e.value(row)) for e in expressions)] for row in rows]
    return [each.text for each in expressions], expected


@functools.cache
def group_query(name, forms=tuple(TOTALS), seed=0):
    make = Generator(random.Random(f"groups {name} {seed}"), COLUMNS, LITERALS[:-1])
    aggregates = [make.aggregate(form, (TOTALS | ON_THE_CORES)[form]) for form in forms * 2]
    groups = {}
    for row in rows_in(name, seed):
        groups.setdefault(row["k"], []).append(row)
    expected = [
        [str(key), *(cell_of(each.value(groups[key])) for each in aggregates)]
        for key in sorted(groups)
    ]
    return [each.text for each in aggregates], expected


@pytest.mark.parametrize("name", TABLES)
def test_expressions_as_keys(on_device, tmp_path, name):
    texts, expected = row_query(name)
    path = write(tmp_path, name, rows_in(name))
    found = on_device("group", path, "--by", "id", *named("--by", texts), "--chunk-size", "1K")
    assert_columns([row[:-1] for row in rows_of(found)], expected, texts)


@pytest.mark.parametrize("name", TABLES)
def test_expressions_of_aggregates(on_device, tmp_path, name):
    """Each row is a group, so the sum of a column is its cell."""
    texts, expected = row_query(name)
    texts = [re.sub(r"\b[a-d]\b", r"sum(\g<0>)", each) for each in texts]
    path = write(tmp_path, name, rows_in(name))
    found = on_device("group", path, "--by", "id", *named("--agg", texts))
    assert_columns(rows_of(found), expected, texts)


@pytest.mark.parametrize("forms", [tuple(TOTALS), tuple(ON_THE_CORES)], ids=["totals", "picks"])
@pytest.mark.parametrize("name", TABLES)
def test_aggregates_of_expressions(on_device, tmp_path, name, forms):
    texts, expected = group_query(name, forms)
    path = write(tmp_path, name, rows_in(name))
    found = on_device("group", path, "--by", "k", *named("--agg", texts), "--chunk-size", "1K")
    assert_columns(rows_of(found), expected, texts)


@pytest.mark.parametrize(
    ("name", "forms"), [("seldom-large.csv", TOTALS), ("edges.parquet", TOTALS | ON_THE_CORES)]
)
def test_spilling_and_ranks(every_way, tmp_path, name, forms):
    texts, expected = group_query(name, tuple(forms))
    path = write(tmp_path, name, rows_in(name))
    found = every_way("group", path, "--by", "k", *named("--agg", texts))
    assert_columns(rows_of(found), expected, texts)


@pytest.mark.parametrize("name", TABLES)
def test_let_where_and_having(on_device, tmp_path, name):
    roll = random.Random(name)
    path = write(tmp_path, name, rows_in(name))
    kept = 0
    for _ in range(6):
        added = Generator(roll, COLUMNS, LITERALS).number(2)
        make = Generator(roll, [*COLUMNS, "x"], LITERALS)
        where, having = make.test(2), make.test(1)
        rows = [row | {"x": added.value(row)} for row in rows_in(name)]
        rows = [row for row in rows if where.value(row) and having.value(row)]
        flags = ["--let", f"x = {added.text}", "--where", where.text, "--by", "id", "--sum", "x"]
        flags += ["--having", re.sub(r"\b[a-dx]\b", r"sum(\g<0>)", having.text)]
        found = rows_of(on_device("group", path, *flags))
        assert found == [[str(row["id"]), cell_of(row["x"])] for row in rows], flags
        kept += len(rows)
    assert kept > 0


def test_ln_exp_and_pow_are_within_an_ulp(twinfold, on_device):
    roll = random.Random(3)
    rows = [
        {
            "id": i,
            "x": roll.choice(
                [10 ** roll.uniform(-30, 30), 1 + roll.uniform(-1, 1) / 10 ** (i % 15)]
            ),
            "y": roll.uniform(-700, 700) / 10 ** (i % 6),
            "z": roll.uniform(-9, 9),
        }
        for i in range(600)
    ]
    flags = ["group", "--by", "id", "--sum", "ln(x), exp(y), pow(x, z)"]
    found = on_device(*flags, stdin=table_of(rows))
    assert found == twinfold(*flags, "--device", "cpu", stdin=table_of(rows))
    with localcontext(prec=40):
        for row, (_, *cells) in zip(rows, rows_of(found), strict=True):
            x, y, z = (Decimal(row[column]) for column in "xyz")
            for cell, exact in zip(cells, (x.ln(), y.exp(), (x.ln() * z).exp()), strict=True):
                assert abs(Decimal(float(cell)) - exact) <= math.ulp(float(exact)), row


def test_documented_values(on_device):
    cases = {
        "x / 10 + 0.2 = 0.3": "true",
        "7.5 * x // 2": "3",
        "-7.5 * x % 2": "-1.5",
        "x / 0": "",
        "x // 0": "",
        "x % 0": "",
        "sqrt(-x)": "",
        "ln(x - 1)": "",
        "ln(x)": "0",
        "exp(x - 1)": "1",
        "pow(-8 * x, 0.5)": "",
        "pow(-2 * x, 3)": "-8",
        "(x + 1) ^ 10": "1024",
        "(x + 1) ** -2": "0.25",
        "round(2.5 * x)": "3",
        "round(-0.125 * x, 2)": "-0.13",
        "1e300 * x + 0.25 - 1e300": "0.25",
        "(x > 0) + true": "2",
        "x + null": "",
        "x in (2, null)": "",
        "x in (1, null)": "true",
        "cast(x / 8 as decimal(9, 2))": "0.125",
        '#1 + "Unit Price"': "2.5",
        '"Unit Price"::text': "1.50",
        '("Unit Price" * x)::text': "1.5",
        "marker is null": "true",
        "coalesce(marker, 'none')": "none",
        "length(marker)": "2",
        "marker + 1": "",
        "empty = ''": "true",
        "empty is null": "true",
        "if(x = 1, 5, word + 1)": "5",
    }
    table = b"x,Unit Price,marker,empty,word\n1,1.50,NA,,tbd\n"
    (found,) = rows_of(on_device("group", *named("--by", cases), stdin=table))
    assert dict(zip(cases, found)) == cases
