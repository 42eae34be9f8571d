"""One stored record against its model. The writer forgives a caller's spelling; a file gets no such favour."""

from collections.abc import Iterator
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, get_args

from pydantic import ValidationError

from evalpress.changes.checks.problems import Problem
from evalpress.format import models
from evalpress.format.locators import is_locator
from evalpress.format.models import Record
from evalpress.format.times import format_time
from evalpress.format.validation import describe_faults, event_model, respelled

ALWAYS_STORED: dict[type[Record], tuple[str, ...]] = {
    models.ResultRecord: ("attempt", "durationMs", "assertions"),
    models.AgentSetup: ("skills",),
    models.Diff: ("generatedFiles", "deletedFiles"),
}
"""Fields that a caller may leave to the writer, and that a file must have."""


class SourceEntry(Record):
    """An item of `sources.json`."""

    path: str
    sha256: str


class SourceBlob(Record):
    content: str


ARTIFACT_MODELS: dict[str, tuple[type[Record], bool]] = {
    "events": (models.Event, True),
    "trace": (models.Span, True),
    "o11y": (models.O11y, False),
    "agentSetup": (models.AgentSetup, False),
    "diff": (models.Diff, False),
    "sources": (SourceEntry, True),
}
"""Each artifact's model, and whether the file is a list of them."""


class _Field(NamedTuple):
    stored_name: str
    model: type[Record] | None
    is_time: bool
    may_be_null: bool


def check_record(model: type[Record], record: Any, file: Path, place: str = "") -> Iterator[Problem]:
    """`place` is where the record stands in its file, as in `[3]`."""
    opening = f"{place}: " if place else ""
    if not isinstance(record, dict):
        yield Problem("invalid-record", file, f"{opening}it should be an object")
        return
    try:
        model.model_validate(respelled(model, record), strict=True)
    except ValidationError as error:
        yield Problem("invalid-record", file, opening + describe_faults(error))
        return
    for kind, fault in _faults_of_form(model, record, ""):
        yield Problem(kind, file, opening + fault)
    if model is models.ResultRecord and record.get("locator") is not None and not is_locator(record["locator"]):
        yield Problem("invalid-record", file, f"locator {record['locator']!r:.40} is not @1 and 7 of a-z0-9")


def check_artifact(kind: str, value: Any, file: Path, place: str = "") -> Iterator[Problem]:
    model, is_list = ARTIFACT_MODELS[kind]
    if not is_list:
        yield from check_record(model, value, file, place)
    elif not isinstance(value, list):
        yield Problem("invalid-record", file, f"{place or 'it'} should be a list")
    else:
        for index, item in enumerate(value):
            is_inline_source = place and kind == "sources" and isinstance(item, dict) and "content" in item
            own = event_model(item) if kind == "events" else models.SourceFile if is_inline_source else model
            yield from check_record(own, item, file, f"{place}[{index}]")


def _faults_of_form(model: type[Record], record: dict[str, Any], prefix: str) -> Iterator[tuple[str, str]]:
    for name in ALWAYS_STORED.get(model, ()):
        if name not in record:
            yield "invalid-record", f"{prefix}{name} is missing"
    fields = _fields(model)
    for key, value in record.items():
        if (field := fields.get(key)) is None:
            continue
        if key != field.stored_name:
            if field.stored_name not in record:
                yield "invalid-record", f"{prefix}{key} should be spelled {field.stored_name}"
        elif value is None:
            if not field.may_be_null:
                kind = "invalid-record" if key in ALWAYS_STORED.get(model, ()) else "loose-record"
                yield kind, f"{prefix}{key} is null; an optional field is left out"
        elif field.is_time and value != format_time(value):
            yield "loose-record", f"{prefix}{key} is {value}; times sort as text only in the form {format_time(value)}"
        elif field.model and isinstance(value, list):
            for index, item in enumerate(value):
                yield from _faults_of_form(field.model, item, f"{prefix}{key}[{index}].")
        elif field.model:
            yield from _faults_of_form(field.model, value, f"{prefix}{key}.")


@cache
def _fields(model: type[Record]) -> dict[str, _Field]:
    fields = {}
    for name, info in model.model_fields.items():
        types = list(_types_in(info.annotation))
        inner = next((kind for kind in types if isinstance(kind, type) and issubclass(kind, Record)), None)
        field = _Field(info.alias or name, inner, datetime in types, info.annotation is Any)
        fields[name] = fields[field.stored_name] = field
    return fields


def _types_in(annotation: Any) -> Iterator[Any]:
    yield annotation
    for argument in get_args(annotation):
        yield from _types_in(argument)
