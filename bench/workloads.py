"""The benchmarks' workloads, each stated once for Twinfold and both peers."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Workload:
    name: str
    kind: str  # What twinfold_generate makes for it.
    keys: tuple[str, ...] = ()  # None for the word count and `describe`.
    aggregates: tuple[tuple[str, str], ...] = ()  # Function and column.
    rows: int = 10_000_000  # At scale 1.
    delimiter: str = ","
    at_least: tuple[str, int] | None = None  # A filter: the column, and its least value.

    @property
    def key_count(self) -> int:
        """The columns of its answer that are keys."""
        return len(self.keys) or 1

    @property
    def columns(self) -> list[str]:
        """Those that it reads."""
        aggregated = (column for _, column in self.aggregates if column)
        return list(dict.fromkeys([*self.keys, *aggregated, *(self.at_least or ())[:1]]))

    def arguments(self, path: str) -> list[str]:
        """Twinfold's command line."""
        if self is SUMMARY:
            return ["describe", path]
        if not self.keys:
            return ["count", "--words", path]
        arguments = ["group", path, "--by", ",".join(self.keys)]
        for function, column in self.aggregates:
            arguments += [f"--{function}", column] if column else [f"--{function}"]
        if self.at_least:
            arguments += ["--where", "{} >= {}".format(*self.at_least)]
        return arguments

    def keywords(self) -> dict[str, Any]:
        """Those of `twinfold.group`."""
        keywords: dict[str, Any] = {"by": self.keys}
        for function, column in self.aggregates:
            name = function.replace("-", "_")
            keywords[name] = [*keywords.get(name, []), column] if column else True
        if self.at_least:
            keywords["where"] = "{} >= {}".format(*self.at_least)
        return keywords


def each_value(function: str) -> tuple[tuple[str, str], ...]:
    return tuple((function, column) for column in ("v1", "v2", "v3"))


TEMPERATURES = (("min", "temperature"), ("mean", "temperature"), ("max", "temperature"))
SIX_KEYS = ("id1", "id2", "id3", "id4", "id5", "id6")
SUM_V1 = (("sum", "v1"),)
SPREAD_V3 = (("median", "v3"), ("stddev", "v3"))

# Those that start with q are db-benchmark's group-by questions, by its numbers.
ON_FRAMES = (
    Workload("q1", "table", ("id1",), SUM_V1),
    Workload("q2", "table", ("id1", "id2"), SUM_V1),
    Workload("q3", "table", ("id3",), (("sum", "v1"), ("mean", "v3"))),
    Workload("q4", "table", ("id4",), each_value("mean")),
    Workload("q5", "table", ("id6",), each_value("sum")),
    Workload("q6", "table", ("id4", "id5"), SPREAD_V3),
    Workload("q10", "table", SIX_KEYS, (("sum", "v3"), ("count", ""))),
    Workload("distinct", "table", ("id3",), (("count-distinct", "id6"),)),
    Workload("repeats", "table", ("id3",), (("count-distinct", "id1"),)),
    Workload("weather", "weather", ("station",), TEMPERATURES, rows=30_000_000, delimiter=";"),
    Workload("doubles", "floats", ("id1",), (("sum", "v3"),)),
)

ON_FILES = (
    *ON_FRAMES,
    Workload("skewed", "skewed", ("url",), (("mean", "ms"), ("max", "bytes"), ("count", ""))),
    Workload("words", "words", rows=3_000_000),
)

# Inputs and queries that would show a slow path.
AWKWARD = (
    Workload("median", "table", ("id3",), SPREAD_V3),
    Workload("filter", "table", ("id3",), (("sum", "v3"),), at_least=("v2", 8)),
    Workload("half", "half", ("id1",), SPREAD_V3),
    Workload("quoted", "quoted", ("id1",), SUM_V1),
    Workload("hot", "hot", ("id1",), SUM_V1),
    Workload("long", "long", ("id1",), SUM_V1, rows=2_000_000),
    Workload("prefix", "prefix", ("id1",), SUM_V1, rows=2_000_000),
)

# For tables that convert.py has partitioned by id4, sorted by v3, or made a log of.
ON_OTHER_FORMS = (
    Workload("partition", "table", ("id1",), SUM_V1, at_least=("id4", 100)),
    Workload("percent", "table", ("id1",), SUM_V1, at_least=("v3", 99)),
    Workload("status", "table", ("http.status",), (("mean", "latency_ms"), ("count", ""))),
)

SUMMARY = Workload("describe", "table")

BY_NAME = {workload.name: workload for workload in ON_FILES + AWKWARD + ON_OTHER_FORMS}
