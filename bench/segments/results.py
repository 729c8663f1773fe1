"""Turns timings into the manual's tables."""

from collections.abc import Callable, Iterable
from typing import NamedTuple


class Timing(NamedTuple):
    shape: str
    call: str
    contestant: str
    microseconds: float
    moved: int = 0  # The bytes that the call must read and write.


class Results:
    def __init__(self, timings: list[Timing]) -> None:
        self.timings = timings
        self.shapes = list(dict.fromkeys(each.shape for each in timings))
        self.calls = list(dict.fromkeys(each.call for each in timings if each.call != "copy"))

    def best(self, shape: str, call: str, name: str = "") -> Timing | None:
        """The fastest contestant whose name starts so, or the fastest peer."""
        found = [
            each
            for each in self.timings
            if (each.shape, each.call) == (shape, call)
            and (each.contestant.startswith(name) if name else each.contestant != "twinfold")
        ]
        return min(found, key=lambda each: each.microseconds, default=None)

    def time(self, shape: str, call: str, name: str = "") -> float:
        found = self.best(shape, call, name)
        return found.microseconds if found else float("nan")

    def share(self, shape: str, call: str, name: str = "") -> float:
        """Of a copy's rate, in percent."""
        ours, copy = self.best(shape, call, "twinfold"), self.best(shape, "copy")
        assert ours is not None
        assert copy is not None
        return 100 * ours.moved / self.time(shape, call, name) / (copy.moved / copy.microseconds)


def print_table(
    corner: str, rows: Iterable[str], columns: list[str], cell: Callable[[str, str], str]
) -> None:
    print(f"\n| {corner} | " + " | ".join(columns) + " |")
    print("|---" + "|---:" * len(columns) + "|")
    for row in rows:
        cells = (cell(row, column).replace("nan", "") for column in columns)
        print(f"| {row} | " + " | ".join(cells) + " |")


def print_gpu_tables(timings: list[Timing]) -> None:
    results = Results(timings)
    large = [shape for shape in results.shapes if shape != "small"]

    def summary(call: str, shape: str) -> str:
        ours = results.time(shape, call, "twinfold")
        share = results.share(shape, call, "twinfold")
        return f"{ours:.0f}, {share:.0f}%, {results.time(shape, call) / ours:.1f}x"

    def peer(row: str, shape: str) -> str:
        return f"{results.time(shape, *row.split(': ')):.0f}"

    def small(call: str, name: str) -> str:
        return f"{results.time('small', call, name.replace('best peer', '')):.1f}"

    print_table("µs, bandwidth, over the best peer", results.calls, large, summary)
    peers = dict.fromkeys(
        f"{call}: {each.contestant}"
        for call in ["copy", *results.calls]
        for each in timings
        if each.call == call and each.contestant != "twinfold"
    )
    print_table("peers, µs", peers, large, peer)
    if "small" in results.shapes:
        calls = [call for call in results.calls if results.best("small", call)]
        print_table("small, µs", calls, ["twinfold", "Thrust", "best peer"], small)


def print_cpu_tables(timings: list[Timing]) -> None:
    results = Results(timings)
    rows = dict.fromkeys(f"{each.call}: {each.contestant}" for each in timings)

    def milliseconds(row: str, shape: str) -> str:
        return f"{results.time(shape, *row.split(': ')) / 1000:.3g}"

    print_table("ms", rows, results.shapes, milliseconds)
