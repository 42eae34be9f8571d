"""The one vocabulary of fields, for filters, breakdowns, exports and the site's addresses."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from evalpress import wording
from evalpress.errors import EvalpressError
from evalpress.fields import Fields, mapping, text
from evalpress.format.rows import Row, outcome_of, reason_of
from evalpress.format.turns import answer_event, question_event
from evalpress.query.figures import attempt_scores, folder_of
from evalpress.query.finding.passages import searchable
from evalpress.store.snapshots import Attempt, Snapshot

Value = str | float | bool
RUN_COLUMNS = ("experiment", "agent", "model", "started_at", "completed_at", "early_exit")
COLUMNS = (
    *RUN_COLUMNS, "eval", "attempt", "verdict", "reason", "description", "duration_ms", "input_tokens", "output_tokens",
    "cache_read_tokens", "cache_write_tokens", "cost_usd", "estimated_cost_usd", "exam_score", "locator",
)  # fmt: skip
META, SCORE, FLAG, LABEL = "meta.", "score.", "flag.", "label."


def run_columns(snapshot: Snapshot) -> tuple[Value | None, ...]:
    return (
        snapshot.experiment_id, snapshot.agent, snapshot.model, snapshot.started_at, snapshot.completed_at,
        snapshot.stops_at_first_pass,
    )  # fmt: skip


def columns_of(snapshot: Snapshot, row: Row) -> dict[str, Value | None]:
    """None means not measured."""
    values = (
        *run_columns(snapshot), row.id, row.attempt, row.outcome, row.reason or None, row.description or None,
        row.duration_ms, row.input_tokens, row.output_tokens, row.cache_read_tokens, row.cache_write_tokens,
        None if row.cost_is_estimate else row.cost_usd, row.cost_usd if row.cost_is_estimate else None,
        row.exam_score, row.locator,
    )  # fmt: skip
    return dict(zip(COLUMNS, values, strict=True))


def meta_of(record: Fields) -> dict[str, Any]:
    extras = mapping(record.get("evalpress"))
    metadata = mapping(extras.get("metadata"))
    if "opponent" in extras or "contest" in extras:
        metadata = {**{name: extras[name] for name in ("opponent", "contest") if name in extras}, **metadata}
    return dict(_paths(metadata, META)) if metadata else {}


def flags_of(snapshot: Snapshot) -> dict[str, Any]:
    return dict(_paths(mapping(snapshot.experiment.get("flags")), FLAG))


def labels_of(snapshot: Snapshot) -> dict[str, str]:
    return {LABEL + name: value for name, value in snapshot.labels.items()}


def question_of(record: Fields, events: Callable[[], Sequence[Fields] | None]) -> str:
    """The bare question, or else the user's first message."""
    return _stated_or_said(record, "input", events, question_event)


def answer_of(record: Fields, events: Callable[[], Sequence[Fields] | None]) -> str:
    """The answer as the scorer took it, or else the model's last message."""
    return _stated_or_said(record, "answer", events, answer_event)


def tools_of(events: Sequence[Fields] | None) -> list[str]:
    return sorted({text(event.get("name")) for event in events or () if event.get("type") == "action.called"} - {""})


DETAILS: dict[str, Callable[[Attempt], Any]] = {
    "reason": lambda attempt: reason_of(attempt.record, attempt.review.verdict),
    "description": lambda attempt: text(attempt.record.get("description")),
    "eval_folder": lambda attempt: folder_of(attempt.id),
    "question": lambda attempt: question_of(attempt.record, attempt.events),
    "answer": lambda attempt: answer_of(attempt.record, attempt.events),
    "target": lambda attempt: searchable(attempt.extras.get("target")),
    "grader_verdict": lambda attempt: outcome_of(attempt.record),
    "tool": lambda attempt: tools_of(attempt.events()),
    "tag": lambda attempt: attempt.review.tags,
    "note": lambda attempt: [entry["note"] for entry in attempt.review.notes],
}
"""What a row has only in brief, or not at all."""


