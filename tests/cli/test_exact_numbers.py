"""Aggregates beside Python's exact fractions."""

import csv
import io
import random
from collections import defaultdict
from fractions import Fraction

import pytest


def any_number(roll):
    digits = "".join(
        roll.choices("0123456789", k=roll.choice([1, 3, 8, 16, 17, 19, 20, 38, 39, 70]))
    )
    point = roll.randint(0, len(digits))
    exponent = roll.choice(["", "", f"e{roll.randint(-25, 25)}", f"E{roll.randint(-230, 230):+}"])
    return roll.choice(["", "-"]) + digits[:point] + "." + digits[point:] + exponent


def usual_number(roll):
    return roll.choice(
        [repr(roll.gauss(0, 1000)), f"{roll.uniform(-99, 99):.2f}", str(roll.getrandbits(63))]
    )


@pytest.mark.parametrize("make_number", [any_number, usual_number])
def test_aggregates_are_exact(on_device, tmp_path, make_number):
    roll = random.Random(1)
    text = "k,a,b\n"
    columns = defaultdict(lambda: ([], []))
    for _ in range(6000):
        key = roll.randrange(1500)
        cells = [make_number(roll) if roll.random() < 0.9 else "NA" for _ in range(2)]
        text += f"{key},{cells[0]},{cells[1]}\n"
        for values, cell in zip(columns[key], cells):
            values += [] if cell == "NA" else [Fraction(cell)]
    path = tmp_path / "numbers.csv"
    path.write_text(text)

    flags = "--by k --sum a,b --min a,b --max a,b --mean a,b".split()
    sums_alone = csv.DictReader(
        io.StringIO(on_device("group", path, "--by", "k", "--sum", "a,b", "--mean", "a,b").decode())
    )
    rows = list(csv.DictReader(io.StringIO(on_device("group", path, *flags).decode())))
    assert [int(row["k"]) for row in rows] == sorted(columns)
    for row, sums in zip(rows, sums_alone, strict=True):
        assert sums.items() <= row.items()
        for name, values in zip("ab", columns[int(row["k"])]):
            printed = [row[f"{kind}_{name}"] for kind in ("sum", "min", "max", "mean")]
            if not values:
                assert printed == [""] * 4
                continue
            shortest_mean = Fraction(repr(float(sum(values) / len(values))))
            assert list(map(Fraction, printed)) == [
                sum(values),
                min(values),
                max(values),
                shortest_mean,
            ]
            assert not any("e" in cell or ("." in cell and cell.endswith("0")) for cell in printed)
