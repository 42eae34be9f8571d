"""The samples file as attempts. A sample has a row for each metric, each with the whole transcript and usage."""

from collections import Counter, defaultdict
from typing import Any, NamedTuple

from converter.authoring import (
    DeclaredSnapshot,
    EventLog,
    Fields,
    Json,
    Score,
    Source,
    add_message,
    amount,
    answer_reason,
    as_text,
    decoded,
    integer,
    is_likeness,
    jsonio,
    make_usage,
    mapping,
    mappings,
    plain_message,
    present,
    spending,
    text,
)
from converter.formats.every_eval_ever.results import Metric, Results

_Key = tuple[str, str]
"""An eval's id, and the epoch."""
_OF_ONE_ROW = ("epoch", "evalpress", "filter", "lm_eval_metrics")


class _Grade(NamedTuple):
    metric: Metric
    line: int
    value: Any
    is_correct: bool | None


def write_samples(snapshot: DeclaredSnapshot, file: Source, results: Results) -> int:
    """Returns the number of rows. Reads them twice, so that only the grades wait in memory."""
    grades: dict[tuple[_Key, int], dict[str, _Grade]] = defaultdict(dict)
    repeats: Counter[tuple[_Key, str]] = Counter()
    rows = 0
    for line, row in file.json_lines():
        rows += 1
        metric, evaluation = results.metric_of(row), row["evaluation"]
        key = _key(row, metric, results)
        # Within an epoch a metric repeats for each reducer. Without epochs, a repeat is another try.
        repeats[key, metric.name] += not key[1]
        grade = _Grade(metric, line, evaluation.get("score"), evaluation.get("is_correct"))
        grades[key, repeats[key, metric.name]].setdefault(metric.name, grade)
    ordered = (sorted(each.values(), key=lambda grade: grade.metric.rank) for each in grades.values())
    by_leading_line = {each[0].line: each for each in ordered}
    for line, row in file.json_lines():
        if own := by_leading_line.get(line):
            _write(snapshot, _key(row, own[0].metric, results), row, own)
    return rows


def _key(row: Json, metric: Metric, results: Results) -> _Key:
    prefix = "" if metric.benchmark == results.group else f"{metric.benchmark}/"
    return prefix + as_text(row["sample_id"]), as_text(mapping(row.get("metadata")).get("epoch", ""))


def _write(snapshot: DeclaredSnapshot, key: _Key, row: Json, grades: list[_Grade]) -> None:
    case, metadata = mapping(row.get("input")), mapping(row.get("metadata"))
    own = mapping(decoded(metadata.get("evalpress")))  # What `evalpress export` notes, for want of a field.
    answers = [each.get("extracted_value") for each in mappings(row.get("answer_attribution"))]
    target, answer, error = _only(case.get("reference")), answers[-1] if answers else None, row.get("error") or None
    performance, is_correct = mapping(row.get("performance")), grades[0].is_correct
    latency = amount(performance.get("latency_ms"))
    labels = {name: decoded(value) for name, value in metadata.items() if name not in _OF_ONE_ROW}
    record = {
        "id": key[0],
        "attempt": own.get("attempt"),
        "verdict": "errored" if error else None if is_correct is None else "passed" if is_correct else "failed",
        "error": error,
        "durationMs": latency if own else latency or amount(performance.get("generation_time_ms")),
        **spending(_usage(mapping(row.get("token_usage"))), own.get("costUSD")),
        **present(estimatedCostUSD=own.get("estimatedCostUSD")),
        "evalpress": {
            "input": case.get("raw") or None,
            "target": target,
            "answer": answer,
            "metadata": labels | present(choices=case.get("choices")) or None,
        },
    }
    if own:
        record["assertions"] = own.get("assertions")
        record["evalpress"]["scores"] = own.get("scores")
    reason = answer_reason(answer, _choice_at(target, answer, _listed(case.get("choices"))))
    scores = [] if error or own else [_score(grade, reason, grades[0]) for grade in grades]
    snapshot.write_attempt(record, scores=scores, key=key[1] or None, events=_events(row))


def _choice_at(target: Any, answer: Any, choices: list[Any]) -> Any:
    """Converted from lm-eval, the answer is a choice's text, and the target is its place."""
    by_place = {str(at): choice for at, choice in enumerate(choices)}
    return by_place.get(as_text(target), target) if answer in choices and target not in choices else target


def _score(grade: _Grade, reason: str | None, leading: _Grade) -> Score:
    metric, leads = grade.metric, grade is leading
    return Score(
        metric.name,
        grade.value,
        passed=grade.is_correct if leads else None,
        detail=reason if leads else None,
        right_or_wrong=False if is_likeness(metric.name) and not leads else None,
        higher_is_better=metric.is_higher_better,
        gate=leads,
    )


def _usage(counts: Fields) -> Json | None:
    """Converters differ in whether the input includes the cache, and the total tells."""
    sent, received = integer(counts.get("input_tokens")), integer(counts.get("output_tokens"))
    cached = counts.get("input_tokens_cache_read"), counts.get("input_tokens_cache_write")
    return make_usage(
        sent, received, *cached, includes_cache=(sent or 0) + (received or 0) == counts.get("total_tokens")
    )


def _events(row: Json) -> list[Json]:
    log, case, output = EventLog(), mapping(row.get("input")), mapping(row.get("output"))
    for message in mappings(row.get("messages")):
        calls = [{**call, "arguments": _arguments(call)} for call in mappings(message.get("tool_calls"))]
        answered = message.get("tool_call_id")
        call_id = next(iter(answered), None) if isinstance(answered, list) else answered
        changes = {"reasoning": message.get("reasoning_trace"), "tool_calls": calls, "tool_call_id": call_id}
        add_message(log, {**message, **changes})
    if not log.events:
        # The format does not say whether a single turn is a chat's or a completion's.
        if prompt := text(case.get("formatted") or case.get("raw")):
            log.add(plain_message("user", prompt))
        for thought in _listed(output.get("reasoning_trace")):
            log.thinking(as_text(thought))
        log.events += [plain_message("assistant", as_text(reply)) for reply in _listed(output.get("raw"))]
    return log.events


def _arguments(call: Fields) -> Json:
    return {name: _from_json(value) for name, value in mapping(call.get("arguments")).items()}


def _from_json(value: Any) -> Any:
    """An argument must be text, so converters write it as JSON."""
    try:
        return jsonio.loads(value) if isinstance(value, str) else value
    except ValueError:
        return value


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _only(value: Any) -> Any:
    values = [each for each in _listed(value) if each != ""]
    return values[0] if len(values) == 1 else values or None
