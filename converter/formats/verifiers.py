"""Prime Intellect's verifiers: a run's metadata.json and results.jsonl."""

import re
from collections.abc import Iterator

from converter.authoring import (
    DeclaredSnapshot,
    Fields,
    Json,
    Run,
    Score,
    Source,
    amount,
    as_text,
    cells,
    decoded,
    error_text,
    exchange,
    experiment_id,
    first,
    flattened,
    integer,
    is_count,
    is_number,
    make_usage,
    mapping,
    mappings,
    model_settings,
    number,
    plain_text,
    present,
    public_settings,
    shortened,
    some,
    steady_id,
    text,
)

FIRST_COMPANION_LEADS = True
REFINES = "table"

_METADATA, _ROWS = "metadata.json", "results.jsonl"
_TALLY = re.compile(r"num_.*|.*_calls")


def detect(source: Source) -> bool:
    if source.name == _ROWS and source.has_keys("prompt", "completion", "reward"):
        return _is_metadata(_beside(source, _METADATA)) or "--" in source.parent.parent.name.strip("-")
    return _is_metadata(source)


def companions(source: Source) -> list[Source]:
    if source.name == _ROWS:
        return [*filter(_is_metadata, [_beside(source, _METADATA)]), source]
    return [source, _beside(source, _ROWS)]


def convert(source: Source, run: Run) -> None:
    if _is_metadata(source):
        metadata, rows = source.json(), _beside(source, _ROWS)
    else:
        environment, _, model = source.parent.parent.name.partition("--")
        metadata, rows = {"env": environment, "model": model.replace("--", "/") or None}, source
        run.warn(f"{_METADATA} is not beside it, so the environment and the model are taken from its path.")
    snapshot = _declare(metadata, run)
    if not rows.is_file:
        run.note(f"{_ROWS} is not beside it, so only its totals are kept.")
        return
    for _, row in rows.json_lines():
        _write(snapshot, row, metadata)
    examples, rollouts = integer(metadata.get("num_examples")), integer(metadata.get("rollouts_per_example"))
    if examples and rollouts and examples > 0:
        snapshot.expected_attempts = examples * rollouts


def _beside(source: Source, name: str) -> Source:
    return next(iter([*source.parent.children(name), *source.parent.children(f"{name}.gz")]), source.parent / name)


def _is_metadata(source: Source) -> bool:
    if source.name == _METADATA and not source.peek:  # A damaged one gets its error, and leaves no rows to a table.
        return '"rollouts_per_example"' in source.head
    return source.is_file and any(source.has_keys(key, "model", "rollouts_per_example") for key in ("env", "env_id"))


def _declare(metadata: Json, run: Run) -> DeclaredSnapshot:
    sampling = mapping(metadata.get("sampling_args")) or metadata
    averages = {name.removeprefix("avg_"): value for name, value in metadata.items() if name.startswith("avg_")}
    figures = {
        **averages,
        **mapping(averages.get("metrics")),
        **flattened("pass@", mapping(metadata.get("pass_at_k"))),
        **flattened("pass^", mapping(metadata.get("pass_all_k"))),
    }
    reported = {name: value for name, value in figures.items() if is_number(value)}
    return run.snapshot(
        experiment_id=experiment_id(first(metadata, "env_id", "env"), metadata["model"]),
        agent="verifiers",
        model=metadata["model"],
        # Later versions save no date, and their `time` is a duration.
        started_at=f"{text(metadata.get('date'))} {text(metadata.get('time'))}".strip(),
        configuration={**mapping(metadata.get("env_args")), **model_settings(mapping(metadata.get("sampling_args")))},
        experiment={
            "flags": present(temperature=sampling.get("temperature"), max_tokens=sampling.get("max_tokens")),
            "runs": metadata.get("rollouts_per_example"),
        },
        reported=reported,
        totals=[
            {"measure": name, "value": value, **({"main": True, "direction": "higher"} if name == "reward" else {})}
            for name, value in reported.items()
        ],
        harness_version=mapping(metadata.get("version_info")).get("vf_version"),
    )


def _write(snapshot: DeclaredSnapshot, row: Json, metadata: Fields) -> None:
    prompt, completion = _messages(row["prompt"], "user"), _messages(row["completion"], "assistant")
    question = [plain_text(each.get("content")) for each in prompt if each.get("role") != "system"]
    info = {name: value for name, value in mapping(decoded(row.get("info"))).items() if name != "oai_tools"}
    target, tokens = row.get("answer") or None, mapping(row.get("token_usage"))
    # The `id` of earlier versions is a position, and some gave one id to different prompts.
    own_id = row.get("example_id", steady_id(next(iter(question), None), [question, target, info]))
    labels = {"task": None if row.get("task") == "default" else row.get("task"), "stop": row.get("stop_condition")}
    record = {
        "id": cells.text_of(own_id),
        "error": _error(row.get("error")),
        "durationMs": _duration(row),
        "usage": make_usage(
            amount(tokens.get("input_tokens")), amount(tokens.get("output_tokens")), includes_cache=True
        ),
        "evalpress": {"target": target, "metadata": public_settings({**info, **labels}) or None},
    }
    events = exchange(None, None, messages=[*prompt, *completion])
    snapshot.write_attempt(record, scores=_scores(row, completion, metadata), events=events)


def _messages(given: object, role: str) -> list[Json]:
    """Some versions save each tool call as JSON text."""
    if isinstance(given, str):
        return [{"role": role, "content": given}]
    return [{**each, "tool_calls": list(map(decoded, each.get("tool_calls") or ()))} for each in mappings(given)]


def _error(error: object) -> str | None:
    return text(first(mapping(error), "error_chain_repr", "error")) or (error_text(error) if error else None)


def _duration(row: Fields) -> float | None:
    timing = mapping(row.get("timing")) or row
    return amount(timing.get("total_ms")) or (amount(timing.get("total")) or 0) * 1000 or None


def _scores(row: Json, completion: list[Json], metadata: Fields) -> Iterator[Score]:
    if row["reward"] is not None and not isinstance(row["reward"], int | float):
        raise ValueError("a reward is not a number")
    averaged = mapping(metadata.get("avg_metrics"))
    metrics = mapping(row.get("metrics")) or {
        name: value
        for name, value in row.items()
        if name != "reward" and (type(value) is float or name in averaged) and not name.endswith("_ms")
    }
    tallies = {name for name in metrics if _TALLY.fullmatch(name) or is_count(name)}
    unmet = [name for name, value in metrics.items() if value == 0 and name not in tallies]
    is_short = is_number(row["reward"]) and row["reward"] < 1
    yield Score(
        "reward", row["reward"], detail=_reason(row, completion, unmet) if is_short else None, higher_is_better=True
    )
    for name, value in metrics.items():
        yield Score(name, value, gate=False, right_or_wrong=False, is_fraction=False if name in tallies else None)


def _reason(row: Json, completion: list[Json], unmet: list[str]) -> str:
    """What the environment's parser took from the reply is not saved, so no answer is claimed."""
    replies = [plain_text(each.get("content")).strip() for each in completion if each.get("role") == "assistant"]
    ending = " ".join(" ".join(replies[-1:]).split()[-20:])
    parts = [
        f"{some(unmet)} gave 0." if unmet else f"The reward is {number(row['reward'])}.",
        "The rollout was cut off." if row.get("is_truncated") else "",
        f'The reply ends with "{ending}".' if ending else "The last reply has no text.",
        f'Expected "{shortened(as_text(row["answer"]).strip(), 200)}".' if row.get("answer") else "",
    ]
    return " ".join(filter(None, parts))
