"""A task's rows as attempts. A metric is a number, or an object that the task sums up by its own rules."""

import re
from collections.abc import Iterator
from typing import Any

from converter.authoring import (
    DeclaredSnapshot,
    Fields,
    Json,
    Score,
    Source,
    answer_reason,
    as_text,
    cells,
    first,
    is_likeness,
    is_number,
    mapping,
    plain_message,
)

_ROW_FIELDS = frozenset({"doc_id", "doc", "target", "arguments", "resps", "filtered_resps", "input", "submission"})
_GRADES = ("score", "true_false", "is_correct", "correct")
_EXTRACTED = ("parsed_pred", "pred_answer", "extraction")
_LETTER = re.compile("[A-J]")


def write_documents(
    snapshot: DeclaredSnapshot, task: str, samples: Source, directions: Fields, cluster_key: str
) -> None:
    seen = set()
    for _, row in samples.json_lines():
        # A task with several filters repeats its documents, without saying which filter a row is of.
        if row["doc_id"] not in seen:
            seen.add(row["doc_id"])
            _write(snapshot, task, row, directions, cluster_key)


def _write(snapshot: DeclaredSnapshot, task: str, row: Json, directions: Fields, cluster_key: str) -> None:
    metrics = {
        name: value
        for name, value in row.items()
        if name not in _ROW_FIELDS and (name in directions or not directions) and "pass_at_k" not in name
    }
    objects = [value for value in metrics.values() if isinstance(value, dict)]
    extracted = next((each[key] for each in objects for key in _EXTRACTED if key in each), row["filtered_resps"])
    answer, target = _only(extracted), row.get("target") or None
    prompt, output = as_text(row.get("input") or ""), as_text(_only(row.get("resps", row["filtered_resps"])))
    labels = {name: value for name, value in mapping(row.get("doc")).items() if as_text(value) not in prompt}
    cluster = next((each[cluster_key] for each in objects if cluster_key and cluster_key in each), None)
    snapshot.write_attempt(
        {
            "id": f"{task}/{cells.text_of(row['doc_id'])}",
            "evalpress": {"target": target, "answer": answer, "metadata": {**labels, "task": task}, "cluster": cluster},
        },
        scores=_scores(metrics, directions, answer_reason(answer, target)),
        events=[plain_message(role, said) for role, said in (("user", prompt), ("assistant", output)) if said],
    )


def _scores(metrics: Json, directions: Fields, reason: str | None) -> Iterator[Score]:
    for metric, given in metrics.items():
        # An object's grade gets a name of its own, since the task's total is no mean of it.
        name, value = (f"{metric}/correct", _grade_in(given)) if isinstance(given, dict) else (metric, given)
        if is_number(value):
            may_pass = directions.get(metric) is not False and not is_likeness(metric)
            yield Score(
                name,
                value,
                detail=reason if may_pass and value < 1 else None,
                right_or_wrong=None if may_pass else False,
                higher_is_better=directions.get(metric),
            )


def _grade_in(parts: Json) -> Any:
    """Where it has none, a choice is right if the letter that the harness extracted is the answer."""
    if (grade := first(parts, *_GRADES)) is not None:
        return grade
    picked, answer = _only(first(parts, *_EXTRACTED)), parts.get("answer")
    is_choice = isinstance(picked, str) and isinstance(answer, str) and _LETTER.fullmatch(answer)
    return picked.upper() == answer if is_choice else None


def _only(value: Any) -> Any:
    return _only(value[0]) if isinstance(value, list) and len(value) == 1 else value
