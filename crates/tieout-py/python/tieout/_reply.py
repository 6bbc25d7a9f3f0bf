from __future__ import annotations

import copy
from html import escape
from typing import TYPE_CHECKING, Any, Literal, TypedDict

from ._native import Error

if TYPE_CHECKING:
    import pandas
    import polars

_MOST_ROWS_SHOWN = 30
_MOST_PLACES_SHOWN = 6


class Reason(TypedDict):
    """Why there is no answer."""

    kind: str
    message: str


class Step(TypedDict):
    """A value on the way to an answer."""

    text: str
    value: Any
    printed: str


class ReasoningStep(TypedDict):
    """One step, with a label such as `filtering` or `aggregating`."""

    kind: str
    text: str


class Reasoning(TypedDict):
    """The kinds of work that went into an answer."""

    composition: Literal["intersection", "bridging", "comparison"] | None
    steps: list[ReasoningStep]


class Alternative(TypedDict):
    """One way to read a question. Its answer has `value`, `text` and `unit`."""

    reading: str
    answer: dict[str, Any]
    confidence: float


class Evidence(TypedDict, total=False):
    """Cells that went into an answer. All have `source`, `count` and `precision`; the rest depends on the source."""

    source: str
    count: int
    precision: Literal["cells", "rows", "columns"]
    sheet: str
    cells: list[str]
    page: int
    table: str | int
    row: str
    column: str
    keys: list[str]
    sentence: int
    text: str
    snapshot: str
    field: str
    accession: str
    tag: str


class Reply:
    """The reply to a question or a query. Without an answer, `value`, `text` and `unit` are None."""

    def __init__(self, fields: dict[str, Any]) -> None:
        self._table: dict[str, Any] | None = fields.pop("table", None)
        self._places: list[str] = fields.pop("places")
        self._fields = fields
        answer = fields.get("answer", {})
        self.question: str = fields["question"]
        self.status: Literal["answered", "unanswerable", "unsure", "error"] = fields["status"]
        self.reason: Reason | None = fields.get("reason")
        self.value: Any = answer.get("value")
        self.text: str | None = answer.get("text")
        self.unit: str | None = answer.get("unit")
        self.reading: str | None = fields.get("reading")
        self.steps: list[Step] = fields["steps"]
        self.reasoning: Reasoning | None = fields.get("reasoning")
        self.sql: str | None = fields.get("sql")
        self.confidence: float | None = fields.get("confidence")
        self.evidence: list[Evidence] = fields["evidence"]
        self.notes: list[str] = fields["notes"]
        self.alternatives: list[Alternative] = fields.get("alternatives", [])

    def to_dict(self) -> dict[str, Any]:
        """What `tieout ask --json` prints."""
        return copy.deepcopy(self._fields)

    def to_pandas(self) -> pandas.DataFrame:
        """The answer as a frame, with dates as ISO text. Raises `Error` if there is no answer."""
        import pandas

        table = self._answered()
        return pandas.DataFrame(table["rows"], columns=table["columns"])

    def to_polars(self) -> polars.DataFrame:
        """The answer as a frame, with dates as ISO text. Raises `Error` if there is no answer."""
        import polars

        table = self._answered()
        return polars.DataFrame(table["rows"], schema=table["columns"], orient="row", infer_schema_length=None)

    def __repr__(self) -> str:
        return "\n".join([self._headline(), *(f"  {label:<8} {text}" for label, text in self._details())])

    def _repr_html_(self) -> str:
        rows = self._table["printed"] if self._table else []
        if self._table and sum(map(len, rows)) > 1:
            lines = [_row("th", self._table["columns"]), *(_row("td", row) for row in rows[:_MOST_ROWS_SHOWN])]
            more = f"<p>and {len(rows) - _MOST_ROWS_SHOWN} more rows</p>" if len(rows) > _MOST_ROWS_SHOWN else ""
            answer = f"<table>{''.join(lines)}</table>{more}"
        else:
            answer = f'<p style="font-size:1.4em"><b>{escape(self._headline())}</b></p>'
        details = "".join(f"<li><i>{label}</i> {escape(text)}</li>" for label, text in self._details())
        sql = f"<details><summary>SQL</summary><pre>{escape(self.sql)}</pre></details>" if self.sql else ""
        # The classes keep a notebook from taking two dollar signs for a formula.
        return f'<div class="tex2jax_ignore mathjax_ignore">{answer}<ul>{details}</ul>{sql}</div>'

    def _answered(self) -> dict[str, Any]:
        if self._table is None:
            raise Error(self._headline())
        return self._table

    def _headline(self) -> str:
        return f"No answer. {self.reason['message']}" if self.reason else str(self.text)

    def _details(self) -> list[tuple[str, str]]:
        return [
            *([("read as", self.reading)] if self.reading else []),
            *(("step", f"{step['text']} = {step['printed']}") for step in self.steps),
            *(("from", place) for place in self._places[:_MOST_PLACES_SHOWN]),
            *(("note", note) for note in self.notes),
            *(
                (f"or {n}", f"{other['reading']}: {other['answer']['text']}")
                for n, other in enumerate(self.alternatives)
            ),
        ]


def _row(tag: str, cells: list[str]) -> str:
    return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"
