"""Ragas: the table of an evaluation's result, saved as CSV or JSON."""

import re
from typing import Any

from converter.authoring import (
    EventLog,
    Json,
    Run,
    Score,
    Source,
    add_message,
    answer_reason,
    as_text,
    column_names,
    first,
    frames,
    id_from_input,
    is_number,
    mappings,
    public_settings,
    say,
)

PRIORITY = -50
REFINES = "table"

_QUESTION, _ANSWER = ("user_input", "question"), ("response", "answer")
_TARGET, _RETRIEVED = ("reference", "ground_truth", "ground_truths"), ("retrieved_contexts", "contexts")
_SAMPLE = (*_QUESTION, *_ANSWER, *_TARGET, *_RETRIEVED)
_RIGHT_OR_WRONG = ("exact_match", "correctness", "agent_goal_accuracy", "string_present")
_LOWER_IS_BETTER = re.compile(r"harmfulness|maliciousness|noise_sensitivity.*")
_HIGHER_IS_BETTER = re.compile(
    r"(?:\w+_)?context_\w+|answer_(?:relevancy|similarity|correctness)|faithful\w+|nv_\w+|\w+_similarity|coherence"
    r"|conciseness|(?:factual_correctness|rouge_score|bleu_score|chrf_score|summary_score|topic_adherence|tool_call_).*"
)


def detect(source: Source) -> bool:
    """A table to which its owner has added ids, verdicts or models is left to the table reader, which uses them."""
    names = _columns(source)
    has_sample = "user_input" in names or {"question", "contexts"} <= set(names)
    if not has_sample or frames.names_runs(names):
        return False
    is_extended = any(column_names.fields_of(name) & {"id", "verdict", "status", "error"} for name in names)
    return not is_extended and any(_higher_is_better(name) is not None for name in names)


def _columns(source: Source) -> list[str]:
    """With the names of Ragas's metrics as it spells them."""
    spellings = {name: name.lower().replace(" ", "_") for name in frames.columns(source, _SAMPLE)}
    return [name if _higher_is_better(plain) is None else plain for name, plain in spellings.items()]


def convert(source: Source, run: Run) -> None:
    names = _columns(source)
    decider = next((name for name in _RIGHT_OR_WRONG if name in names), None)
    if not run.options.regrades:
        ungraded = "None of its metrics is right or wrong, so nothing is graded. --metric and --pass-threshold do that."
        run.note(f"{decider} decides the verdicts. --metric names another." if decider else ungraded)
    metrics = [name for name in names if _higher_is_better(name) is not None]
    for row in frames.rows(source, (*_SAMPLE, *metrics), run):
        question, answer, target = (first(row, *keys) for keys in (_QUESTION, _ANSWER, _TARGET))
        if question is None:
            raise ValueError("a row has no question")
        grades = {name: frames.grade(cell, source) for name, cell in row.items() if name not in _SAMPLE}
        for name, value in grades.items():
            if _higher_is_better(name) is not None and isinstance(value, str):
                raise ValueError(f'the column "{name}" holds text, where a score belongs')
        scores = [_score(name, value, name == decider) for name, value in grades.items() if is_number(value)]
        scores.sort(key=lambda score: score.name != decider)
        if scores and scores[0].name == decider and not scores[0].value:
            scores[0].detail = answer_reason(answer, target)
        rest = {name: frames.literal(value) for name, value in grades.items() if not is_number(value)}
        turns = _turns(question)
        asked = turns[0]["content"] if turns else question
        extras = {"input": asked, "target": target, "answer": answer, "metadata": public_settings(rest) or None}
        snapshot = run.snapshot(experiment_id=frames.named_after(source), agent="ragas", guessed=["benchmark"])
        record = {"id": id_from_input(as_text(asked).strip()), "evalpress": extras}
        snapshot.write_attempt(record, scores=scores, events=_events(row, turns))


def _higher_is_better(name: str) -> bool | None:
    """None for a name that is not one of Ragas's metrics."""
    if _LOWER_IS_BETTER.fullmatch(name):
        return False
    return True if name in _RIGHT_OR_WRONG or (_HIGHER_IS_BETTER.fullmatch(name) and "_ids" not in name) else None


def _score(name: str, value: float, decides: bool) -> Score:
    direction = _higher_is_better(name)
    is_fraction = False if direction is None and column_names.fields_of(name) - {"score"} else None
    return Score(name, value, right_or_wrong=decides, higher_is_better=direction, is_fraction=is_fraction)


def _turns(question: Any) -> list[Json]:
    """The input of a sample with several turns is the whole conversation."""
    turns = mappings(frames.literal(question))
    return [{**turn, "role": turn["type"]} for turn in turns if turn.keys() >= {"type", "content"}]


def _events(row: Json, turns: list[Json]) -> list[Json]:
    log = EventLog()
    for turn in turns:
        add_message(log, turn)
    if not turns:
        say(log, "user", first(row, *_QUESTION))
    retrieved = frames.literal(first(row, *_RETRIEVED)) or []
    for passage in retrieved if isinstance(retrieved, list) else [retrieved]:
        log.message("retrieved", as_text(passage))
    say(log, "assistant", first(row, *_ANSWER))
    return log.events
