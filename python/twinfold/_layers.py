"""The table of a model's layers, on its way to the planner."""

import math
import numbers
import os
from collections.abc import Iterable, Mapping
from typing import Any

from ._errors import wrong, wrong_type
from ._table import Path

Layers = Path | Iterable[Mapping[str, Any]]

_NEEDED = ("forward", "backward_input", "backward_weight", "activation")
_SIZES = ("activation", "kept", "input", "weights", "workspace")
_KEYS = dict.fromkeys(("name", "count", *_NEEDED, *_SIZES))


def _checked_row(place: int, given: object) -> dict[str, Any]:
    if not isinstance(given, Mapping):
        raise wrong_type(
            f"layers[{place}] is a {type(given).__name__}, not a dict",
            "Give a table's path, or its rows as dicts, as twinfold.torch.profile measures them.",
        )
    if unknown := [key for key in given if key not in _KEYS]:
        raise wrong(f"layers[{place}] has the key {unknown[0]!r}", f"Use {', '.join(_KEYS)}.")
    if missing := [key for key in _NEEDED if given.get(key) is None]:
        raise wrong(f"layers[{place}] has no {missing[0]!r}", f"Give it {', '.join(_NEEDED)}.")
    row = dict(given)
    for key in _SIZES:
        if isinstance(size := row.get(key), numbers.Real) and 0 <= float(size) < math.inf:
            row[key] = math.ceil(size)
    return row


def layers_for_core(layers: Layers) -> bytes | list[dict[str, Any]]:
    if isinstance(layers, str | bytes | os.PathLike):
        return os.fsencode(layers)
    if not isinstance(layers, Iterable):
        raise wrong_type(f"layers cannot be {layers!r}", "Give a table's path, or a list of dicts.")
    if rows := [_checked_row(place, row) for place, row in enumerate(layers)]:
        return rows
    raise wrong("layers is empty", "Give it a dict for each kind of layer.")
