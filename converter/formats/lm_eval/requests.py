"""What a row asked of the model and what came back: generated text, or log-likelihoods of given continuations."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from converter.authoring import Json, as_text, decoded, instructions_reason, mapping, number, plain_message, unquoted
from converter.formats.lm_eval.write_out import is_written_out, written_metrics, written_requests
from converter.transcripts import parse_messages

_INDEXES = re.compile(r"\d{1,6}|\[\d{1,6}(, \d{1,6})*\]")


@dataclass
class Exchange:
    events: list[Json]
    target: Any
    answer: Any = None
    picks: dict[str, str] = field(default_factory=dict)
    """The choice that each multiple-choice metric takes as the model's."""
    reason: str | None = None

    def answer_for(self, metric: str, filtered: Any) -> Any:
        """`filtered` is what a later filter made of the output."""
        if self.picks:
            return self.picks.get(metric)
        return self.answer if filtered is None else _only(filtered)


def exchange_of(row: Json, config: Json) -> Exchange:
    if is_written_out(row):
        return _written_out(row)
    requests = [_in_order(request) for request in _in_order(row["arguments"])]
    target = None if row.get("target") in (None, "") else row["target"]
    if not requests:
        return Exchange([], target)
    if len(requests[0]) == 1:
        likelihood = number(float(_only(row["resps"])))
        events = [plain_message("user", as_text(requests[0][0])), _likelihoods([f"{likelihood}  (the whole text)"])]
        return Exchange(events, None)
    if isinstance(requests[0][1], str):
        return _scored_continuations(row, requests, config)
    events = []
    for request, outputs in zip(requests, row["resps"], strict=False):
        events += _prompt(request[0])
        events += [
            plain_message("assistant", as_text(text)) for text in (outputs if isinstance(outputs, list) else [outputs])
        ]
    reason = instructions_reason(mapping(row.get("doc")), row.get("inst_level_strict_acc"))
    return Exchange(events, _listed(target), _only(row.get("filtered_resps")), reason=reason)


def _written_out(row: Json) -> Exchange:
    requests, target = written_requests(row), row.get("truth")
    if said := [(prompt, reply) for prompt, reply in requests if isinstance(reply, str)]:
        events = [plain_message(*turn) for pair in said for turn in zip(("user", "assistant"), pair, strict=True)]
        return Exchange(events, target, said[0][1])
    scored = [(prompt, reply) for prompt, reply in requests if type(reply) in (int, float)]
    if len(scored) < 2:
        lines = [f"{number(likelihood)}  (the target)" for _, likelihood in scored]
        return Exchange([plain_message("user", requests[0][0]), *([_likelihoods(lines)] if lines else [])], target)
    # Where a choice starts is not saved, so the picks that depend on its length are not known.
    shared = _shared_start([prompt for prompt, _ in scored])
    choices, likelihoods = [prompt[len(shared) :] for prompt, _ in scored], [likelihood for _, likelihood in scored]
    pick = _best(likelihoods, [1] * len(choices))
    events = [plain_message("user", shared.rstrip(" ")), _listed_choices(choices, likelihoods, pick)]
    return Exchange(events, _gold(target, choices, pick, written_metrics(row).get("acc")), picks={"acc": choices[pick]})


def _in_order(given: Json | list[Any]) -> list[Any]:
    """Newer versions save a list as `arg_0`, `arg_1` and so on, which a tool that sorts keys puts out of order."""
    if not isinstance(given, dict):
        return given
    return [given[key] for key in sorted(given, key=lambda key: int(key.rpartition("_")[2]))]


