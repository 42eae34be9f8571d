"""Pydantic Evals: a report saved with EvaluationReportAdapter."""

import re
from collections import defaultdict
from collections.abc import Iterator
from statistics import fmean

from converter.authoring import (
    DeclaredSnapshot,
    Fields,
    Json,
    Run,
    Score,
    Source,
    amount,
    answer_reason,
    exchange,
    experiment_id,
    first,
    id_from_input,
    integer,
    is_number,
    mapping,
    mappings,
    model_among,
    model_settings,
    public_settings,
    text,
    usage_of,
)

_UNNAMED = re.compile(r"Case \d+")
_TRY = re.compile(r" \[(\d+)/(\d+)\]$")
# Pydantic AI's names, then OpenTelemetry's and the providers', which reach the metrics through spans.
_CACHE_READ = ("cache_read_tokens", "cache_read.input_tokens", "cache_read_input_tokens", "cached_tokens")
_CACHE_WRITE = ("cache_write_tokens", "cache_creation.input_tokens", "cache_creation_input_tokens")
_USAGE = {"input_tokens", "output_tokens", "requests", "cost", *_CACHE_READ, *_CACHE_WRITE}
_NOTE = "Pydantic Evals averages single assertions, not cases, and leaves out the cases whose task raised."


def detect(source: Source) -> bool:
    if not source.has_keys("cases") or not isinstance(cases := source.peek["cases"], list):
        return False
    if not cases:
        return source.has_keys("name", "failures")
    keys = mapping(cases[0]).keys()
    return {"assertions", "scores", "labels"} <= keys or {"inputs", "task_duration"} <= keys


def convert(source: Source, run: Run) -> None:
    report = source.json()
    cases, failures = report["cases"], report.get("failures") or []
    settings = mapping(report.get("experiment_metadata"))
    model, task, dataset = model_among(settings), text(report.get("name")), text(report.get("dataset_name"))
    totals = [_try_of(case)[1] for case in (*cases, *failures)]
    snapshot = run.snapshot(
        experiment_id=experiment_id(dataset or task, task if dataset and task != model else None, model),
        agent=task or "pydantic-evals",
        model=model,
        run_id=_run_id(report),
        experiment={"flags": public_settings(settings) or None, "runs": max(totals, default=0) or None},
        configuration=model_settings(settings),
        reported=_averages(cases) | dict(_analyses(report)),
        reported_note=_NOTE if cases else None,
    )
    for case in sorted((*cases, *failures), key=_try_of):
        _write_case(snapshot, case)
    for failure in mappings(report.get("report_evaluator_failures")):
        run.warn(f"the report evaluator {failure.get('name')} raised {failure.get('error_message')}")


def _run_id(report: Fields) -> str | None:
    """Where tracing is not set up, every report's ids are all zeros."""
    trace_id = text(report.get("trace_id"))
    return f"{trace_id}-{report.get('span_id')}" if trace_id.strip("0") else None


def _try_of(case: Fields) -> tuple[int, int]:
    """Which try of how many; zeros without repeats."""
    found = _TRY.search(case["name"]) if case.get("source_case_name") else None
    return (int(found[1]), int(found[2])) if found else (0, 0)


def _eval_id(case: Fields) -> str:
    name = text(case.get("source_case_name") or case.get("name"))
    return id_from_input(case.get("inputs")) if not name or _UNNAMED.fullmatch(name) else name


def _write_case(snapshot: DeclaredSnapshot, case: Fields) -> None:
    metrics, scores = mapping(case.get("metrics")), list(_scores(case))
    raised = [case] if "error_message" in case else list(mappings(case.get("evaluator_failures")))
    errors = [f"{'' if each is case else each['name'] + ': '}{each['error_message']}" for each in raised]
    judged = [score.passed for score in scores if score.passed is not None]
    verdict = "failed" if False in judged else "errored" if errors else "passed" if judged else None
    metadata = case.get("metadata")
    labels = metadata if isinstance(metadata, dict) else {} if metadata is None else {"metadata": metadata}
    record = {
        "id": _eval_id(case),
        "verdict": verdict,
        "error": "\n".join(errors) or None,
        "usage": usage_of(
            first(metrics, "input_tokens"),
            first(metrics, "output_tokens"),
            first(metrics, *_CACHE_READ),
            first(metrics, *_CACHE_WRITE),
            includes_cache=True,
            requests=integer(metrics.get("requests")),
            cost=metrics.get("cost"),
        ),
        **_times(case),
        "evalpress": {
            "target": case.get("expected_output"),
            "metadata": {**mapping(case.get("attributes")), **labels} or None,
        },
    }
    events = exchange(case.get("inputs"), case.get("output"))
    events += [
        {"type": "error", "message": each["error_stacktrace"]} for each in raised if each.get("error_stacktrace")
    ]
    snapshot.write_attempt(record, scores=scores, events=events)


def _times(case: Fields) -> Json:
    task, total = amount(case.get("task_duration")), amount(case.get("total_duration"))
    if task is None:
        return {}
    parts = {"task": task, "evaluators": total - task} if total and total > task else {}
    phases = [{"name": name, "durationMs": round(seconds * 1000, 3)} for name, seconds in parts.items()]
    return {"durationMs": round(task * 1000, 3), "phases": phases or None}


def _scores(case: Fields) -> Iterator[Score]:
    for name, result in mapping(case.get("assertions")).items():
        reason, compared = result.get("reason"), None
        if not reason and mapping(result.get("source")).get("name") == "EqualsExpected":
            expected, output = case.get("expected_output"), case.get("output")
            reason = answer_reason(output, expected)
            compared = (expected, output) if isinstance(expected, dict | list) else None
        yield Score(
            name, result["value"], passed=result["value"] is True, detail=reason or _call_of(result), compared=compared
        )
    for name, result in (*mapping(case.get("scores")).items(), *mapping(case.get("labels")).items()):
        yield Score(name, result["value"], detail=result.get("reason"), right_or_wrong=False)
    for name, value in mapping(case.get("metrics")).items():
        if name not in _USAGE:
            yield Score(name, value, right_or_wrong=False, is_fraction=False)


def _call_of(result: Fields) -> str | None:
    """An evaluator that gives no reason is explained by its arguments, as in `MaxDuration(5)`."""
    source = mapping(result.get("source"))
    arguments = source.get("arguments") or []
    named = [f"{name}={value!r}" for name, value in mapping(arguments).items()]
    return f"{source.get('name')}({', '.join(named or map(repr, arguments))})" if arguments else None


def _averages(cases: list[Json]) -> Json:
    """As `report.averages()`, which is not saved: repeats are averaged first."""
    values: dict[str, dict[str | None, list[float]]] = defaultdict(lambda: defaultdict(list))
    for case in cases:
        assertions = [("assertions", result) for result in mapping(case.get("assertions")).values()]
        for name, result in (*assertions, *mapping(case.get("scores")).items()):
            if is_number(result["value"]):
                values[name][case.get("source_case_name")].append(result["value"])
    names = sorted(values, key=lambda name: name != "assertions")
    return {name: fmean(map(fmean, values[name].values())) for name in names}


def _analyses(report: Fields) -> Iterator[tuple[str, float]]:
    for analysis in mappings(report.get("analyses")):
        if analysis.get("type") == "scalar":
            yield analysis["title"], analysis["value"]
