"""A trace, from its JSON or from what is left of it in a table's row."""

import base64
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from typing import Any

from converter.authoring import (
    EventLog,
    Json,
    Run,
    Source,
    as_text,
    exchange,
    first,
    frames,
    is_number,
    jsonio,
    make_trace,
    mapping,
    mappings,
    present,
    some,
    text,
)

_KINDS = {"LLM": "model", "CHAT_MODEL": "model", "TOOL": "tool", "RETRIEVER": "tool", "AGENT": "agent"}
_INPUTS, _OUTPUTS = "mlflow.spanInputs", "mlflow.spanOutputs"
COLUMNS = (
    "trace_id", "trace", "state", "request_time", "execution_duration", "request", "response", "trace_metadata", "tags",
    "spans", "assessments",
)  # fmt: skip
_EXPECTATIONS = ("expect", "guidelines", "ground_truth")


def is_trace(value: object) -> bool:
    return {"trace_id", "trace_location"} <= mapping(mapping(value).get("info")).keys()


def traces_in(source: Source, run: Run) -> Iterator["ExportedTrace"]:
    is_one_indented = source.suffix != ".csv" and source.head.lstrip().partition("\n")[0].strip() == "{"
    for row in [source.json()] if is_one_indented else frames.rows(source, _known(source), run):
        whole = row if "info" in row else frames.literal(row.get("trace"))
        yield ExportedTrace(whole if is_trace(whole) else _from_columns(row, source, run))


def _known(source: Source) -> list[str]:
    return [*COLUMNS, *(name for name in columns_of(source) if "/" in name)]


def columns_of(source: Source) -> list[str]:
    """With the part after a scorer's name, as in `tone/value`, in lower case."""
    parts = (name.rpartition("/") for name in frames.columns(source, COLUMNS))
    return [f"{scorer}/{part.lower()}" if scorer else part for scorer, _, part in parts]


def _from_columns(row: Json, source: Source, run: Run) -> Json:
    """For a table whose column `trace` was dropped."""
    cells = {name: frames.literal(cell) for name, cell in row.items()}
    assessments = cells.get("assessments")
    if not isinstance(assessments, list):
        names = [name.removesuffix("/value") for name in row if name.endswith("/value")]
        if assessments and not names:
            raise ValueError("its assessments cannot be read, perhaps because a spreadsheet has cut the cell short")
        expected = [name for name in names if name.startswith(_EXPECTATIONS)]
        guess = f"takes {some(expected)} for expectations" if expected else "takes no column for an expectation"
        run.note(f"Without the column trace, the reader goes by names, and {guess}.")
        assessments = [
            {"assessment_name": name, "expectation": {"value": cells[f"{name}/value"]}}
            if name in expected
            else {
                "assessment_name": name,
                "feedback": {
                    "value": frames.grade(row[f"{name}/value"], source),
                    "error": row.get(f"{name}/error_message"),
                },
                "rationale": row.get(f"{name}/rationale"),
            }
            for name in names
        ]
    info = {
        **cells,
        "assessments": assessments,
        "state": text(row.get("state")).removeprefix("TraceState."),
        "execution_duration_ms": row.get("execution_duration"),
    }
    return {"info": info, "data": {"spans": cells.get("spans")}}


def _attribute(value: Any) -> Any:
    """Each one is JSON within a string."""
    with suppress(ValueError):
        return jsonio.loads(value) if isinstance(value, str) else value
    return value


class ExportedTrace:
    def __init__(self, document: Json) -> None:
        self.info = info = mapping(document["info"])
        self.id: str | None = info.get("trace_id")
        self.metadata, self.tags = dict(mapping(info.get("trace_metadata"))), dict(mapping(info.get("tags")))
        # One that a reviewer has overridden is no longer valid.
        self.assessments = [each for each in mappings(info.get("assessments")) if each.get("valid") is not False]
        self._spans = [
            {**span, "attributes": {name: _attribute(value) for name, value in mapping(span.get("attributes")).items()}}
            for span in mappings(mapping(document.get("data")).get("spans"))
        ]
        self._spans.sort(key=lambda span: span["start_time_unix_nano"])
        root: Json = next((span["attributes"] for span in self._spans if not span.get("parent_span_id")), {})
        self.question = root.get(_INPUTS, info.get("request", _attribute(info.get("request_preview"))))
        self.answer = root.get(_OUTPUTS, info.get("response", _attribute(info.get("response_preview"))))

    def start(self, run: Run) -> datetime | None:
        moment = frames.grade(self.info.get("request_time"))
        return run.time(moment / 1000 if is_number(moment) else moment, utc=True) if moment else None

    def _of_kind(self, kind: str) -> Iterator[Json]:
        return (span for span in self._spans if _kind(span) == kind)

    def models(self) -> set[str]:
        calls = (span["attributes"] for span in self._of_kind("model"))
        names = (first(call, "mlflow.llm.model", "model") or mapping(call.get(_INPUTS)).get("model") for call in calls)
        return set(filter(None, map(text, names)))

    def error(self) -> str | None:
        return next(filter(None, map(_error, self._spans)), None)

    def events(self) -> list[Json]:
        log = EventLog()
        for span in self._of_kind("tool"):
            call_id, error = log.call(None, span["name"], span["attributes"].get(_INPUTS)), _error(span)
            log.result(call_id, error or span["attributes"].get(_OUTPUTS), "failed" if error else "completed")
        return [*exchange(self.question, None), *log.events, *exchange(None, self.answer)]

    def stored_spans(self) -> list[Json]:
        return make_trace(
            present(
                traceId=_hexadecimal(span["trace_id"]),
                spanId=_hexadecimal(span["span_id"]),
                parentSpanId=_hexadecimal(span["parent_span_id"]) if span.get("parent_span_id") else None,
                name=span["name"],
                startMs=span["start_time_unix_nano"] / 1e6,
                endMs=(span.get("end_time_unix_nano") or span["start_time_unix_nano"]) / 1e6,
                status="error" if _error(span) else "ok",
                kind=_kind(span),
                attributes={
                    name: as_text(value) if isinstance(value, dict | list) else value
                    for name, value in span["attributes"].items()
                    if value is not None
                },
                evalpress={"statusMessage": _error(span)} if _error(span) else None,
            )
            for span in self._spans
        ).spans


def _kind(span: Json) -> str:
    return _KINDS.get(text(span["attributes"].get("mlflow.spanType")), "other")


def _error(span: Json) -> str | None:
    status = mapping(span.get("status"))
    return (text(status.get("message")) or "The span failed.") if text(status.get("code")).endswith("ERROR") else None


def _hexadecimal(encoded: str) -> str:
    return base64.b64decode(encoded).hex() if encoded.endswith("=") else encoded
