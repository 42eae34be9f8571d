"""A task's rows as attempts. A document has one row for each filter, and is one attempt with all their scores."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from converter.authoring import DeclaredSnapshot, Json, Score, answer_reason, as_text, is_likeness, is_number, unquoted
from converter.formats.lm_eval.requests import Exchange, exchange_of
from converter.formats.lm_eval.write_out import is_written_out, written_metrics

Rows = Callable[[], Iterable[Json]]
_NO_FILTER = "none"
_NO_MATCH = "[invalid]"
_BEST_OF_SEVERAL = re.compile(r"pass(?:@|_at_)(?!1\b)\d+")
_ROW_FIELDS = frozenset(
    {"doc_id", "doc", "target", "arguments", "resps", "filtered_resps", "filter", "metrics"}
    | {"doc_hash", "prompt_hash", "target_hash"}
)
_QUESTION_FIELDS = ("question", "query", "problem", "prompt", "input")
_PERPLEXITIES = frozenset({"ppl", "perplexity", "word_perplexity", "byte_perplexity", "bits_per_byte"})


@dataclass
class Task:
    name: str
    results: Json

    def __post_init__(self) -> None:
        self.config: Json = (self.results.get("configs") or {}).get(self.name) or {}
        self.directions: Json = (self.results.get("higher_is_better") or {}).get(self.name) or {
            entry["metric"]: entry.get("higher_is_better") for entry in self.config.get("metric_list") or ()
        }
        totals = (self.results.get("results") or {}).get(self.name) or {}
        self.filters = {key.partition(",")[2] for key in totals if "," in key}
        self.unknown_filters: set[str] = set()

    def filter_name(self, row: Json, position: int) -> str:
        """Before 0.4.6 a row does not say, and the filters come in the order of the task's configuration."""
        if row.get("filter") and self.filters and str(row["filter"]) not in self.filters:
            self.unknown_filters.add(str(row["filter"]))
        filters = [entry["name"] for entry in self.config.get("filter_list") or ()] or [_NO_FILTER]
        return str(row.get("filter") or (filters[position] if position < len(filters) else f"filter-{position + 1}"))


class _Grade(NamedTuple):
    metric: str
    filter: str
    value: Any
    answer: Any

    @property
    def name(self) -> str:
        return self.metric if self.filter == _NO_FILTER else f"{self.metric},{self.filter}"


def write_samples(snapshot: DeclaredSnapshot, task: Task, rows: Rows) -> None:
    """Reads the rows twice, so that only the grades wait in memory."""
    grades = _grades_by_document(task, rows)
    values: dict[str, set[bool]] = defaultdict(set)
    for grade in (grade for each in grades.values() for grade in each.values()):
        seen = values[grade.name]  # It keeps its rank even if the first document has no value for it.
        if is_number(grade.value):
            may_pass = task.directions.get(grade.metric) is not False and not is_likeness(grade.metric)
            may_pass = may_pass and not _BEST_OF_SEVERAL.match(grade.metric)
            seen.add(may_pass and grade.value in (0, 1) and grade.metric not in _PERPLEXITIES)
    right_or_wrong = [name for name, seen in values.items() if seen == {True}]
    for row in rows():
        if (own := grades.pop(row["doc_id"], None)) is not None:
            exchange = exchange_of(row, task.config)
            scores = [
                _score(grade, task, exchange, right_or_wrong) for grade in own.values() if grade.value is not None
            ]
            snapshot.write_attempt(_record(task, row, exchange), scores=scores, events=exchange.events)


def _grades_by_document(task: Task, rows: Rows) -> dict[Any, dict[str, _Grade]]:
    grades: dict[Any, dict[str, _Grade]] = defaultdict(dict)
    positions: Counter[Any] = Counter()
    for row in rows():
        own, filter_name = grades[row["doc_id"]], task.filter_name(row, positions[row["doc_id"]])
        # The first row is at hand again when the attempt is written.
        answer = row.get("filtered_resps") if positions[row["doc_id"]] else None
        positions[row["doc_id"]] += 1
        for metric, value in _metrics(row).items():
            grade = _Grade(metric, filter_name, _value(metric, value), answer)
            own.setdefault(grade.name, grade)
    return grades


def _metrics(row: Json) -> Json:
    if is_written_out(row):
        return written_metrics(row)
    return {name: row.get(name) for name in row.get("metrics") or [key for key in row if key not in _ROW_FIELDS]}


def _value(metric: str, value: Any) -> Any:
    """None where the row holds only raw material for a figure over the whole task, as for BLEU or MCC."""
    if metric == "bypass":
        return None
    # Earlier versions save NumPy's booleans and short floats as text.
    value = unquoted(value)
    if metric in _PERPLEXITIES:
        likelihood, count = map(unquoted, value) if isinstance(value, list) else (value, 1)
        if not (is_number(likelihood) and count):
            return None
        loss = -likelihood / count
        return loss / math.log(2) if metric == "bits_per_byte" else math.exp(min(loss, 700))
    if isinstance(value, list):
        return sum(value) / len(value) if value and all(isinstance(part, bool) for part in value) else None
    return as_text(value) if isinstance(value, dict) else value


def _score(grade: _Grade, task: Task, exchange: Exchange, right_or_wrong: list[str]) -> Score:
    is_right_or_wrong = grade.name in right_or_wrong
    is_perplexity = grade.metric in _PERPLEXITIES
    return Score(
        grade.name,
        grade.value,
        detail=_reason(grade, exchange) if is_right_or_wrong else None,
        right_or_wrong=is_right_or_wrong,
        higher_is_better=False if is_perplexity else task.directions.get(grade.metric),
        gate=grade.name in right_or_wrong[:1],
    )


def _reason(grade: _Grade, exchange: Exchange) -> str:
    answer = exchange.answer_for(grade.metric, grade.answer)
    compared = exchange.reason or answer_reason("" if answer == _NO_MATCH else answer, exchange.target)
    return compared or f"The task's own check found the output {'right' if grade.value else 'wrong'}."


def _record(task: Task, row: Json, exchange: Exchange) -> Json:
    document = row["doc"] if isinstance(row.get("doc"), dict) else {"doc": row.get("doc")}
    said = [event["text"] for event in exchange.events if event["role"] == "user"]
    question = next((text for name in _QUESTION_FIELDS if isinstance(text := document.get(name), str) and text), None)
    # Long fields are mostly in the prompt already.
    labels = {name: value for name, value in document.items() if not _is_shown(value, [*said, row.get("target")])}
    return {
        "id": f"{task.name}/{int(row['doc_id'])}",
        "fingerprint": row.get("doc_hash"),
        "evalpress": {
            "input": None if said[:1] == [question] else question,
            "target": exchange.target,
            "answer": exchange.answer_for("acc", None),
            "metadata": {**{name: value for name, value in labels.items() if value != question}, "task": task.name},
        },
    }


def _is_shown(value: Any, texts: list[Any]) -> bool:
    return value is None or (isinstance(value, str) and len(value) > 40 and any(value in str(text) for text in texts))
