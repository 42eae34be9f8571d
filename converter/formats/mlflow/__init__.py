"""MLflow: the traces of a GenAI evaluation, exported as a table or as JSON."""

from collections import defaultdict
from typing import Any

from converter.authoring import (
    DeclaredSnapshot,
    Fields,
    Json,
    Run,
    Score,
    Source,
    as_text,
    error_text,
    first,
    frames,
    id_from_input,
    mapping,
    present,
    public_settings,
    usage_of,
)
from converter.formats.mlflow.traces import ExportedTrace, columns_of, is_trace, traces_in

PRIORITY = -50
REFINES = "table"

_JUDGEMENTS = {"yes": True, "no": False, "pass": True, "fail": False, "true": True, "false": False}
_TARGETS = ("expected_response", "expected_facts", "expected_answer")
_TOKENS = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")


def detect(source: Source) -> bool:
    names = set(columns_of(source))
    if "trace_id" in names and names & {"state", "trace", "request_time"}:
        return bool(names & {"assessments", "trace_metadata", "execution_duration"}) or _has_values(names)
    if names & {"trace_id", "request_time", "execution_duration"} and _has_values(names):
        return True
    return "info" in names and is_trace(source.peek[0] if isinstance(source.peek, list) else source.peek)


def _has_values(names: set[str]) -> bool:
    return any(name.endswith("/value") for name in names)


def convert(source: Source, run: Run) -> None:
    models: dict[DeclaredSnapshot, set[str]] = defaultdict(set)
    is_graded = False
    for trace in traces_in(source, run):
        snapshot = run.snapshot(
            experiment_id=frames.named_after(source),
            guessed=["benchmark"],
            agent="mlflow",
            run_id=trace.metadata.get("mlflow.sourceRun"),
            configuration=present(modelId=trace.metadata.get("mlflow.modelId")),
        )
        models[snapshot].update(trace.models())
        start = trace.start(run)
        if start:
            snapshot.started_at = min(start, run.time(snapshot.started_at or start))
        scores = sorted(_scores(trace), key=lambda score: (score.passed is None, score.name))
        is_graded |= any(score.passed is not None for score in scores)
        record = {**_record(trace), "startedAt": start, **_outcome(trace, scores)}
        snapshot.write_attempt(record, scores=scores, key=trace.id, events=trace.events(), trace=trace.stored_spans())
    for snapshot, names in models.items():
        snapshot.model = "+".join(sorted(names)) or None
        snapshot.experiment_id = frames.named_after(source, snapshot.model)
    if not is_graded and not run.options.regrades:
        run.note("No feedback says yes or no, so nothing is graded: the state OK says only that a call returned.")


def _record(trace: ExportedTrace) -> Json:
    expected = {
        each["assessment_name"]: _value(each["expectation"]) for each in trace.assessments if each.get("expectation")
    }
    target = next((name for name in _TARGETS if name in expected), next(iter(expected), ""))
    own = {name: value for name, value in (trace.metadata | trace.tags).items() if not name.startswith("mlflow.")}
    tokens, cost = (
        mapping(frames.literal(trace.metadata.get(f"mlflow.trace.{key}"))) for key in ("tokenUsage", "cost")
    )
    if trace.question is None and trace.id is None:
        raise ValueError("a row has neither a request nor a trace_id")
    return {
        # As the table's cell spells the request, so that every kind of export gives the same id.
        "id": trace.id if trace.question is None else id_from_input(str(trace.question).strip()),
        "durationMs": frames.grade(trace.info.get("execution_duration_ms")),
        "usage": usage_of(*map(tokens.get, _TOKENS), includes_cache=True, cost=cost.get("total_cost")),
        "evalpress": {
            "input": _unwrapped(trace.question),
            "target": expected.pop(target, None),
            "answer": trace.answer if isinstance(trace.answer, str) else None,
            "metadata": public_settings(own | expected) or None,
        },
    }


def _unwrapped(value: Any) -> Any:
    return next(iter(value.values())) if isinstance(value, dict) and len(value) == 1 else value


def _value(part: Fields) -> Any:
    return part["value"] if "value" in part else frames.literal(mapping(part.get("serialized_value")).get("value"))


def _scores(trace: ExportedTrace) -> list[Score]:
    scores = []
    for each in trace.assessments:
        if (value := _value(mapping(each.get("feedback")))) is not None:
            passed = _JUDGEMENTS.get(str(value).lower())
            shown = as_text(value) if isinstance(value, dict | list) else value
            name, detail = each["assessment_name"], each.get("rationale")
            is_judged = passed is not None
            scores.append(
                Score(name, passed if is_judged else shown, passed=passed, detail=detail, right_or_wrong=is_judged)
            )
    return scores


def _outcome(trace: ExportedTrace, scores: list[Score]) -> Json:
    if trace.info.get("state") == "ERROR":
        return {"verdict": "errored", "error": trace.error() or "The trace's state is ERROR."}
    errors = [
        f"{each['assessment_name']}: {first(mapping(error), 'error_message', 'error_code') or error_text(error)}"
        for each in trace.assessments
        if (error := mapping(each.get("feedback")).get("error"))
    ]
    judged = [score.passed for score in scores if score.passed is not None]
    verdict = "failed" if not all(judged) else "errored" if errors else "passed" if judged else None
    return present(verdict=verdict, error="\n".join(errors) or None)
