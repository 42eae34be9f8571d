"""LangSmith: the table of an experiment's results from its SDK, saved as CSV or JSON."""

import re
from datetime import UTC, datetime
from typing import Any

from converter.authoring import (
    Json,
    Run,
    Score,
    Source,
    answer_reason,
    as_text,
    column_names,
    exchange,
    frames,
    id_from_input,
    is_number,
    public_settings,
    some,
)

PRIORITY = -50
REFINES = "table"

_FEEDBACK = "feedback."
_PARTS = ("inputs.", "outputs.", "reference.", _FEEDBACK)
_OWN_COLUMNS = ("id", "example_id", "error", "execution_time")
_KNOWN = (*_OWN_COLUMNS, *_PARTS)
_TIMED_UUID = re.compile(r"([0-9a-f]{8})-([0-9a-f]{4})-7[0-9a-f]{3}-.*")


def detect(source: Source) -> bool:
    names = frames.columns(source, _KNOWN)
    has_parts = any(name.startswith(_PARTS) for name in names)
    return has_parts and {"example_id", "execution_time"} <= set(names) and not frames.names_runs(names)


def convert(source: Source, run: Run) -> None:
    judges = _judges(source)
    if not run.options.regrades:
        ungraded = "No feedback is true or false, so nothing is graded. --metric and --pass-threshold do that."
        run.note(f"An attempt must pass {some(judges)}. --metric names one score instead." if judges else ungraded)
    for row in frames.rows(source, _KNOWN, run):
        snapshot = run.snapshot(experiment_id=frames.named_after(source), agent="langsmith", guessed=["benchmark"])
        inputs, outputs, reference, feedback = (_part(row, prefix) for prefix in _PARTS)
        question, answer, target = map(_unwrapped, (inputs, outputs, reference))
        grades = {name: frames.grade(cell, source) for name, cell in feedback.items()}
        scores = [_score(name, value, name in judges) for name, value in grades.items() if value is not None]
        scores.sort(key=lambda score: score.passed is None)
        for score in scores:
            score.detail = answer_reason(answer, target) if score.passed is False else None
        rest = {name: cell for name, cell in row.items() if name not in _OWN_COLUMNS and not name.startswith(_PARTS)}
        metadata = public_settings({**(inputs if len(inputs) > 1 else {}), **rest})
        seconds, start = frames.grade(row.get("execution_time"), source), _start_in(row.get("id"))
        if question is None and "example_id" not in row:
            raise ValueError("a row has neither an example_id nor an input")
        if isinstance(seconds, str):
            run.warn("an execution_time is not a number, and counts as not measured.")
        record = {
            "id": as_text(row.get("example_id") or id_from_input(question)),
            "startedAt": start,
            "durationMs": round(seconds * 1000, 3) if is_number(seconds) and seconds >= 0 else None,
            "evalpress": {"input": question, "target": target, "answer": answer, "metadata": metadata or None},
            **_outcome(row.get("error"), scores, judges),
        }
        # Evaluators run after the target has raised, and grade an answer that was never given.
        kept = [] if row.get("error") else scores
        snapshot.write_attempt(record, scores=kept, key=row.get("id"), events=exchange(question, answer))
        if start:
            snapshot.started_at = min(start, run.time(snapshot.started_at or start))


def _judges(source: Source) -> list[str]:
    """The feedback that is true or false; else that which is 0 or 1 throughout, and no matter of degree."""
    kinds: dict[str, set[str]] = {}
    for row in frames.rows(source, _KNOWN):
        for name, cell in _part(row, _FEEDBACK).items():
            if (value := frames.grade(cell, source)) is not None and not _is_bad_if_true(name):
                is_binary = value in (0, 1) and not column_names.is_by_degree(name)
                kinds.setdefault(name, set()).add("flag" if type(value) is bool else "binary" if is_binary else "")
    flags = [name for name, seen in kinds.items() if seen == {"flag"}]
    return flags or [name for name, seen in kinds.items() if "" not in seen]


def _is_bad_if_true(name: str) -> bool:
    return column_names.is_lower_better(name) or column_names.may_be_inverted(name)


def _score(name: str, value: Any, is_judge: bool) -> Score:
    if is_judge:
        return Score(name, value, passed=bool(value))
    return Score(name, value, right_or_wrong=False, higher_is_better=False if _is_bad_if_true(name) else None)


def _outcome(error: Any, scores: list[Score], judges: list[str]) -> Json:
    judged = {score.name: score.passed for score in scores if score.passed is not None}
    if error:
        return {"error": as_text(error)}
    if not all(judged.values()):
        return {"verdict": "failed"}
    if missing := [name for name in judges if name not in judged]:
        return {"error": f"No feedback from {some(missing)}, as when an evaluator raises."}
    return {"verdict": "passed"} if judged else {}


def _part(row: Json, prefix: str) -> Json:
    return {name.removeprefix(prefix): frames.literal(cell) for name, cell in row.items() if name.startswith(prefix)}


def _unwrapped(part: Json) -> Any:
    return next(iter(part.values())) if len(part) == 1 else public_settings(part) or None


def _start_in(run_id: object) -> datetime | None:
    """A UUID of version 7 begins with the time in milliseconds."""
    match = _TIMED_UUID.fullmatch(str(run_id))
    return datetime.fromtimestamp(int(match[1] + match[2], 16) / 1000, UTC) if match else None
