"""EvalPlus: the eval_results.json of HumanEval+ or MBPP+."""

import re
from collections.abc import Iterator
from math import comb
from statistics import fmean

from converter.authoring import (
    Json,
    Run,
    Score,
    Source,
    as_text,
    cells,
    experiment_id,
    plain_message,
    plural,
    present,
    shortened,
)

REFINES = "table"

_ENDING = re.compile(r"[._]?eval_results$")
_GENERATED_NAME = re.compile(
    r"(?P<model>.+?)(_(vllm|hf|hf_gaudi|openai|anthropic|google|bedrock|ollama|gptqmodel))?_temp_(?P<temperature>\d+(\.\d+)?)[-_]?(?P<rest>.+)?"
)
_PASSES = ("pass", "success")
_TESTS = {"base": "base", "plus": "extra"}
_NOTE = (
    "These are worked out by EvalPlus's rules. pass@k needs both sets of tests, and base_pass@k only the base tests."
)


def detect(source: Source) -> bool:
    return source.has_keys("date", "hash", "eval") and isinstance(source.peek["eval"], dict)


def companions(source: Source) -> list[Source]:
    """The samples, which the results repeat."""
    return [source.parent / f"{_ENDING.sub('', source.stem)}.jsonl"]


def convert(source: Source, run: Run) -> None:
    document = source.json()
    tasks = {task: _solutions(given) for task, given in document["eval"].items()}
    if not any(tasks.values()):
        raise source.error("it holds no solutions. Check that the evaluation finished.")
    has_plus = any(solution.get("plus_status") for solutions in tasks.values() for solution in solutions)
    sets = ("base", "plus") if has_plus else ("base",)
    name = _ENDING.sub("", source.stem)
    name = source.parent.name if name in ("", "samples", "samples-sanitized") else name
    generated = _GENERATED_NAME.fullmatch(name)
    model = generated["model"].replace("--", "/") if generated else name
    totals = [*_pass_at_k("", tasks, sets), *(_pass_at_k("base_", tasks, ("base",)) if has_plus else ())]
    snapshot = run.snapshot(
        experiment_id=experiment_id(next(iter(tasks)).partition("/")[0].lower() + "-plus" * has_plus, model),
        agent="evalplus",
        model=model,
        guessed=[] if generated else ["model"],
        started_at=document["date"],
        configuration=present(tests=document["hash"][:8], samples=generated and generated["rest"]),
        experiment={"flags": present(temperature=generated and float(generated["temperature"]))},
        reported={total["measure"]: total["value"] for total in totals},
        reported_note=_NOTE,
        totals=totals,
    )
    for task, solutions in tasks.items():
        for solution in solutions:
            scores = [Score(name, passed=_passes(solution, (name,)), detail=_reason(solution, name)) for name in sets]
            snapshot.write_attempt(
                {"id": task, "verdict": "passed" if _passes(solution, sets) else "failed"},
                scores=scores,
                events=[plain_message("assistant", solution["solution"])] if solution.get("solution") else None,
            )


def _solutions(given: list[Json] | Json) -> list[Json]:
    """Early versions keep only a list of (status, each test's result) for each set of tests."""
    if isinstance(given, list):
        return given
    return [
        {f"{name}_status": given[name][at][0] for name in _TESTS if given.get(name)} for at in range(len(given["base"]))
    ]


def _passes(solution: Json, sets: tuple[str, ...]) -> bool:
    return all(cells.word_of(solution[f"{name}_status"]) in _PASSES for name in sets)


def _reason(solution: Json, name: str) -> str | None:
    if _passes(solution, (name,)):
        return None
    ended = "timed out" if solution[f"{name}_status"].startswith("time") else "failed"
    inputs = solution.get(f"{name}_fail_tests")
    if not inputs:
        return f"The {_TESTS[name]} tests {ended}, and EvalPlus names no input."
    count = f"{plural(len(inputs), 'input')}, first on " if len(inputs) > 1 else ""
    return f"The {_TESTS[name]} tests {ended} on {count}the arguments {shortened(_spaced(inputs[0]), 300)}"


def _spaced(arguments: object) -> str:
    """With spaces, at which a long list can be cut."""
    return f"[{', '.join(map(_spaced, arguments))}]" if isinstance(arguments, list) else as_text([arguments])[1:-1]


def _pass_at_k(prefix: str, tasks: dict[str, list[Json]], sets: tuple[str, ...]) -> Iterator[Json]:
    counts = [(len(each), sum(not _passes(solution, sets) for solution in each)) for each in tasks.values() if each]
    for k in (1, 10, 100):
        if k <= min(counts)[0]:
            value = fmean(1 - comb(failed, k) / comb(tried, k) for tried, failed in counts)
            yield {"measure": f"{prefix}pass@{k}", "value": value, "n": len(counts), "direction": "higher"}
