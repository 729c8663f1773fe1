"""From what `group` and `count` are given to the sources that the module takes."""

import glob
import os
from collections.abc import Iterable, Mapping
from typing import IO, Any, Protocol

from ._errors import InputNotFoundError, wrong, wrong_type
from ._frames import Frame, frame_of
from ._table import Path


class ArrowStream(Protocol):
    def __arrow_c_stream__(self) -> object: ...


class LazyFrame(Protocol):
    def collect_schema(self) -> object: ...


Data = Path | IO[Any] | Iterable[Path | IO[Any]] | ArrowStream | LazyFrame | Mapping[str, Any]
Source = bytes | tuple[object, str]


def _is_plain_path(path: str) -> bool:
    return not ("~" in path or "*" in path or "?" in path or "[" in path)


def _paths(given: Path) -> list[str]:
    path = os.path.expanduser(os.fsdecode(given))
    if not glob.has_magic(path) or os.path.lexists(path):
        return [path]
    if found := sorted(glob.glob(path, recursive=True)):
        return found
    raise InputNotFoundError(
        f"{path}: no file matches\n  Check the pattern and the current folder."
    )


def _contents(file: IO[Any]) -> Source:
    data = file.read()
    return data.encode() if isinstance(data, str) else bytes(data), f"<{type(file).__name__}>"


def sources_of(data: Any) -> list[Source] | Frame:
    # The usual case comes first, which is worth some microseconds on a small file.
    if isinstance(data, str) and data.isascii() and _is_plain_path(data):
        return [data.encode()]
    if frame := frame_of(data):
        return frame

    found: list[str | Source] = []
    is_one = isinstance(data, str | bytes) or hasattr(data, "read")
    for item in [data] if is_one or not isinstance(data, Iterable) else data:
        if isinstance(item, str | os.PathLike):
            found += _paths(item)
        elif hasattr(item, "read"):
            found.append(_contents(item))
        else:
            raise wrong_type(
                f"an input cannot be of type {type(item).__name__}",
                "Give paths, open files, a dict of arrays, or one table with __arrow_c_stream__.",
            )
    if not found:
        raise wrong("no input was given", "Give at least one path.")
    return [os.fsencode(each) if isinstance(each, str) else each for each in found]
