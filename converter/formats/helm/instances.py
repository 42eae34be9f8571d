"""One instance in one trial as an attempt."""

from typing import Any

from converter.authoring import (
    DeclaredSnapshot,
    Json,
    answer_reason,
    as_text,
    first,
    make_usage,
    number,
    plain_message,
    present,
)
from converter.formats.helm.attempt_keys import InstanceKey
from converter.formats.helm.extracted import extracted
from converter.formats.helm.stat_values import Grading, Values
from converter.transcripts import parse_messages


def write_instance(
    snapshot: DeclaredSnapshot, key: InstanceKey, states: list[Json], values: Values, grading: Grading
) -> None:
    instance = states[0]["instance"] if states else {}
    results = [state["result"] for state in states if state.get("result")]
    references = instance.get("references") or []
    correct = [_text(reference["output"]) for reference in references if "correct" in reference.get("tags", ())]
    answer = _answer(states, references, values)
    if isinstance(answer, str):
        answer = extracted(grading.main, answer)
    errors = [_failure(result) for result in results if not result.get("success", True)]
    # A cached result has the time of the original request, which may be long before this run.
    starts = [
        result["request_datetime"] for result in results if result.get("request_datetime") and not result.get("cached")
    ]
    seconds = [result["request_time"] for result in results if result.get("request_time") is not None]
    record = {
        "id": key.eval_id,
        "attempt": key.trial,
        "startedAt": min(starts, default=None),
        "durationMs": round(sum(seconds) * 1000, 3) if seconds else None,
        "usage": make_usage(
            values.get("num_prompt_tokens"),
            first(values, "num_completion_tokens", "num_output_tokens"),
            includes_cache=False,
            requests=len(states) or None,
        ),
        "evalpress": {
            "input": _text(instance.get("input")) or None,
            "target": correct[0] if len(correct) == 1 else correct or None,
            "answer": answer,
            "metadata": _metadata(instance, states) or None,
        },
    }
    reason = (
        " ".join(
            filter(None, [*errors[:1], answer_reason(answer, [extracted(grading.main, each) for each in correct])])
        )
        or None
    )
    events = [event for state in states for event in _events(state)]
    snapshot.write_attempt(record, scores=grading.scores(values, reason), events=events)


def _text(content: Json | str | None) -> str:
    """Of an input or an output. The earliest runs have bare text there."""
    if not isinstance(content, dict):
        return content or ""
    said = [message.get("content") for message in content.get("messages") or () if message.get("role") == "user"]
    return content.get("text") or _media_text(content.get("multimedia_content")) or (as_text(said[-1]) if said else "")


def _media_text(content: Json | None) -> str:
    """Images and sounds lie outside the run's folder, so they are only named."""
    parts = (content or {}).get("media_objects") or ()
    return "\n".join(part.get("text") or f"[{part['content_type']}]" for part in parts)


def _answer(states: list[Json], references: list[Json], values: Values) -> Any:
    if not states:
        return None
    if states[0].get("reference_index") is not None:
        pick = values.get("predicted_index")
        return None if pick is None or not references else _text(references[int(pick)]["output"])
    completions = (states[0].get("result") or {}).get("completions")
    if not completions or states[0]["request"].get("echo_prompt"):
        return None
    text = completions[0]["text"].strip()
    return (states[0].get("output_mapping") or {}).get(text, text)


def _metadata(instance: Json, states: list[Json]) -> Json:
    return {
        **(instance.get("extra_data") or {}),
        **present(
            split=instance.get("split"),
            sub_split=instance.get("sub_split"),
            perturbation=(instance.get("perturbation") or {}).get("name"),
            prompt_truncated=any(state.get("prompt_truncated") for state in states) or None,
        ),
    }


def _failure(result: Json) -> str:
    return f"The request failed, which HELM scores as an empty answer: {result.get('error') or 'no reason given'}"


def _events(state: Json) -> list[Json]:
    request, result = state["request"], state.get("result") or {}
    if request.get("messages"):
        events = parse_messages(request["messages"]).events
    else:
        prompt = request.get("prompt") or _media_text(request.get("multimodal_prompt"))
        events = [plain_message("user", prompt)] if request else []
    for completion in result.get("completions") or ():
        if thought := (completion.get("thinking") or {}).get("text"):
            events.append({"type": "thinking", "text": thought})
        if request.get("echo_prompt") and not request.get("max_tokens") and "logprob" in completion:
            events.append(plain_message("assistant", number(completion["logprob"]), _scoring_label(state)))
        else:
            events.append(
                plain_message("assistant", completion["text"] or _media_text(completion.get("multimodal_content")))
            )
    if not result.get("success", True):
        events.append({"type": "error", "message": _failure(result)})
    for name, annotation in (state.get("annotations") or {}).items():
        events.append(plain_message("user", _annotation_text(annotation), f"grader ({name})"))
    return events


def _scoring_label(state: Json) -> str:
    index = state.get("reference_index")
    choice = "" if index is None else f" of choice {index + 1}"
    return f"log-probability{choice}{' (calibration)' if state.get('request_mode') == 'calibration' else ''}"


def _annotation_text(annotation: Any) -> str:
    if isinstance(annotation, dict):
        return "\n\n".join(f"{name}: {as_text(value)}" for name, value in annotation.items())
    return as_text(annotation)
