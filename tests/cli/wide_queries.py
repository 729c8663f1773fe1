"""A table and queries that take every aggregate and order through spilling and ranks."""

import functools
import random

from conftest import table_of
from reference_report import OF_NUMBERS, flags_of

TOTALS = [("--count",), *((flag, "v") for flag in OF_NUMBERS)]
HOLISTIC = [("--median", "v"), ("--quantile", "w:0.9"), ("--count-distinct", "t"), ("--sum", "w")]

QUERIES = {
    "totals": ["group", "--by", "k", *flags_of(TOTALS)],
    "holistic": ["group", "--by", "k", *flags_of(HOLISTIC)],
    "one group": ["group", *flags_of(HOLISTIC + TOTALS), "--max", "t"],
    "texts": "group --by k --min t --max t --first t --last t --format json".split(),
    "numeric keys": "group --by w,k --sum v --format table".split(),
    "sorted": "group --by k --mean v --median w --sort mean_v:desc".split(),
    "top": ["group", "--by", "k", "--sum", "w", "--where", "w > 10", "--top", 7],
    "limit": "group --by t --limit 2000".split(),
    "words": ["count", "--words"],
    "lines": ["count", "--top", 500],
}


@functools.cache
def rows():
    """Half are of one key. Texts outgrow those at the start, and some numbers fit no lane."""
    roll = random.Random(11)

    def number():
        if roll.random() < 0.02:
            return roll.choice(["", "NA", f"{roll.randrange(10**30)}e-{roll.randrange(40)}"])
        return f"{roll.uniform(-99, 999):.{roll.choice([2, 2, 5])}f}"

    return [
        {
            "k": "hot" if roll.random() < 0.5 else f"key {roll.randrange(5000)}",
            "v": number(),
            "w": str(roll.randrange(3000)),
            "t": "".join(roll.choices('abc ,"\né', k=roll.randrange(6 if i < 15_000 else 40))),
        }
        for i in range(20_000)
    ]


@functools.cache
def rows_with_long_keys():
    """Under a limit of up to 256K, an entry is long from 4K on."""
    roll = random.Random(5)
    keys = [f"{'k' * roll.choice([1, 4000, 4100, 7000])} {i}" for i in range(40)]
    return [
        {"k": roll.choice(keys), "v": str(roll.randrange(9)), "w": str(i), "t": roll.choice(keys)}
        for i in range(200)
    ]


def write_table(folder):
    path = folder / "wide.csv"
    path.write_bytes(table_of(rows()))
    return path
