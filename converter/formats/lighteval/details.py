"""A task's details as attempts. A document has a row for each kind of metric, and is one attempt."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from converter.authoring import (
    DeclaredSnapshot,
    Json,
    Score,
    Source,
    answer_reason,
    as_text,
    decoded,
    exchange,
    id_from_input,
    instructions_reason,
    is_likeness,
    is_number,
    mapping,
    number,
    parquet_rows,
    plain_message,
    present,
    short_hash,
    text,
)
from converter.formats.lighteval.tasks import Task


def write_details(snapshot: DeclaredSnapshot, task: Task, file: Source) -> bool:
    """Returns whether the ids are positions. Reads twice, so that only unfinished documents wait in memory."""
    row_counts: Counter[str] = Counter()
    is_binary: dict[str, bool] = {}
    for name, row in _rows(file):
        row_counts[name] += 1
        for metric, value in _metrics(row).items():
            is_binary[metric] = is_binary.get(metric, True) and value in (0, 1)
    order = [metric for metric in {**task.directions, **is_binary} if metric in is_binary]
    judges = [m for m in order if is_binary[m] and task.directions.get(m) is not False and not is_likeness(m)]
    waiting: dict[str, list[Json]] = defaultdict(list)
    for name, row in _rows(file):
        waiting[name].append(row)
        if len(waiting[name]) == row_counts[name]:
            tries = _tries(waiting.pop(name))
            is_shared = len({_question(rows[0]) for rows in tries}) > 1  # The ids start again in each split.
            for place, rows in enumerate(tries):
                own_name = f"{name}-{_question(rows[0])}" if is_shared else name
                _write(
                    snapshot,
                    task,
                    own_name,
                    rows,
                    order,
                    judges,
                    (f"{task.name}/{name}", place) if is_shared else None,
                )
    return all(map(str.isdecimal, row_counts))


def _rows(file: Source) -> Iterator[tuple[str, Json]]:
    for position, row in parquet_rows(file):
        if "example" in row and "metrics" in row:
            row = _from_flat(row)
        if not all(isinstance(row.get(name), dict) for name in ("doc", "metric", "model_response")):
            raise file.error(f"row {position} lacks doc, metric or model_response. Move the file to keep the totals.")
        doc = row["doc"]
        yield as_text(doc["id"]) if doc.get("id") not in (None, "") else id_from_input(doc.get("query")), row


def _from_flat(row: Json) -> Json:
    """Earlier releases wrote no structs for the document and the response."""
    predictions = row.get("predictions") or []
    return {
        "doc": {"query": row["example"], "gold": row.get("gold"), "specific": row.get("specifics")}
        | {name: row.get(name) for name in ("choices", "gold_index")},
        "metric": decoded(row["metrics"]),
        "model_response": {"input": row.get("full_prompt"), "text": list(map(as_text, _listed(predictions)))},
    }


def _metrics(row: Json) -> dict[str, float]:
    """A metric over the whole corpus holds its inputs in place of a number."""
    return {name: value for name, value in row["metric"].items() if is_number(value)}


def _question(row: Json) -> str:
    return short_hash(row["doc"].get("query"))


def _tries(rows: list[Json]) -> list[list[Json]]:
    """Rows with the same metric are separate tries, as with several few-shot seeds."""
    tries: list[list[Json]] = []
    for row in rows:
        alike = (each for each in tries if _question(each[0]) == _question(row))
        free = (each for each in alike if all(_metrics(row).keys().isdisjoint(_metrics(other)) for other in each))
        if (own := next(free, None)) is None:
            tries.append([row])
        else:
            own.append(row)
    return tries


def _write(
    snapshot: DeclaredSnapshot,
    task: Task,
    name: str,
    rows: list[Json],
    order: list[str],
    judges: list[str],
    formerly: tuple[str, int] | None,
) -> None:
    doc, target = rows[0]["doc"], _target(rows[0]["doc"])
    by_metric = {metric: row for row in rows for metric in _metrics(row)}
    scores = [
        Score(
            metric,
            by_metric[metric]["metric"][metric],
            detail=_reason(by_metric[metric], target) if metric in judges else None,
            right_or_wrong=metric in judges,
            higher_is_better=task.directions.get(metric),
            gate=metric in judges[:1],
        )
        for metric in order
        if metric in by_metric
    ]
    leading = by_metric.get(next(iter(judges), ""), rows[0])
    choices = doc.get("choices") if len(doc.get("choices") or ()) > 1 else None
    specific = present(**mapping(doc.get("specific")))
    metadata = specific | present(choices=choices, instruction=doc.get("instruction") or None, task=task.name)
    shown = {"input": doc.get("query"), "target": target, "answer": _answer(leading), "metadata": metadata}
    events = [event for row in rows for event in _events(row)]
    snapshot.write_attempt(
        {"id": f"{task.name}/{name}", "evalpress": shown}, scores=scores, events=events, formerly=formerly
    )


def _target(doc: Json) -> Any:
    choices = doc.get("choices") or []
    indexes = [at for at in _listed(doc.get("gold_index")) if isinstance(at, int) and 0 <= at < len(choices)]
    return _only([choices[at] for at in indexes] or _listed(doc.get("gold")))


def _answer(row: Json) -> Any:
    response = row["model_response"]
    if (pick := _likeliest(row)) is not None:
        return _only([row["doc"]["choices"][pick]])
    return _only(_extracted(row)[:1] or response.get("text_post_processed") or response.get("text") or [])


def _extracted(row: Json) -> list[Any]:
    """What an extracting metric found in the response: its reading of the answer first, then other spellings."""
    return _listed(mapping(row["doc"].get("specific")).get("extracted_predictions"))


def _reason(row: Json, target: Any) -> str | None:
    """A metric may normalise the likelihoods, so the likeliest choice is not always its answer."""
    specific = mapping(row["doc"].get("specific"))
    if specific.get("extracted_predictions") == []:
        return answer_reason("", target)
    if _likeliest(row) is not None:
        said = f'The likeliest choice is "{_answer(row)}". {answer_reason(None, target) or ""}'.strip()
        return None if _answer(row) == target else said
    followed = row["metric"].get("inst_level_strict_acc")
    return instructions_reason(specific, followed) or answer_reason(_answer(row), target)


def _likeliest(row: Json) -> int | None:
    response, choices = row["model_response"], row["doc"].get("choices") or ()
    likelihoods = (response.get("logprobs") or [])[: len(choices)]
    is_scored = likelihoods and all(map(is_number, likelihoods)) and not response.get("text")
    return likelihoods.index(max(likelihoods)) if is_scored else None


def _events(row: Json) -> list[Json]:
    response = row["model_response"]
    prompt = response.get("input") or row["doc"].get("query")
    is_chat = isinstance(prompt, list)
    events = exchange(prompt, None) if is_chat else [plain_message("user", as_text(prompt or ""))]
    if (pick := _likeliest(row)) is not None:
        pairs = zip(response["logprobs"], row["doc"]["choices"], strict=False)
        lines = [f"{number(likelihood)}  {as_text(choice).strip()}" for likelihood, choice in pairs]
        lines[pick] += "  ← likeliest"
        return [*events, plain_message("assistant", "\n".join(lines), label="log-likelihoods")]
    thoughts = response.get("reasonings") or []
    for at, output in enumerate(map(text, response.get("text") or ())):
        events += [{"type": "thinking", "text": thought} for thought in thoughts[at : at + 1] if thought]
        events += exchange(None, output) if is_chat else [plain_message("assistant", output)]
    return events


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _only(values: list[Any]) -> Any:
    values = [value.strip() if isinstance(value, str) else value for value in values]
    return values[0] if len(values) == 1 else values or None
