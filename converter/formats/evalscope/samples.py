"""A subset's reviews as attempts, each with the usage and time of its prediction."""

from collections.abc import Container, Iterable, Iterator
from itertools import chain
from typing import Any

from converter.authoring import (
    DeclaredSnapshot,
    Json,
    Score,
    Source,
    amount,
    answer_reason,
    as_text,
    cells,
    error_text,
    exchange,
    first,
    id_from_input,
    instructions_reason,
    is_likeness,
    make_usage,
    mapping,
    mappings,
    present,
    provider_usage,
    text,
    usual_direction,
)


def right_or_wrong_in(reviews: Iterable[Source]) -> set[str]:
    """The scores that are always 0 or 1 in one data set's reviews. Another data set may give fractions that name."""
    is_binary: dict[str, bool] = {}
    for row in chain.from_iterable(map(_rows, reviews)):
        for name, value in mapping(mapping(mapping(row.get("sample_score")).get("score")).get("value")).items():
            is_binary[name] = is_binary.get(name, True) and value in (0, 1, None)
    return {name for name, holds in is_binary.items() if holds}


def write_subset(
    snapshot: DeclaredSnapshot,
    dataset: str,
    subset: str | None,
    reviews: Source | None,
    predictions: Source | None,
    binary: Container[str],
) -> None:
    """Rows are in order of completion, so the two files are joined by `index`."""
    prefix = "/".join(filter(None, (dataset, subset)))
    labels = present(dataset=dataset, subset=subset)
    spent = {row["index"]: _spent(row) for row in _rows(predictions) if "model_output" in row}
    for row in _rows(reviews or predictions):
        if "raw_input" in row and "choices" in row:
            _write_completion(snapshot, prefix, labels, row)
        else:
            _write_sample(snapshot, prefix, labels, row, spent.pop(row["index"], {}), binary)
    # Those of a run that was stopped before all were reviewed.
    for row in _rows(predictions) if spent else ():
        if row["index"] in spent:
            snapshot.interrupted = True
            _write_sample(snapshot, prefix, labels, row, spent.pop(row["index"]), binary)


def _rows(file: Source | None) -> Iterator[Json]:
    return (row for _, row in (file.json_lines() if file else ()))


def _spent(prediction: Json) -> Json:
    output = mapping(prediction["model_output"])
    usage, seconds = mapping(output.get("usage")), amount(output.get("time"))
    counts = ("input_tokens", "output_tokens", "input_tokens_cache_read", "input_tokens_cache_write")
    # Anthropic's input leaves the cached tokens out, which shows in a total that has room for them.
    is_apart = usage.get("total_tokens") == sum(amount(usage.get(name)) or 0 for name in counts)
    return {
        "usage": make_usage(*map(usage.get, counts), includes_cache=not is_apart),
        "durationMs": None if seconds is None else round(seconds * 1000),
        "error": error_text(output["error"]) if output.get("error") else None,
    }


def _write_sample(
    snapshot: DeclaredSnapshot, prefix: str, labels: Json, row: Json, spent: Json, binary: Container[str]
) -> None:
    sample = mapping(row.get("sample_score"))
    score = mapping(sample.get("score"))
    target, answer = _only(row.get("target")) or None, first(score, "extracted_prediction", "prediction")
    # With repeats, `index` counts the generations, and a question's follow each other.
    question = sample.get("group_id")
    attempt = sample.get("generation_index")
    if question is None:
        question, attempt = divmod(row["index"], snapshot.experiment.get("runs", 1))
    question = cells.text_of(question)
    values, main = mapping(score.get("value")), score.get("main_score_name")
    metadata = {**mapping(row.get("metadata")), **mapping(sample.get("sample_metadata")), **labels}
    compared = (
        answer_reason(answer, target) if target else instructions_reason(metadata, values.get("inst_level_strict"))
    )
    reason = "\n\n".join(filter(None, (compared, text(score.get("explanation"))))) or None
    names = sorted(values, key=lambda name: name != main)
    scores = [_score(name, values[name], reason if name == names[0] else None, name in binary) for name in names]
    if not values and (status := text(score.get("status"))) not in ("", "success") and not spent.get("error"):
        cause = text(mapping(score.get("judge_summary")).get("error"))
        spent = spent | {"error": f"It could not be scored ({status})" + (f": {cause}" if cause else ".")}
    shown = {"target": target, "answer": answer, "metadata": metadata | present(score=score.get("metadata") or None)}
    messages = list(mappings(row.get("messages")))
    is_answered = any(message.get("role") == "assistant" for message in messages)
    snapshot.write_attempt(
        {"id": f"{prefix}/{question}", "attempt": attempt, **spent, "evalpress": shown},
        scores=scores,
        key=str(row["index"]),
        events=exchange(row.get("input"), None if is_answered else score.get("prediction"), messages=messages),
    )


def _write_completion(snapshot: DeclaredSnapshot, prefix: str, labels: Json, row: Json) -> None:
    """The layout before 1.0: a chat completion with a review in each choice. Its `id` is new in every run."""
    case, prompt = mapping(row["raw_input"]), mapping(row.get("origin_prompt"))
    name = first(case, "id", "task_id", "key")
    for at, choice in enumerate(mappings(row["choices"])):
        review = mapping(choice.get("review"))
        target, answer, result = review.get("gold"), review.get("pred"), review.get("result")
        values = result if isinstance(result, dict) else present(acc=result)
        reason = answer_reason(answer, target) if len(values) == 1 else None
        shown = {"input": text(case.get("question")) or None, "target": target, "answer": answer}
        record = {
            "id": f"{prefix}/{id_from_input(case) if name is None else as_text(name)}",
            "startedAt": amount(row.get("created")),
            "usage": None if at else provider_usage(mapping(row.get("usage"))),
            "evalpress": shown | {"metadata": {n: v for n, v in case.items() if v != shown["input"]} | labels},
        }
        reply = mapping(choice.get("message"))
        events = exchange(_only(prompt.get("data")), [reply] if reply else None, system=prompt.get("system_prompt"))
        snapshot.write_attempt(
            record, scores=[_score(metric, value, reason) for metric, value in values.items()], events=events
        )


def _score(name: str, value: Any, reason: str | None, is_binary: bool = False) -> Score:
    is_lower = usual_direction(name) == "lower"
    return Score(
        name,
        value,
        detail=reason,
        right_or_wrong=False if is_lower or is_likeness(name) else is_binary or None,
        higher_is_better=False if is_lower else None,
    )


def _only(value: Any) -> Any:
    return value[0] if isinstance(value, list) and len(value) == 1 and isinstance(value[0], str) else value
