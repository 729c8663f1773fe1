from typing import TypeVar

T = TypeVar("T")


def public(thing: T) -> T:
    """Makes pickles, tracebacks and help name it `twinfold.NAME`, which never changes."""
    thing.__module__ = "twinfold"
    return thing
