from typing import NamedTuple

from ._public import public


@public
class Phase(NamedTuple):
    """What one device did in one phase of a run. A count that does not apply is 0."""

    phase: str
    device: str
    seconds: float
    bytes: int
    records: int
    pairs: int
    groups: int


@public
class Statistics(NamedTuple):
    """How a run went: what the command's --stats shows, and the rows that were left out."""

    phases: list[Phase]
    bare_rows: int
    bad_rows: int
    first_bad_rows: list[str]
    warnings: list[str]
    detected: list[str]
    gpu_problem: str

    def __str__(self) -> str:
        line = "{:<8} {:<6} {:>8} {:>14} {:>13} {:>13} {:>12}".format
        lines = [line(*Phase._fields)]
        lines += [line(*each[:2], f"{each.seconds:.3f}", *each[3:]) for each in self.phases]
        lines += [f"read {source}" for source in self.detected]
        if self.gpu_problem:
            lines.append(f"the CPU went on alone: {self.gpu_problem}")
        return "\n".join(lines)


def remarks_on(stats: Statistics) -> list[str]:
    """What a person should hear of."""
    remarks = list(stats.warnings)
    if stats.bare_rows:
        remarks.append(f"rows skipped for holding nothing but delimiters: {stats.bare_rows}")
    if stats.bad_rows:
        remarks.append("\n  ".join([f"bad rows skipped: {stats.bad_rows}", *stats.first_bad_rows]))
    return remarks
