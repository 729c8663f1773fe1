"""Random expressions and aggregates, each with its value in exact fractions. None is missing."""

import functools
import math
import operator
import statistics
from collections import Counter, namedtuple
from decimal import Decimal, localcontext
from fractions import Fraction

from reference_report import plain, quantile

# `value` takes a row, or for an aggregate a list of rows.
Expression = namedtuple("Expression", "text value")


def cell_of(value):
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else plain(Fraction(value))


def as_double(number):
    """Rounded once, and then read as the shortest decimal."""
    return Fraction(repr(float(number)))


def square_root(number):
    with localcontext(prec=200):
        return as_double((Decimal(number.numerator) / number.denominator).sqrt())


def rounded(number, places):
    unit = Fraction(10) ** -places
    return math.floor(abs(number) / unit + Fraction(1, 2)) * unit * (-1 if number < 0 else 1)


def strict(function):
    return lambda *values: None if any(each is None for each in values) else function(*values)


def of_present(choose):
    return lambda *values: choose([each for each in values if each is not None] or [None])


def either(*tests):
    return True if True in tests else None if None in tests else False


def both(*tests):
    return False if False in tests else None if None in tests else True


negated, equal, at_most = map(strict, (operator.not_, operator.eq, operator.le))


def is_in(value, *choices):
    return either(*(equal(value, each) for each in choices))


# In a form, N stands for a number and T for a test.
OF_DECIMALS = {
    "(N + N)": strict(operator.add),
    "(N - N)": strict(operator.sub),
    "(N * N)": strict(operator.mul),
    "(N * (1 - N))": strict(lambda a, b: a * (1 - b)),
    "(- N)": strict(operator.neg),
    "abs(N)": strict(abs),
    "floor(N)": strict(lambda a: Fraction(math.floor(a))),
    "ceil(N)": strict(lambda a: Fraction(math.ceil(a))),
    "round(N)": strict(lambda a: rounded(a, 0)),
    "round(N, 1)": strict(lambda a: rounded(a, 1)),
    "round(N, -2)": strict(lambda a: rounded(a, -2)),
    "least(N, N)": of_present(min),
    "greatest(N, N, N)": of_present(max),
    "coalesce(N, N)": of_present(operator.itemgetter(0)),
    "nullif(N, N)": lambda a, b: None if equal(a, b) else a,
    "if(T, N, N)": lambda test, a, b: a if test else b,
    "case when T then N when T then N end": lambda s, a, t, b: a if s else b if t else None,
    "case N when N then N else N end": lambda x, y, a, b: a if equal(x, y) else b,
}
OF_INTEGERS = {
    "(N // N)": strict(lambda a, b: Fraction(math.trunc(a / b)) if b else None),
    "(N % N)": strict(lambda a, b: a - b * math.trunc(a / b) if b else None),
}
TO_DOUBLES = {
    "(N / N)": strict(lambda a, b: as_double(a / b) if b else None),
    "sqrt(N)": strict(lambda a: square_root(a) if a >= 0 else None),
}
COMPARISONS = {
    "(N < N)": strict(operator.lt),
    "(N <= N)": at_most,
    "(N > N)": strict(operator.gt),
    "(N >= N)": strict(operator.ge),
    "(N = N)": equal,
    "(N <> N)": strict(operator.ne),
    "(N between N and N)": lambda x, a, b: both(at_most(a, x), at_most(x, b)),
    "(N not between N and N)": lambda x, a, b: negated(both(at_most(a, x), at_most(x, b))),
    "(N in (N, N))": is_in,
    "(N not in (N, N, N))": lambda *values: negated(is_in(*values)),
    "(N is null)": lambda a: a is None,
    "(N is not null)": lambda a: a is not None,
}
LOGIC = {"(T and T)": both, "(T or T)": either, "(not T)": negated}


class Generator:
    def __init__(self, roll, columns, literals, forms=OF_DECIMALS | OF_INTEGERS | TO_DOUBLES):
        self.roll, self.columns, self.literals, self.forms = roll, columns, literals, forms

    def number(self, depth):
        if depth > 0:
            return self.filled(self.forms, depth)
        if self.roll.random() < 0.25:
            literal = self.roll.choice(self.literals)
            value = Fraction(literal)
            return Expression(literal, lambda _: value)
        column = self.roll.choice(self.columns)
        return Expression(column, operator.itemgetter(column))

    def test(self, depth):
        is_logic = depth > 1 and self.roll.random() < 0.5
        return self.filled(LOGIC if is_logic else COMPARISONS, depth)

    def filled(self, forms, depth):
        form, function = self.roll.choice(list(forms.items()))
        text, operands = "", []
        for letter in form:
            if letter in "NT":
                make = self.number if letter == "N" else self.test
                operand = make(depth - self.roll.choice([1, 1, 2]))
                operands.append(operand.value)
            text += operand.text if letter in "NT" else letter
        return Expression(text, lambda row: function(*(each(row) for each in operands)))

    def aggregate(self, form, function):
        """`function` takes a list for each X of the form, from the rows that have them all."""
        operands = [self.number(self.roll.choice([1, 2])) for _ in range(form.count("X"))]
        test = self.test(1) if self.roll.random() < 0.4 else None
        text = functools.reduce(lambda s, each: s.replace("X", each.text, 1), operands, form)

        def value(rows):
            kept = (row for row in rows if not test or test.value(row))
            found = ([each.value(row) for each in operands] for row in kept)
            whole = [each for each in found if all(number is not None for number in each)]
            return function(*zip(*whole)) if whole else 0 if form.startswith("count") else None

        return Expression(f"{text} filter (where {test.text})" if test else text, value)


def covariance(xs, ys):
    products = sum(map(operator.mul, xs, ys))
    return (products - sum(xs) * sum(ys) / len(xs)) / (len(xs) - 1)


def correlation(xs, ys):
    if len(set(xs)) < 2 or len(set(ys)) < 2:
        return None
    shared = covariance(xs, ys)
    size = square_root(shared**2 / (covariance(xs, xs) * covariance(ys, ys)))
    return -size if shared < 0 else size


def of_several(function):
    return lambda *lists: function(*lists) if len(lists[0]) > 1 else None


TOTALS = {
    "count(X)": len,
    "sum(X)": sum,
    "avg(X)": lambda xs: as_double(sum(xs) / len(xs)),
    "min(X)": min,
    "max(X)": max,
    "var_samp(X)": of_several(lambda xs: as_double(covariance(xs, xs))),
    "stddev(X)": of_several(lambda xs: square_root(covariance(xs, xs))),
    "covar_samp(X, X)": of_several(lambda xs, ys: as_double(covariance(xs, ys))),
    "corr(X, X)": correlation,
    "count(distinct X)": lambda xs: len(set(xs)),
    "median(X)": statistics.median,
    "quantile_cont(X, 0.9)": lambda xs: quantile(xs, "0.9"),
    "first(X)": operator.itemgetter(0),
    "last(X)": operator.itemgetter(-1),
}
# A query with one of these does not run on a GPU.
ON_THE_CORES = {
    "arg_min(X, X)": lambda xs, by: xs[by.index(min(by))],
    "arg_max(X, X)": lambda xs, by: xs[by.index(max(by))],
    "mode(X)": lambda xs: min(Counter(xs).items(), key=lambda each: (-each[1], each[0]))[0],
}
