"""The evals of a benchmark, as text and as JSON."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from evalpress.errors import CorruptFileError
from evalpress.fields import as_text
from evalpress.format.links import attempt_url
from evalpress.format.rows import Row, brief
from evalpress.format.turns import answer_event, question_event
from evalpress.query.finding.difficulty import EvalLine
from evalpress.query.finding.eval_table import FILTERS, EvalTable
from evalpress.reports.tables import MOST_LISTED, Column, more, table
from evalpress.reports.text import cut, dim, line
from evalpress.store.snapshots import Attempt
from evalpress.wording import plural

_LONGEST_QUOTE = 30
_LONGEST_QUESTION = 60


def evals_heading(evals: EvalTable) -> str:
    counts = {name: sum(map(holds, evals.lines)) for name, holds in FILTERS.items()}
    size = f"{plural(len(evals.lines), 'eval')} across {plural(len(evals.experiments), 'experiment')}"
    return (
        f"{line(evals.benchmark)}: {size}."
        f" All fail {counts['failed']:,}, and all pass {counts['passed']:,}. {plural(counts['suspects'], 'suspect')}."
    )


def evals_text(evals: EvalTable, lines: Sequence[EvalLine], base_url: str | None, *, full: bool) -> str:
    shown = lines if full else lines[:MOST_LISTED]
    links = [telling_row(each).locator for each in shown]
    questions = [cut(brief(said(evals.attempt_of(telling_row(each)), "input")), _LONGEST_QUESTION) for each in shown]
    rows = table(
        Column("Eval", [line(each.key) for each in shown], is_text=True),
        Column("Passed", [f"{each.passed} of {each.graded}" if each.graded else "" for each in shown]),
        Column("Attempt", [dim(attempt_url(base_url, each) if base_url else each) for each in links], is_text=True),
        Column("Suspect", [line(why_suspect(each, evals)) for each in shown], is_text=True),
        Column("Question", list(map(line, questions)), is_text=True),
    )
    return "\n".join([evals_heading(evals), *([""] if rows else []), *rows, *more(len(lines) - len(shown))])


def evals_summary(evals: EvalTable, lines: Sequence[EvalLine]) -> dict[str, Any]:
    def summary(each: EvalLine) -> dict[str, Any]:
        attempt = evals.attempt_of(telling_row(each))
        return {
            "eval": each.key,
            "question": said(attempt, "input") or None,
            "target": attempt.extras.get("target"),
            "passed": each.passed,
            "graded": each.graded,
            "passRate": each.rate,
            "suspect": each.suspicion,
            "commonAnswer": said(attempt, "answer") if each.suspicion == "same-wrong-answer" else None,
            "attempts": [
                {"experiment": name, "eval": row.id, "locator": row.locator, "verdict": row.outcome}
                for name, tries in each.tries.items()
                for row in tries
            ],
        }

    return {"benchmark": evals.benchmark, "experiments": evals.experiments, "evals": list(map(summary, lines))}


def why_suspect(each: EvalLine, evals: EvalTable) -> str:
    if each.suspicion == "weaker-pass":
        return f"{len(each.evidence)} weaker pass, the stronger fail"
    if each.suspicion is None:
        return ""
    attempt = evals.attempt_of(each.evidence[0])
    answer, target = (cut(brief(said(attempt, field)), _LONGEST_QUOTE) for field in ("answer", "target"))
    return f'{len(each.evidence)} answered "{answer}"' + f', not "{target}"' * bool(target)


def telling_row(each: EvalLine) -> Row:
    rows = [row for tries in each.tries.values() for row in tries]
    return next(iter(each.evidence or [row for row in rows if row.outcome == "failed"] or rows))


def said(attempt: Attempt, field: str) -> str:
    value = dict(attempt.extras).get(field)
    turns: dict[str, Callable[[Any], int | None]] = {"input": question_event, "answer": answer_event}
    with suppress(CorruptFileError):
        events = attempt.events() or [] if value is None and field in turns else []
        if events and (place := turns[field](events)) is not None:
            value = dict(events[place]).get("text")
    return "" if value is None else as_text(value[0] if isinstance(value, list) and len(value) == 1 else value)
