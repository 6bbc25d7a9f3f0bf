"""Turns what a caller gives into paths. A data frame is written as CSV, so that it is read as any file is."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:
    import pandas
    import polars

    Frame: TypeAlias = pandas.DataFrame | polars.DataFrame
    Source: TypeAlias = str | os.PathLike[str] | Frame | Mapping[str, Frame] | Sequence["Source"]


def paths(source: Source, folder: Path) -> Iterator[str]:
    if isinstance(source, (str, os.PathLike)):
        yield os.fspath(source)
    elif isinstance(source, Mapping):
        yield from (_written(frame, name, folder) for name, frame in source.items())
    elif isinstance(source, (list, tuple)):
        for each in source:
            yield from paths(each, folder)
    else:
        count = len(list(folder.glob("frame*.csv")))
        yield _written(source, f"frame_{count + 1}" if count else "frame", folder)


def _written(frame: Any, name: str, folder: Path) -> str:
    if not re.fullmatch(r"\w[\w -]*", name):
        raise ValueError(f"{name!r} cannot name a table: use letters, digits, spaces, - and _")
    path = folder / f"{name}.csv"
    if path.exists():
        raise ValueError(f"two frames are named {name!r}")
    if hasattr(frame, "write_csv"):
        frame.write_csv(path, datetime_format="%Y-%m-%d %H:%M:%S%.f")
    elif hasattr(frame, "to_csv"):
        # An index of plain row numbers is no data.
        frame.to_csv(path, index=any(frame.index.names) or frame.index.dtype.kind not in "iu")
    else:
        raise TypeError(f"a source is a path, a URL, or a pandas or polars frame, not {type(frame).__name__}")
    return str(path)
