"""The benchmarks' workloads, each stated once for Twinfold and both peers."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Workload:
    name: str
    kind: str  # What twinfold_generate makes for it.
    size: float  # In bytes, at scale 1.
    keys: tuple[str, ...] = ()  # None for the word count.
    aggregates: tuple[tuple[str, str], ...] = ()  # Function and column.
    delimiter: str = ","
    at_least: tuple[str, int] | None = None  # A filter: the column, and its least value.

    def arguments(self, path: str) -> list[str]:
        """Twinfold's command line."""
        if not self.keys:
            return ["count", "--words", path]
        arguments = ["group", path, "--by", ",".join(self.keys)]
        for function, column in self.aggregates:
            arguments += [f"--{function}", column] if column else [f"--{function}"]
        if self.at_least:
            arguments += ["--where", "{} >= {}".format(*self.at_least)]
        return arguments


TEMPERATURES = (("min", "temperature"), ("mean", "temperature"), ("max", "temperature"))
SIX_KEYS = ("id1", "id2", "id3", "id4", "id5", "id6")
SUM_V1 = (("sum", "v1"),)

MAIN = (
    Workload("weather", "weather", 403e6, ("station",), TEMPERATURES, ";"),
    Workload("few", "table", 255e6, ("id1",), SUM_V1),
    Workload("many", "table", 255e6, ("id3",), (("sum", "v1"), ("mean", "v3"))),
    Workload("unique", "table", 255e6, SIX_KEYS, (("sum", "v3"), ("count", ""))),
    Workload("floats", "floats", 320e6, ("id1",), (("sum", "v3"),)),
    Workload("words", "words", 244e6),
)

REPORTS = (
    Workload("median", "table", 255e6, ("id3",), (("median", "v3"), ("stddev", "v3"))),
    Workload("distinct", "table", 255e6, ("id3",), (("count-distinct", "id6"),)),
    Workload("repeats", "table", 255e6, ("id3",), (("count-distinct", "id1"),)),
    Workload("filter", "table", 255e6, ("id3",), (("sum", "v3"),), at_least=("v2", 8)),
    Workload("half", "half", 255e6, ("id1",), (("median", "v3"), ("stddev", "v3"))),
)

# Inputs that would show a slow path.
AWKWARD = tuple(
    Workload(kind, kind, 255e6, ("id1",), SUM_V1) for kind in ("quoted", "long", "hot", "prefix")
)

BY_NAME = {workload.name: workload for workload in MAIN + REPORTS + AWKWARD}