def is_of_run(field: str) -> bool:
    return field in RUN_COLUMNS or field.startswith((FLAG, LABEL))


def run_values(snapshot: Snapshot, field: str) -> list[Value]:
    """Of a field that `is_of_run`."""
    if field.startswith(LABEL):
        return as_values(snapshot.labels.get(field.removeprefix(LABEL)))
    is_flag = field.startswith(FLAG)
    return as_values(flags_of(snapshot).get(field) if is_flag else run_columns(snapshot)[RUN_COLUMNS.index(field)])


def values_of(attempt: Attempt, field: str) -> list[Value]:
    """None, one or, as for tags, several. `field` is a full name."""
    if is_of_run(field):
        return run_values(attempt.snapshot, field)
    if field in DETAILS:
        return as_values(DETAILS[field](attempt))
    if field.startswith(META):
        return as_values(meta_of(attempt.record).get(field))
    if field.startswith(SCORE):
        return as_values(attempt_scores(attempt.row).get(field.removeprefix(SCORE)))
    return as_values(columns_of(attempt.snapshot, attempt.row)[field])


def as_values(value: Any) -> list[Value]:
    items = [each for each in (value if isinstance(value, list) else [value]) if each not in (None, "")]
    found = (each if isinstance(each, str | int | float) else searchable(each) for each in items)
    return list(dict.fromkeys(each for each in found if not isinstance(each, float) or math.isfinite(each)))


class Vocabulary:
    """The fields that some runs have."""

    def __init__(self, snapshots: Iterable[Snapshot]) -> None:
        self._snapshots = list(snapshots)
        self._names: set[str] | None = None

    def full_name(self, name: str) -> str:
        """A name without `meta.`, `score.` or `flag.` will do, if only one of them has it. Else it is a label's."""
        if name in COLUMNS or name in DETAILS:
            return name
        if name.startswith("score:"):  # As the export's columns are headed.
            name = SCORE + name.removeprefix("score:")
        found = (
            [name] if name in self.names else [each + name for each in (META, SCORE, FLAG) if each + name in self.names]
        )
        found = found or [LABEL + name] * (LABEL + name in self.names)
        if len(found) > 1:
            raise EvalpressError(f'"{name}" could be {" or ".join(found)}. Give the whole name.')
        if not found:
            raise EvalpressError(f'No attempt has a field "{name}". {self._advice(name)}')
        return found[0]

    @property
    def names(self) -> set[str]:
        if self._names is None:
            self._names = {name for snapshot in self._snapshots for name in _own_names(snapshot)}
        return self._names

    def _advice(self, name: str) -> str:
        from difflib import get_close_matches

        known = sorted({*self.names, *COLUMNS, *DETAILS})
        ends = {each: each.rpartition(".")[2].lower() for each in known}
        wanted = name.rpartition(".")[2].lower()
        near = get_close_matches(wanted, set(ends.values()), 5)
        if nearest := [each for end in near for each in known if ends[each] == end]:
            return f"The nearest are {wording.some(nearest)}."
        return f"There are {wording.some(list(dict.fromkeys([*sorted(self.names), *COLUMNS, *DETAILS])), 30)}."


def _own_names(snapshot: Snapshot) -> Iterator[str]:
    yield from flags_of(snapshot)
    yield from labels_of(snapshot)
    for attempt in snapshot.attempts:
        yield from meta_of(attempt.record)
    yield from {SCORE + score.name for row in snapshot.rows for score in row.scores}


def _paths(values: Fields, prefix: str) -> Iterator[tuple[str, Any]]:
    for key, value in values.items():
        if isinstance(value, dict):
            yield from _paths(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _stated_or_said(
    record: Fields,
    key: str,
    events: Callable[[], Sequence[Fields] | None],
    find: Callable[[Sequence[Fields]], int | None],
) -> str:
    if (stated := mapping(record.get("evalpress")).get(key)) is not None:
        return searchable(stated)
    said = events() or ()
    return "" if (place := find(said)) is None else text(said[place].get("text"))
