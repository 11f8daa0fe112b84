"""The values that a parameter may take."""

import operator
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from math import inf
from numbers import Integral, Real
from typing import Any

import numpy as np


class InvalidParameterError(ValueError, TypeError):
    """A parameter has the wrong type or value. It is both kinds of error, as in scikit-learn."""


@dataclass(frozen=True)
class Allowed:
    """A set of values, and the words for it. ``|`` joins two sets."""

    words: str
    accepts: Callable[[Any], bool]

    def __or__(self, other: "Allowed") -> "Allowed":
        words = f"{self.words.replace(' or ', ', ')} or {other.words}"
        return Allowed(words, lambda value: self.accepts(value) or other.accepts(value))

    def check(self, value: Any, name: str, owner: str) -> None:
        """Refuse any other `value` for the parameter `name` of the class or function `owner`."""
        if not self.accepts(value):
            raise InvalidParameterError(
                f"The {name!r} parameter of {owner} must be {self.words}. Got {value!r} instead."
            )


def number(low: float, high: float, ends: str = "()") -> Allowed:
    """An interval, whose `ends` are round brackets where it is open and square ones where not."""
    above, below = (operator.le if end in "[]" else operator.lt for end in ends)
    return Allowed(
        f"a number in {ends[0]}{low:g}, {high:g}{ends[1]}",
        lambda value: isinstance(value, Real) and above(low, value) and below(value, high),
    )


def integer(low: int, high: int | None = None) -> Allowed:
    """From `low` to `high`, which by default is what 64 bits hold."""
    words = f"an integer from {low}" + ("" if high is None else f" to {high}")
    last = 2**63 - 1 if high is None else high
    return Allowed(words, lambda value: isinstance(value, Integral) and low <= int(value) <= last)


def one_of(*names: str) -> Allowed:
    *others, last = map(repr, names)
    words = f"{', '.join(others)} or {last}" if others else last
    return Allowed(words, lambda value: isinstance(value, str) and value in names)


def instance(words: str, *kinds: type) -> Allowed:
    return Allowed(words, lambda value: isinstance(value, kinds))


NONE = instance("None", type(None))
BOOLEAN = instance("a bool", bool, np.bool_)
CALLABLE = Allowed("a callable", callable)
POSITIVE = number(0, inf)
POSITIVE_OR_INFINITE = number(0, inf, "(]")
SEED = integer(0, 2**32 - 1) | instance("a RandomState", np.random.RandomState) | NONE
SPLITS = Allowed(
    "a splitter or an iterable of splits",
    lambda cv: not isinstance(cv, str) and (isinstance(cv, Iterable) or hasattr(cv, "split")),
)
