"""`group` as plain loops over exact fractions, for the tests to compare with."""

import statistics
from decimal import Decimal, localcontext
from fractions import Fraction

MISSING = {"", "na", "n/a", "nan", "null", "\\n"}
OF_NUMBERS = ["--sum", "--mean", "--min", "--max", "--var", "--stddev", "--first", "--last"]


def flags_of(asked):
    return [part for each in asked for part in each]


def is_missing(cell):
    return cell.strip().lower() in MISSING


def plain(number):
    """A fraction with a finite expansion, as plain digits."""
    with localcontext(prec=5000):
        return format((Decimal(number.numerator) / number.denominator).normalize(), "f")


def shortest(double):
    return plain(Fraction(repr(double)))


def quantile(numbers, fraction):
    ordered = sorted(numbers)
    rank, weight = divmod((len(ordered) - 1) * Fraction(fraction), 1)
    return ordered[rank] + (weight and weight * (ordered[rank + 1] - ordered[rank]))


def aggregate(flag, cells, fraction="0.5"):
    """One cell of the output, for a column of numbers."""
    if flag == "--count-distinct":
        return str(len(set(cells) - {""}))
    numbers = [Fraction(cell) for cell in cells if not is_missing(cell)]
    if len(numbers) < (2 if flag in ("--var", "--stddev") else 1):
        return ""
    return {
        "--sum": lambda: plain(sum(numbers)),
        "--min": lambda: plain(min(numbers)),
        "--max": lambda: plain(max(numbers)),
        "--first": lambda: plain(numbers[0]),
        "--last": lambda: plain(numbers[-1]),
        "--median": lambda: plain(statistics.median(numbers)),
        "--quantile": lambda: plain(quantile(numbers, fraction)),
        "--mean": lambda: shortest(float(statistics.mean(numbers))),
        "--var": lambda: shortest(float(statistics.variance(numbers))),
        "--stddev": lambda: shortest(statistics.stdev(numbers)),  # Rounded once, from 3.11 on.
    }[flag]()


def report(rows, key_of, asked):
    """`rows` are dicts, and `asked` is pairs like ("--quantile", "v:0.9")."""
    groups = {}
    for row in rows:
        groups.setdefault(key_of(row), []).append(row)

    def cell(members, flag, argument=None):
        if flag == "--count":
            return str(len(members))
        column, *fraction = argument.split(":")
        return aggregate(flag, [row[column] for row in members], *fraction)

    return [[key, *(cell(groups[key], *each) for each in asked)] for key in sorted(groups)]
