"""A test case as an attempt."""

import re
from collections.abc import Collection, Iterator
from typing import Any

from converter.authoring import (
    DeclaredSnapshot,
    EventLog,
    Fields,
    Json,
    Run,
    Score,
    amount,
    as_text,
    first,
    mapping,
    mappings,
    present,
    say,
)
from converter.formats.deepeval.case_ids import turns_of
from converter.formats.deepeval.spans import milliseconds, spans_of, trace_of, usage_in

_IMAGE = re.compile(r"\[DEEPEVAL:IMAGE:([^\]]+)\]")
_LABELS = ("tags", "comments", "scenario", "userDescription", "chatbotRole", "expectedTools")


def _metrics(case: Fields) -> Iterator[Json]:
    """The case's own, then those of its parts, each with the part's name as `group`."""
    parts = [mapping(case.get("trace")), *spans_of(case), *turns_of(dict(case))]
    seen = []
    for part in (case, *parts):
        for metric in mappings(first(part, "metricsData", "metricsMetadata")):
            if part is not parts[0] or metric not in seen:  # A trace's metrics can be its case's too.
                seen.append(metric)
                group = None if part is case or part is parts[0] else part.get("name")
                yield {**metric, "name": first(metric, "name", "metric"), "group": group}
        yield from _classifications(part, None if part is case or part is parts[0] else part.get("name"))
    if expectations := mapping(case.get("expectationsData")):
        yield {**expectations, "name": "Expectations"}


def _classifications(part: Fields, group: str | None) -> Iterator[Json]:
    """As metrics whose score is a label. A classifier has an entry for each label that it gave."""
    entries = list(mappings(part.get("classifications")))
    for name in dict.fromkeys(entry.get("name") for entry in entries):
        own = [entry for entry in entries if entry.get("name") == name]
        labels, expected, reasons = (
            list(dict.fromkeys(as_text(entry[key]) for entry in own if entry.get(key)))
            for key in ("label", "expectedLabel", "reason")
        )
        label = ", ".join(labels) or None
        comparison = [f'Labelled "{label or ""}"; expected "{", ".join(expected)}".'] if expected else []
        yield {**own[0], "score": label, "reason": " ".join([*comparison, *reasons]) or None, "group": group}


def lower_is_better(cases: list[Json]) -> set[str]:
    """The file gives no direction, but a pass below the threshold shows it, and so does a failure above."""
    return {
        metric["name"]
        for case in cases
        for metric in _metrics(case)
        if None not in map(metric.get, ("score", "threshold", "success"))
        and not metric.get("error")
        and metric["score"] != metric["threshold"]
        and metric["success"] == (metric["score"] < metric["threshold"])
    }


def write_case(run: Run, snapshot: DeclaredSnapshot, eval_id: str, case: Json, falling: Collection[str]) -> None:
    metrics, trace = list(_metrics(case)), mapping(case.get("trace"))
    errors = [f"{metric['name']}: {metric['error']}" for metric in metrics if metric.get("error")]
    errors += [f"{span.get('name')}: {span['error']}" for span in spans_of(case) if span.get("error")]
    scores = [_score(metric, falling) for metric in metrics if not metric.get("error")]
    for score in scores:
        if case.get("expectedTools") and score.name == "Tool Correctness":
            score.compared = _calls(case["expectedTools"]), _calls(case.get("toolsCalled"))
    has_failed = any(score.passed is False and score.gate for score in scores)
    verdict = {True: "passed", False: "failed", None: None}[case.get("success")]
    labels = {name: case[name] for name in _LABELS if case.get(name)} | ({"flaky": True} if case.get("flaky") else {})
    record = {
        "id": eval_id,
        "verdict": "errored" if verdict != "passed" and errors and not has_failed else verdict,
        "error": "\n".join(errors) or None,
        "startedAt": run.time(trace["startTime"], utc=True) if trace else None,
        "durationMs": _duration(run, case, trace),
        "usage": usage_in(case),
        "evalpress": {
            "target": _target(case),
            "metadata": {**mapping(first(case, "metadata", "additionalMetadata")), **labels} or None,
        },
    }
    snapshot.write_attempt(record, scores=scores, events=_events(case), trace=trace_of(run, case))


def _calls(tools: object) -> list[Json]:
    return [{tool["name"]: first(tool, "inputParameters", "input_parameters") or {}} for tool in mappings(tools)]


def _target(case: Fields) -> Any:
    """With metrics on a component, the expected output lies on its span."""
    parts = (case, mapping(case.get("trace")), *reversed(spans_of(case)))
    return next(filter(None, (first(part, "expectedOutput", "expectedOutcome") for part in parts)), None)


def _duration(run: Run, case: Fields, trace: Fields) -> float | None:
    """`runDuration` is mostly the judge's time."""
    if (seconds := amount(first(case, "completionTime", "latency"))) is not None:
        return round(seconds * 1000, 3)
    return round(milliseconds(run, trace["endTime"]) - milliseconds(run, trace["startTime"]), 3) if trace else None


def _score(metric: Json, falling: Collection[str]) -> Score:
    is_judged = metric.get("success") is not None
    return Score(
        metric["name"],
        metric.get("score"),
        passed=metric.get("success"),
        threshold=metric.get("threshold"),
        detail=metric.get("reason"),
        evidence=metric.get("verboseLogs") or _conditions(metric),
        group=metric.get("group"),
        right_or_wrong=None if is_judged else False,
        higher_is_better=False if metric["name"] in falling else None,
        gate=is_judged and not metric.get("flaky"),
    )


def _conditions(expectations: Json) -> str | None:
    template = "{status}: {kind} {condition}\n{reason}"
    return "\n\n".join(template.format_map(verdict) for verdict in mappings(expectations.get("verdicts"))) or None


def _events(case: Json) -> list[Json]:
    log, images = EventLog(), mapping(case.get("imagesMapping"))
    for turn in turns_of(case) or [case]:
        role = turn.get("role")
        _add_message(log, "user", turn.get("content") if role == "user" else turn.get("input"), images)
        for name, label in (("context", "context"), ("retrievalContext", "retrieved")):
            log.message(label, "\n\n".join(map(as_text, turn.get(name) or ())))
        for call in list(mappings(turn.get("toolsCalled"))) or _traced_calls(turn):
            log.thinking(call.get("reasoning") or "")
            call_id = log.call(None, call.get("name"), first(call, "inputParameters", "input_parameters"))
            log.result(call_id, first(call, "error", "output"), "failed" if call.get("error") else "completed")
        answer = turn.get("content") if role == "assistant" else turn.get("actualOutput")
        _add_message(log, "assistant", mapping(turn.get("trace")).get("output") if answer is None else answer, images)
    return log.events


def _traced_calls(case: Fields) -> list[Fields]:
    tools = [span for span in spans_of(case) if span["kind"] == "tool"]
    return [{**span, **present(inputParameters=span.get("input"))} for span in tools]


def _add_message(log: EventLog, role: str, content: Any, images: Fields) -> None:
    shown = [mapping(images.get(key)) for key in _IMAGE.findall(content)] if isinstance(content, str) else []
    addresses = [
        f"data:{image.get('mimeType')};base64,{image['dataBase64']}" if image.get("dataBase64") else image["url"]
        for image in shown
        if image.get("dataBase64") or image.get("url")
    ]
    if addresses:
        log.message(role, _IMAGE.sub("", content), addresses)
    else:
        say(log, role, content)
