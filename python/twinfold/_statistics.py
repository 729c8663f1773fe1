from typing import Any, NamedTuple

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


# The fields of Statistics as the module gives them. Most callers never look, and naming them all
# would add 2% to a small call.
Facts = tuple[list[Any], int, int, list[str], list[str], list[str], str]


def statistics_of(facts: Facts) -> Statistics:
    return Statistics([Phase(*each) for each in facts[0]], *facts[1:])


def remarks_on(facts: Facts) -> list[str]:
    """What a person should hear of."""
    _, bare_rows, bad_rows, first_bad_rows, warnings, _, _ = facts
    remarks = list(warnings)
    if bare_rows:
        remarks.append(f"rows skipped for holding nothing but delimiters: {bare_rows}")
    if bad_rows:
        remarks.append("\n  ".join([f"bad rows skipped: {bad_rows}", *first_bad_rows]))
    return remarks
