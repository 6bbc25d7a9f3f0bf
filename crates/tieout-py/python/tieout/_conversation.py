from __future__ import annotations

import json
import os
import shutil
import tempfile
import weakref
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from ._native import Session
from ._reply import Alternative, Reply
from ._sources import paths

if TYPE_CHECKING:
    from ._sources import Source


class Conversation:
    """Questions about some sources, in which a follow-up can change or compute with any earlier turn.

    A source is a file, a folder, a database URL, a pandas or polars frame (the table `frame`), a mapping of table
    names to frames, or a list of these. The options are those of the `tieout` command; the ones for reading are
    detected unless given. Raises `Error` if a source cannot be read.
    """

    def __init__(
        self,
        *sources: Source,
        planner: Literal["auto", "builtin", "llm"] = "auto",
        guess: bool = False,
        min_confidence: float | None = None,
        timeout: float | None = None,
        day_first: bool | None = None,
        decimal_comma: bool | None = None,
        separator: str | None = None,
        encoding: str | None = None,
        header_row: int | None = None,
        corrections: str | os.PathLike[str] | None = None,
        config: str | os.PathLike[str] | None = None,
    ) -> None:
        folder = tempfile.mkdtemp(prefix="tieout-frames")
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        found = list(paths(sources, Path(folder)))
        if not found:
            raise ValueError("give at least one source")
        settings = {
            "planner": planner,
            "guess": guess,
            "min_confidence": min_confidence,
            "timeout": timeout,
            "day_first": day_first,
            "decimal_comma": decimal_comma,
            "separator": separator,
            "encoding": encoding,
            "header_row": header_row,
            "corrections": corrections,
            "config": config,
        }
        self._session = Session(found, folder, json.dumps(settings, default=os.fspath))

    def ask(self, question: str) -> Reply:
        """Answers a question in English, or says why not."""
        return Reply(self._stoppable(self._session.ask, question))

    def sql(self, query: str) -> Reply:
        """Runs one read-only query as a turn, with evidence."""
        return Reply(self._stoppable(self._session.sql, query))

    def describe(self) -> dict[str, Any]:
        """The tables with their columns, roles and units, as `tieout describe --json` prints them."""
        described: dict[str, Any] = json.loads(self._session.describe())
        return described

    def alternatives(self) -> list[Alternative]:
        """The likeliest readings of the last question that have different answers."""
        readings: list[Alternative] = self._stoppable(self._session.alternatives)
        return readings

    def correct(self, reading: int | str) -> Reply:
        """Answers the last question again, by one of `alternatives()` or by SQL, and remembers it in `tieout.toml`."""
        if isinstance(reading, str):
            return Reply(self._correct(kind="sql", sql=reading))
        return Reply(self._correct(kind="pick", alternative=reading))

    def define(self, term: str, meaning: str) -> None:
        """Defines a term in `tieout.toml`, such as "net revenue" for "sales - refunds"."""
        self._correct(kind="term", name=term, meaning=meaning)

    def correct_column(
        self,
        name: str,
        *,
        table: str | None = None,
        role: Literal["measure", "category", "identifier", "flag", "year", "quarter", "month", "day"] | None = None,
        unit: str | None = None,
        adds_up: Literal["flow", "balance", "rate", "running_total"] | None = None,
    ) -> None:
        """Corrects what is given of a column, in `tieout.toml`."""
        self._correct(kind="column", name=name, table=table, role=role, unit=unit, adds_up=adds_up)

    def export(self, path: str | os.PathLike[str]) -> None:
        """Writes the answers as `.xlsx` (with live formulas), `.md` or `.csv`, or as `.json` for `tieout replay`."""
        self._session.export(os.fspath(path))

    def reset(self) -> None:
        """Forgets every turn."""
        self._session.reset()

    def _correct(self, **correction: str | int | None) -> Any:
        return self._stoppable(self._session.correct, json.dumps(correction))

    def _stoppable(self, call: Callable[..., str], *arguments: str) -> Any:
        """Waits here while another thread works, so that Ctrl-C or a notebook's stop button ends the query."""
        with ThreadPoolExecutor(1) as pool:
            try:
                return json.loads(pool.submit(call, *arguments).result())
            except KeyboardInterrupt:
                self._session.cancel()
                raise
