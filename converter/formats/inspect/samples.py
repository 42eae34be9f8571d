"""One epoch of one sample as an attempt."""

from converter.authoring import DeclaredSnapshot, Json, make_usage, plain_text, present, total_usage
from converter.formats.inspect.conversation import events_of, input_messages, limit_reached
from converter.formats.inspect.logs import resolved
from converter.formats.inspect.sample_ids import FORMER_ID
from converter.formats.inspect.scorers import ScorerRules, answer_of, scores_of
from converter.formats.inspect.timeline import Timeline

_CANCELLED = "The run was cancelled while this sample ran.\n"


def write_sample(snapshot: DeclaredSnapshot, sample: Json, grading: ScorerRules) -> None:
    timeline = Timeline(sample)
    events, scores = events_of(sample, timeline.steps), scores_of(sample, grading)
    extent = timeline.spans[0] if timeline.spans else None
    seconds = sample.get("total_time")
    record: Json = {
        "id": str(sample["id"]),
        "attempt": sample.get("epoch", 1) - 1,
        "description": sample.get("description"),
        "startedAt": sample.get("started_at") or (extent and sample["events"][0]["timestamp"]),
        "durationMs": extent and round(extent["endMs"] - extent["startMs"])
        if seconds is None
        else round(seconds * 1000),
        "usage": _usage(sample, timeline),
        "evalpress": {
            "input": _bare_question(sample, events),
            "target": sample.get("target") or None,
            "answer": answer_of(sample, grading.decider),
            "metadata": _metadata(sample) or None,
            "cluster": (sample.get("metadata") or {}).get(grading.cluster_key),
        },
    }
    if scores and (stop := limit_reached(sample)):
        scores[0].detail = "\n\n".join(filter(None, [scores[0].detail, stop]))
    if error := sample.get("error"):
        if not (grading.counts_errors and any(score.value is not None for score in scores)):
            cause = _CANCELLED if str(error["message"]).startswith("CancelledError") else ""
            record |= {"verdict": "errored", "error": f"{cause}{error['message']}"}
        events.append({"type": "error", "message": error.get("traceback") or error["message"]})
    elif not scores:
        record["skipReason"] = "The sample was not scored."
    if invalidation := sample.get("invalidation"):
        record.pop("error", None)
        record |= {
            "verdict": "skipped",
            "skipReason": f"Invalidated: {invalidation.get('reason') or 'no reason given'}",
        }
    formerly = (sample[FORMER_ID], record["attempt"]) if sample.get(FORMER_ID) else None
    snapshot.write_attempt(record, scores=scores, events=events, trace=timeline.spans, formerly=formerly)


def revision_times(sample: Json) -> list[str]:
    """When it was graded, regraded or invalidated."""
    grades = [event for event in sample.get("events") or () if event.get("event") in ("score", "score_edit")]
    return [each["timestamp"] for each in (*grades, sample.get("invalidation") or {}) if each.get("timestamp")]


def _bare_question(sample: Json, events: list[Json]) -> str | None:
    """None if the transcript opens with it, as it does unless a solver wraps it in a template or examples."""
    asked = [message for message in input_messages(sample) if message["role"] == "user"]
    question = plain_text(resolved(asked[-1]["content"], sample.get("attachments") or {})) if asked else None
    said = (event for event in events if event.get("role") == "user" and "role" not in event.get("evalpress", ()))
    return question or None if question != next((event["text"] for event in said), None) else None


def _metadata(sample: Json) -> Json:
    invalidation = sample.get("invalidation")
    return {
        **(sample.get("metadata") or {}),
        **present(choices=sample.get("choices"), invalidated=invalidation and (invalidation.get("reason") or True)),
    }


def _usage(sample: Json, timeline: Timeline) -> Json | None:
    """Of every model, graders included. The oldest logs have it for each call only."""
    calls = [event for event, _ in timeline.steps if event["event"] == "model" and event.get("cache") != "read"]
    reported = sample.get("model_usage")
    outputs = [call.get("output") for call in calls] if timeline.steps else [sample.get("output")]
    usages = reported.values() if reported else filter(None, ((output or {}).get("usage") for output in outputs))
    parts = [part for part in map(_model_usage, usages) if part]
    total = total_usage(parts)
    if total and not all("costUSD" in part for part in parts):
        total.pop("costUSD", None)  # A part of the cost would pass for the whole.
    return total and total | present(requests=len(calls) or None)


def _model_usage(usage: Json) -> Json | None:
    sent, received, read = (
        usage.get("input_tokens", 0),
        usage.get("output_tokens", 0),
        usage.get("input_tokens_cache_read"),
    )
    # Before 0.3.184 some providers counted cache reads as input, which shows in a total that has no room for them.
    beyond = usage.get("total_tokens", 0) - sent - received
    if read and read <= sent and beyond != read and beyond in (0, usage.get("reasoning_tokens")):
        sent -= read
    written, cost = usage.get("input_tokens_cache_write"), usage.get("total_cost")
    # Gemini and Grok count reasoning beside the output, which shows in a total that has room for it.
    reasoning, cached = usage.get("reasoning_tokens"), (read or 0) + (written or 0)
    if reasoning and beyond != cached and beyond in (reasoning, reasoning + cached):
        received += reasoning
    return make_usage(sent, received, read, written, includes_cache=False, cost=cost)
