"""Enough groups for many ranges, whose order only a late key column settles."""

import random
from collections import Counter

import pytest


def sort_key(first, second, third):
    return first, float(second), second, third


def keys_of(pattern):
    dice = random.Random(1)
    firsts = {
        "all share their start": lambda: "the same long first key",
        "runs share their start": lambda: f"a key that is longer than a word {dice.randrange(40)}",
        "one starts the next": lambda: "x" * dice.randrange(1, 30),
        "the first decides": lambda: f"k{dice.randrange(10**9)}",
    }
    seconds = ["7", "07", "7.0", "10", "9"]
    return [
        (firsts[pattern](), dice.choice(seconds), f"t{dice.randrange(3000)}") for _ in range(40_000)
    ]


@pytest.mark.parametrize("memory", [[], ["--memory", "1M"]], ids=["in memory", "spilling"])
@pytest.mark.parametrize(
    "pattern",
    ["all share their start", "runs share their start", "one starts the next", "the first decides"],
)
def test_later_columns_settle_the_order(on_device, tmp_path, pattern, memory):
    keys = keys_of(pattern)
    path = tmp_path / "keys.csv"
    path.write_text("a,b,c\n" + "".join(",".join(key) + "\n" for key in keys))
    ordered = sorted(Counter(keys).items(), key=lambda group: sort_key(*group[0]))
    output = on_device("group", path, "--by", "a,b,c", "--count", *memory)
    assert output.decode().splitlines()[1:] == [f"{','.join(key)},{n}" for key, n in ordered]
