"""The table that `evalpress export` writes, whose every column has one known meaning."""

import math
from itertools import combinations

from converter.authoring import SCORE_PREFIX, Json, Score, cells, column_names, unguard
from converter.formats.table.attempts import usage_in
from converter.formats.table.guess import Choice
from converter.formats.table.row_reader import RowReader
from converter.formats.table.survey import Survey

_SIGNATURE = {"experiment", "agent", "startedat", "earlyexit", "eval", "attempt", "verdict", "locator"}
LABEL_PREFIX = "label."
_MOST_SCORES_SORTED = 10


def is_export(survey: Survey) -> bool:
    return set(map(column_names.key, survey.columns)) >= _SIGNATURE


def export_choice(survey: Survey) -> Choice:
    scores = {name[len(SCORE_PREFIX) :]: name for name in survey.columns if name.lower().startswith(SCORE_PREFIX)}
    fields = {column_names.snake(name).removesuffix("_ms").removesuffix("_usd"): [name] for name in survey.columns}
    return Choice(fields, scores)


def exported_labels(at: RowReader) -> dict[str, str]:
    """The current row's."""
    found = {name: cells.text_of(at.flat.get(name)) for name in at.survey.columns if name.startswith(LABEL_PREFIX)}
    return {
        name.removeprefix(LABEL_PREFIX): unguard(it) if at.table.is_text else it for name, it in found.items() if it
    }


def write_exported(at: RowReader) -> None:
    """The current row."""

    def text(field: str) -> str | None:
        value = cells.text_of(at.raw(field))
        return (unguard(value) if at.table.is_text else value) or None

    experiment, eval_id, verdict = text("experiment"), text("eval"), at.verdict()
    if not (experiment and eval_id and verdict):
        raise at.table.error("the row lacks its experiment, eval or verdict. Export the results again.", at.position)
    end = at.moment("completed_at")
    snapshot = at.run.snapshot(
        experiment_id=experiment,
        agent=text("agent") or "table",
        model=text("model"),
        started_at=at.moment("started_at"),
        completed_at=end,
        interrupted=end is None,
        labels=exported_labels(at),
        experiment={"earlyExit": True} if cells.verdict_of(at.raw("early_exit")) == "passed" else None,
    )
    record: Json = {
        "id": eval_id,
        "attempt": at.field("attempt", cells.count_of),
        "verdict": "skipped" if verdict == "ungraded" else verdict,
        "description": text("description"),
        "durationMs": at.amount("duration"),
        "usage": usage_in(at),
        "estimatedCostUSD": at.amount("estimated_cost"),
        "locator": (text("locator") or "").strip() or None,
        "evalpress": {"ungraded": verdict == "ungraded" or None},
    }
    scores = _scores(at)
    if verdict == "passed":
        _mark_gates(scores, at.amount("exam_score"))
    _give_reason(record, scores, text("reason"))
    snapshot.write_attempt(record, scores=scores)


def _scores(at: RowReader) -> list[Score]:
    scores = []
    for name, column in at.choice.scores.items():
        value = at.parsed(column, at.flat.get(column), lambda cell: at.number(column, cell))  # noqa: B023
        span = at.survey.columns[column].ranges[at.mark(column) or "."]
        if value is not None:
            scores.append(Score(name, value, right_or_wrong=False, is_fraction=span.low >= 0 and span.high <= 1))
    return scores


def _mark_gates(scores: list[Score], exam_score: float | None) -> None:
    """The table does not say which scores were soft, but the exam score is their mean."""
    fractions = [score for score in scores if score.is_fraction]
    for size in range(len(fractions) + 1) if exam_score is not None and len(fractions) <= _MOST_SCORES_SORTED else ():
        for soft in combinations(fractions, size):
            if math.isclose(math.fsum(score.value for score in soft) / size if size else 1, exam_score or 0):
                for score in fractions:
                    score.gate = score not in soft
                return


def _give_reason(record: Json, scores: list[Score], reason: str | None) -> None:
    """A failure's reason is the name of its assertion, then the detail."""
    if record["verdict"] == "skipped":
        record["skipReason"] = reason
        return
    for score in scores if reason and record["verdict"] == "failed" else ():
        if reason and score.is_fraction and f"{reason}: ".startswith(f"{score.name}: "):
            score.passed, score.detail = False, reason[len(score.name) + 2 :] or None
            return
    record["error"] = reason
