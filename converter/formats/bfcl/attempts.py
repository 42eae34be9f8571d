"""A result row as an attempt. Only a failure's row in the score file has the question and the right answer."""

from collections.abc import Iterable
from typing import Any

from converter.authoring import (
    DeclaredSnapshot,
    EventLog,
    Fields,
    Json,
    add_message,
    amount,
    as_text,
    decoded,
    make_usage,
    mapping,
    mappings,
    plain_message,
    present,
    text,
)
from converter.formats.bfcl.failures import accuracy_of, error_type, leaves

_FAILED_REQUEST = "Error during inference"


def write_attempt(snapshot: DeclaredSnapshot, category: str, row: Json, failure: Json, *, is_scored: bool) -> Any:
    """Returns the verdict, if the row itself settles it."""
    result, prompt = row.get("result"), mapping(failure.get("prompt"))
    error = result if text(result).startswith(_FAILED_REQUEST) else None
    events = _events(row, prompt, error)
    seconds = _sum(row.get("latency"))
    record = {
        "id": f"{category}/{row['id']}",
        "verdict": error and "errored",
        "error": error and "\n\n".join(filter(None, (error, text(row.get("traceback"))))),
        "durationMs": None if seconds is None else round(seconds * 1000),
        "usage": make_usage(
            _sum(row.get("input_token_count")), _sum(row.get("output_token_count")), includes_cache=True
        ),
        "evalpress": {
            "target": failure.get("possible_answer"),
            "answer": None if error or "inference_log" in row else result,
            "metadata": present(
                category=category,
                error_type=error_type(failure) if is_scored else None,
                functions=prompt.get("function"),
                involved_classes=prompt.get("involved_classes"),
            ),
        },
    }
    scores = [accuracy_of(failure)] if is_scored and not error else []
    snapshot.write_attempt(record, scores=scores, events=events)
    return record["verdict"]


def _sum(value: Any) -> float | None:
    amounts = [each for each in map(amount, leaves(value)) if each is not None]
    return sum(amounts) if amounts else None


def _events(row: Fields, prompt: Fields, error: str | None) -> list[Json]:
    log = EventLog()
    turns = [turn for turn in mappings(row.get("inference_log")) if "begin_of_turn_query" in turn]
    for turn in turns:
        for message in mappings(turn["begin_of_turn_query"]):
            add_message(log, message)
        for step in (step for name, step in turn.items() if name.startswith("step_")):
            _add_step(log, mappings(step))
    if turns:
        return log.events
    for message in mappings(list(leaves(prompt.get("question")))):
        add_message(log, message)
    for thought in leaves(row.get("reasoning_content")):
        log.thinking(as_text(thought))
    if error:
        log.error(error)
    else:
        _add_output(log, row.get("result"))
    return log.events


def _add_step(log: EventLog, entries: Iterable[Fields]) -> None:
    for entry in entries:
        role, content = entry.get("role"), entry.get("content")
        if role == "assistant":
            log.thinking(text(entry.get("reasoning_content")))
            _add_output(log, content)
        elif role == "handler_log" and log.unanswered() is None:
            # A prompted model writes its calls as text. These are the ones that BFCL made of it, and ran.
            for call in map(as_text, leaves(entry.get("model_response_decoded"))):
                log.call(None, call.partition("(")[0], {"call": call})
        elif role == "tool":
            log.result(log.unanswered(), content, "failed" if "error" in mapping(decoded(content)) else "completed")


def _add_output(log: EventLog, output: Any) -> None:
    """Text, or native calls as `{function: arguments}`."""
    for part in leaves(output):
        if isinstance(part, dict) and len(part) == 1:
            ((name, arguments),) = part.items()
            log.call(None, name, decoded(arguments))
        else:
            log.add(plain_message("assistant", as_text(part)))
