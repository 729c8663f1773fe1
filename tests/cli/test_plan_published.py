"""The planner against the figures in tests/schedule/data."""

import csv
import json
import re
from pathlib import Path

import pytest

DATA = Path(__file__).parents[1] / "schedule/data"
SETTINGS = list(csv.DictReader((DATA / "zero_bubble.csv").read_text().splitlines()))
PAIRED = [json.loads(line) for line in (DATA / "paired.jsonl").read_text().splitlines()]
LETTERS = {"forward": "F", "backward_input": "B", "backward_weight": "W"}


def size_of(row):
    return f"{row['ranks']}x{row['microbatches']}"


def flags_of(ranks, microbatches, *costs):
    names = "--ranks --microbatches --forward --backward-input --backward-weight --comm".split()
    return ["plan", *(part for pair in zip(names, (ranks, microbatches, *costs)) for part in pair)]


def figures(twinfold, row, *flags):
    columns = "ranks microbatches forward backward weight comm".split()
    kept = int(row["memory_w"]) / int(row["memory_b"])
    text = twinfold(*flags_of(*map(row.get, columns)), "--kept-for-weight", kept, *flags).decode()
    found = re.findall(r"^(bubble|makespan|span|peak memory) +([\d.]+)", text, re.MULTILINE)
    return {name: float(value) for name, value in found}


@pytest.mark.parametrize("case", PAIRED, ids=size_of)
def test_paired(twinfold, case):
    for timing in case["timings"]:
        flags = flags_of(case["ranks"], case["microbatches"], *timing["costs"])
        plan = json.loads(twinfold(*flags, "--schedule", "paired", "--format", "json"))
        orders = ["".join(LETTERS[op["kind"]] for op in order) for order in plan["orders"]]
        assert orders == case["orders"]
        assert max(plan["peak_activations"]) == case["peak_in_flight"]
        assert (plan["makespan"], plan["span"]) == (timing["makespan"], timing["span"])


@pytest.mark.parametrize("row", SETTINGS, ids=size_of)
def test_the_papers_bubbles(twinfold, row):
    for schedule in ("1f1b", "zb-h1", "zb-h2"):
        expected = float(row["bubble_" + schedule.replace("-", "_")])
        assert figures(twinfold, row, "--schedule", schedule)["bubble"] == expected


@pytest.mark.parametrize("row", SETTINGS, ids=size_of)
def test_no_worse_than_the_papers_scheduler(twinfold, row):
    for name, placement, limits in (("1p", "straight", 1), ("2p", "straight", 2), ("v", "v", 1)):
        limit = limits * int(row["ranks"])
        for objective in ("span", "makespan"):
            flags = ["--placement", placement, "--max-activations", limit, "--minimize", objective]
            theirs = float(row[f"zb_{name}_{objective}"])
            # The default effort starts with all that this one does, and few settings need more.
            ours = figures(twinfold, row, *flags, "--effort", "1e-9")
            if ours[objective] > theirs:
                ours = figures(twinfold, row, *flags)
            assert ours[objective] <= theirs, flags
            assert ours["peak memory"] <= limit


@pytest.mark.parametrize(
    ("row", "limit", "effort", "bubble"),
    [(0, 6, 10, 0.1372), (12, 9, 10, 0.1809), (12, 6, 0.25, 0.328)],
)
def test_tight_limits(twinfold, row, limit, effort, bubble):
    flags = ["--max-activations", limit, "--minimize", "span", "--effort", effort]
    assert figures(twinfold, SETTINGS[row], *flags)["bubble"] <= bubble