def _scored_continuations(row: Json, requests: list[list[Any]], config: Json) -> Exchange:
    half = len(requests) // 2
    if half and requests[0][0] and not any(request[0] for request in requests[half:]):
        requests = requests[:half]  # The others score the choices without the question, for `acc_mutual_info`.
    responses = [_only(response) for response in row["resps"][: len(requests)]]
    likelihoods = [float(response[0]) for response in responses]
    contexts, continuations = [as_text(request[0]) for request in requests], [request[1] for request in requests]
    if len(requests) == 1:
        is_greedy = str(responses[0][1]) == "True"
        verdict = f"The target is {'' if is_greedy else 'not '}the model's likeliest continuation."
        events = [*_prompt(requests[0][0]), _likelihoods([f"{number(likelihoods[0])}  {continuations[0].strip()}"])]
        return Exchange(events, continuations[0].strip(), reason=verdict)
    if len(set(continuations)) == 1 and len(set(contexts)) > 1:
        # As in Winogrande: the choices are in the context, and all go on alike.
        shared = _shared_start(contexts)
        choices = [context[len(shared) :] for context in contexts]
        prompt, target = [plain_message("user", f"{shared}___{continuations[0]}")], None
    else:
        choices = [text.removeprefix(config.get("target_delimiter", " ")) for text in continuations]
        prompt, target = _prompt(requests[0][0]), row.get("target")
    lengths = {
        "acc": [1] * len(choices),
        "acc_norm": map(len, choices),
        "acc_bytes": (len(c.encode(errors="replace")) for c in choices),
    }
    picks = {metric: _best(likelihoods, list(sizes)) for metric, sizes in lengths.items()}
    events = [*prompt, _listed_choices(choices, likelihoods, picks["acc"])]
    gold = _gold(target, choices, picks["acc"], unquoted(row.get("acc")))
    return Exchange(events, gold, picks={metric: choices[at] for metric, at in picks.items()})


def _listed_choices(choices: list[str], likelihoods: list[float], pick: int) -> Json:
    lines = [f"{number(likelihood)}  {choice}" for likelihood, choice in zip(likelihoods, choices, strict=True)]
    lines[pick] += "  ← likeliest"
    return _likelihoods(lines)


def _best(likelihoods: list[float], lengths: list[int]) -> int:
    return max(range(len(lengths)), key=lambda at: likelihoods[at] / lengths[at] if lengths[at] else float("-inf"))


def _gold(target: Any, choices: list[str], pick: int, accuracy: Any) -> Any:
    """The right choice's text. The target is an index, a list of them, or the text, and all three are saved as text."""
    if target is None:
        return choices[pick] if accuracy == 1 else choices[1 - pick] if (accuracy, len(choices)) == (0, 2) else None
    if not _INDEXES.fullmatch(str(target)):
        return target
    indexes = [int(index) for index in re.findall(r"\d+", str(target))]
    fits = max(indexes) < len(choices) and (accuracy not in (0, 1) or accuracy == (pick in indexes))
    if fits:
        return _only([choices[index] for index in indexes])
    return target if target in choices else None


def _shared_start(texts: list[str]) -> str:
    """Up to the start of the first word in which they differ."""
    first, last = min(texts), max(texts)
    length = next((at for at, (one, other) in enumerate(zip(first, last, strict=False)) if one != other), len(first))
    return first[: max(first.rfind(" ", 0, length), first.rfind("\n", 0, length)) + 1]


def _prompt(given: Any) -> list[Json]:
    """For a chat API it is a list of messages as JSON text, in a list of its own."""
    messages = decoded(_only(given))
    if isinstance(messages, list) and messages and all(isinstance(each, dict) and "role" in each for each in messages):
        return [event for event in parse_messages(messages).events if event["type"] == "message"]
    return [plain_message("user", as_text(_only(given)))]


def _likelihoods(lines: list[str]) -> Json:
    return plain_message("assistant", "\n".join(lines), label="log-likelihoods")


def _listed(target: Any) -> Any:
    """Several right answers are saved as Python prints a list."""
    if isinstance(target, str) and target.startswith(("['", '["')):
        import ast

        with suppress(SyntaxError, ValueError, TypeError, MemoryError, RecursionError):
            answers = ast.literal_eval(target)
            return answers if isinstance(answers, list) and all(isinstance(each, str) for each in answers) else target
    return target


def _only(value: Any) -> Any:
    while isinstance(value, list) and len(value) == 1:
        value = value[0]
    return value
