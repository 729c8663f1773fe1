"""More groups than a thread's cache holds, whose rows are shuffled where there are four threads."""

import csv
import random
from collections import defaultdict
from decimal import Decimal, localcontext

import pyarrow as pa
import pyarrow.csv
import pytest
import twinfold

ROWS = 200_000
KEYS = {
    "close integers": (lambda key: key - 500, pa.int32()),
    "far integers": (lambda key: key * 1_000_000_007, pa.int64()),
    "short and long views": (lambda key: f"{'k' * (key % 20)}{key}", pa.string_view()),
    "texts": (lambda key: f"{'u' * (key % 150)}/{key}", pa.string()),
    "categories": (lambda key: f"c{key}", pa.dictionary(pa.int32(), pa.string())),
}


def table_of(spell, kind):
    """A key turns common late, the values get finer as they go, and a few fit no 64 bits."""
    roll = random.Random(3)
    keys = [
        7 if i > ROWS * 0.9 and i % 2 else None if i % 9973 == 0 else roll.randrange(70_000)
        for i in range(ROWS)
    ]
    units = [roll.randrange(-99_999, 99_999) for _ in range(ROWS)]
    values = [None if i % 13 == 0 else x / 10 ** (3 * i // ROWS) for i, x in enumerate(units)]
    values[100_001::25_000] = [1e40] * 4
    return pa.table(
        {
            "k": pa.array([None if key is None else spell(key) for key in keys], kind),
            "v": pa.array(values, pa.float64()),
            "t": [f"{'t' * (x % 3 * 8)}{x % 2}" for x in units],
        }
    )


def expected_of(table):
    """By key: twice the median, the sum and the greatest in hundredths, and two counts."""
    groups = defaultdict(list)
    for key, value, text in zip(*table.to_pydict().values()):
        units = None if value is None else 10**42 if value == 1e40 else round(value * 100)
        groups["" if key is None else str(key)].append((units, text))

    def totals(rows):
        numbers = sorted(units for units, _ in rows if units is not None)
        counts = [len({text for _, text in rows}), len(rows)]
        if not numbers:
            return [None, None, None, *counts]
        middles = numbers[len(numbers) // 2] + numbers[(len(numbers) - 1) // 2]
        return [middles, sum(numbers), numbers[-1], *counts]

    return {key: totals(rows) for key, rows in groups.items()}


@pytest.mark.parametrize("keys", KEYS)
def test_any_number_of_threads_gives_the_exact_answer(keys, tmp_path):
    table = table_of(*KEYS[keys])
    text = tmp_path / "in.csv"
    pyarrow.csv.write_csv(table.set_column(0, "k", table["k"].cast(pa.string())), text)
    query = {"by": "k", "median": "v", "sum": "v", "max": "v", "count_distinct": "t", "count": True}
    outputs = []
    for data in (text, table):
        for threads in (3, 4, 40):
            twinfold.group(data, **query, threads=threads, memory="16G", output=tmp_path / "o.csv")
            with open(tmp_path / "o.csv") as found:
                outputs.append(sorted(list(csv.reader(found))[1:]))
    assert all(each == outputs[0] for each in outputs)
    factors = (200, 100, 100, 1, 1)
    with localcontext() as exact:
        exact.prec = 99
        assert expected_of(table) == {
            key: [Decimal(cell) * factor if cell else None for cell, factor in zip(cells, factors)]
            for key, *cells in outputs[0]
        }
