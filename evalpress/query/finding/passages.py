"""The texts of an attempt that a search looks through. The site's search follows the same rules."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from evalpress import jsonio
from evalpress.fields import Fields, mapping, mappings, text
from evalpress.format.turns import answer_event, question_event

KINDS = ("questions", "answers", "reasons", "messages", "tool-calls", "tool-results", "diffs")
KIND_GROUPS = {"tools": ("tool-calls", "tool-results"), "transcripts": ("messages", "tool-calls", "tool-results")}
_EVENT_FIELDS = {
    "message": ("messages", "text"),
    "thinking": ("messages", "text"),
    "error": ("messages", "message"),
    "action.called": ("tool-calls", "name", "input"),
    "subagent.called": ("tool-calls", "name"),
    "action.result": ("tool-results", "output"),
    "subagent.completed": ("tool-results", "output"),
}


class Passage(NamedTuple):
    kinds: tuple[str, ...]
    """A message can also be the question or the answer."""
    text: str
    event: int | None = None
    """Its place in the transcript, from 0."""
    file: str | None = None
    """In the diff."""


def record_passages(record: Fields) -> Iterator[Passage]:
    extras = mapping(record.get("evalpress"))
    graded = (*mappings(record.get("assertions")), *mappings(mapping(extras.get("scores")).values()))
    grounds = [each.get(key) for each in graded for key in ("detail", "evidence")]
    values = {
        "questions": [extras.get("input"), record.get("description")],
        "answers": [extras.get("answer"), extras.get("target")],
        "reasons": [record.get("error"), record.get("skipReason"), *grounds],
    }
    for kind, found in values.items():
        yield from (Passage((kind,), each) for each in dict.fromkeys(map(searchable, found)) if each)


def event_passages(record: Fields, events: Sequence[Fields]) -> Iterator[Passage]:
    extras = mapping(record.get("evalpress"))
    roles = {question_event(events): ("questions",) * (extras.get("input") is None), answer_event(events): ("answers",)}
    for place, event in enumerate(events):
        kind, *keys = _EVENT_FIELDS.get(text(event.get("type")), ("",))
        if found := searchable([event.get(key) for key in keys]):
            yield Passage((kind, *roles.get(place, ())), found, event=place)


def diff_passages(diff: Fields) -> Iterator[Passage]:
    for name, content in mapping(diff.get("generatedFiles")).items():
        yield Passage(("diffs",), searchable([name, content]), file=name)
    if rest := searchable([diff.get("deletedFiles"), mapping(diff.get("evalpress")).get("patch")]):
        yield Passage(("diffs",), rest)


def searchable(value: Any) -> str:
    """Text as it is. A list has a line for each item, and an object `name: value` for each, so nothing is escaped."""
    if isinstance(value, str):
        return value
    if isinstance(value, list):
        return "\n".join(filter(None, map(searchable, value)))
    if isinstance(value, Mapping):
        return "\n".join(f"{name}: {searchable(item)}" for name, item in value.items())
    return "" if value is None else jsonio.dumps(value).decode().removesuffix(".0")
