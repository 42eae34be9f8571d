"""A data set's predictions as attempts, graded by the `details` of its results."""

import math
import re
from typing import Any

from converter.authoring import (
    DeclaredSnapshot,
    EventLog,
    Fields,
    Json,
    Score,
    answer_reason,
    as_text,
    first,
    is_number,
    mapping,
    mappings,
    number,
    plain_message,
    text,
)
from converter.formats.opencompass.run_files import UNFINISHED, Dataset

_REPEATS = re.compile(r"\((\d+) runs average\)")
_ROLES = {"HUMAN": "user", "BOT": "assistant"}
_VERDICTS = ("cascade_correct", "correct", "is_correct")
_ANSWERS = ("pred", "predictions")
_TARGETS = ("answer", "references", "gold")
_PROMPTS = ("origin_prompt", "prompt")
_OUTPUTS = ("prediction", "origin_prediction")
_SHOWN = {*_VERDICTS, *_ANSWERS, *_TARGETS, *_PROMPTS, *_OUTPUTS, "example_abbr", "in-context examples"}
_LABEL = "label: "


def write_items(snapshot: DeclaredSnapshot, dataset: Dataset, results: Fields) -> tuple[int, bool]:
    """Returns the number of evals, and whether any is graded. Repeats are numbered on, a whole pass after another."""
    predictions = [item for file in dataset.predictions for item in _in_order(file.json())]
    snapshot.interrupted |= any(file.name.startswith(UNFINISHED) for file in dataset.predictions)
    repeats = next((int(found[1]) for name in results if (found := _REPEATS.search(name))), 1) or 1
    details = _details(results, repeats)
    count = len(predictions) or len(details)
    if dataset.results and (count % repeats or len(details) not in (0, count)):
        cause = f"it is not of the {count} predictions that were found for it. Evaluate them again, or move it away."
        raise dataset.results.error(cause)
    size = count // repeats
    for at in range(count):
        item = {**(predictions[at] if predictions else {}), **(details[at] if details else {})}
        _write(snapshot, dataset.name, at % size, item)
    return size, any(first(each, *_VERDICTS) is not None for each in details)


def _in_order(items: Fields) -> list[Json]:
    return [items[key] for key in sorted(filter(str.isdecimal, items), key=int)]


def _details(results: Fields, repeats: int) -> list[Json]:
    """One for each prediction."""
    given = results.get("details")
    if isinstance(given, list):
        items = [dict(item) for item in mappings(given)]
        if not all("example_abbr" in item for item in items):
            return items
        items.sort(key=lambda item: int(item["example_abbr"].rpartition("_")[2]))
        return [_of_repeat(item, at, repeats) for at in range(repeats) for item in items]
    items = _in_order(mapping(given))
    matches = [item.get("predictions") == item.get("references") for item in items]
    total = next((value for name, value in results.items() if _REPEATS.sub("", name).strip() == "accuracy"), None)
    # The evaluator's own rule is not saved, so plain equality is trusted only if it gives the same total.
    if items and is_number(total) and math.isclose(100 * sum(matches) / len(items), total, abs_tol=0.005):
        return [{"correct": match, **item} for item, match in zip(items, matches, strict=True)]
    return items


def _of_repeat(item: Json, at: int, repeats: int) -> Json:
    return {name: v[at] if isinstance(v, list) and len(v) == repeats else v for name, v in item.items()}


def _write(snapshot: DeclaredSnapshot, dataset: str, position: int, item: Json) -> None:
    item = {**mapping(item.get("rule_evaluation")), **item}  # A cascade asks a judge where its rule fails an answer.
    target, answer, verdict = first(item, *_TARGETS), first(item, *_ANSWERS), first(item, *_VERDICTS)
    metadata = {name: value for name, value in item.items() if name not in _SHOWN and not name.startswith(_LABEL)}
    is_graded = is_number(verdict)
    snapshot.write_attempt(
        {
            "id": f"{dataset}/{position}",
            "evalpress": {"target": target, "answer": answer, "metadata": metadata | {"dataset": dataset}},
        },
        scores=[Score("correct", verdict, detail=answer_reason(answer, target))] if is_graded else [],
        events=_events(item),
    )


def _events(item: Json) -> list[Json]:
    if choices := {name: mapping(choice) for name, choice in item.items() if name.startswith(_LABEL)}:
        return [event for name, choice in choices.items() for event in _scored_choice(name, choice)]
    prompt, output = first(item, *_PROMPTS), first(item, *_OUTPUTS)
    log = EventLog()
    _add_prompt(log, prompt)
    for reply in output if isinstance(output, list) else [] if output is None else [output]:
        if isinstance(prompt, list):
            log.message("assistant", as_text(reply))
        else:
            log.add(plain_message("assistant", as_text(reply)))
    return log.events


def _scored_choice(name: str, choice: Fields) -> list[Json]:
    log = EventLog()
    _add_prompt(log, first(choice, "prompt", "testing input"))
    perplexity = number(choice["PPL"]) if is_number(choice.get("PPL")) else "none"
    return [*log.events, plain_message("assistant", f"{perplexity}  {name}", label="perplexity")]


def _add_prompt(log: EventLog, prompt: Any) -> None:
    """Text for a completion model, and a list of turns for a chat model."""
    for turn in prompt if isinstance(prompt, list) else [] if prompt is None else [prompt]:
        if isinstance(turn, dict):
            role = text(turn.get("role"))
            log.message(_ROLES.get(role, role.lower() or "user"), as_text(first(turn, "prompt", "content") or ""))
        else:
            log.add(plain_message("user", as_text(turn)))
