"""lmms-eval: a results file, and one samples file for each task."""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta, timezone

from converter.authoring import (
    DeclaredSnapshot,
    Json,
    Run,
    Source,
    amount,
    experiment_id,
    first,
    fitting_weight,
    integer,
    is_number,
    mapping,
    model_settings,
    present,
    shots_of_tasks,
    some,
    text,
    totals_in_reported,
)
from converter.formats.lmms_eval.documents import write_documents

FIRST_COMPANION_LEADS = True
PRIORITY = 10  # Before lm-eval, whose layout it has.

_HARNESS = "lmms-eval"
_STAMP = re.compile(r"\d{8}_\d{6}")
_SAMPLES = re.compile(r"(?P<stamp>\d{8}_\d{6})_samples_(?P<task>.+)")
_DEFAULT_ZONE = timezone(timedelta(hours=8))
_NOTE = (
    "Many of lmms-eval's totals are worked out over a whole task, on a scale of its own. "
    "Here a document has a verdict only if its row holds one."
)


def detect(source: Source) -> bool:
    return _is_results(source) or bool(_SAMPLES.fullmatch(source.stem) and source.has_keys("doc_id", "filtered_resps"))


def companions(source: Source) -> list[Source]:
    stamp = _stamp(source)
    others = (file for file in source.parent.children("*.json*") if "results" in file.stem)
    results = [source] if _is_results(source) else [it for it in others if _is_results(it) and _stamp(it) == stamp]
    return [*results[:1], *source.parent.children(f"{stamp}_samples_*.jsonl*")]


def convert(source: Source, run: Run) -> None:
    samples = {name["task"]: file for file in companions(source) if (name := _SAMPLES.fullmatch(file.stem))}
    if _is_results(source):
        results = source.json()
    elif samples:
        results = {"results": {}, "date": _stamp(source)}
        run.warn("its results file is not beside it, so the totals are missing and the model is taken from its path.")
    else:
        raise source.error("this is neither STAMP_results.json nor STAMP_samples_TASK.jsonl. Keep the files' names.")
    snapshot = _declare(results, source.parent.name.replace("__", "/"), run)
    sizes = mapping(results.get("n-samples"))
    for task, file in samples.items():
        directions, config = (mapping(mapping(results.get(part)).get(task)) for part in ("higher_is_better", "configs"))
        write_documents(snapshot, task, file, directions, text(config.get("cluster_key")))
    if samples.keys() <= sizes.keys():
        snapshot.expected_attempts = sum(sizes[task]["effective"] for task in samples) or None
    if not samples:
        run.note(
            "no samples files are beside it, so only its totals are kept. lmms-eval writes them with --log_samples."
        )
    elif missing := [task for task in sizes if task not in samples]:
        run.warn(f"there is no samples file for {some(missing)}, so only the totals are kept for that.")


def _is_results(source: Source) -> bool:
    """lm-eval's date is a number."""
    return source.has_keys("results", "configs", "date") and bool(_STAMP.fullmatch(text(source.peek["date"])))


def _stamp(source: Source) -> str:
    found = _STAMP.match(source.name) or _STAMP.match(text(mapping(source.peek).get("date")))
    return found[0] if found else ""


def _declare(results: Json, folder: str, run: Run) -> DeclaredSnapshot:
    config = mapping(results.get("config"))
    pairs = (pair.strip().partition("=") for pair in text(config.get("model_args")).split(","))
    arguments = mapping(config.get("model_args")) or {name: value for name, equals, value in pairs if equals}
    named = first(arguments, "pretrained", "model_version", "model") or results.get("model_name")
    model = named or config.get("model") or folder
    start = datetime.strptime(results["date"], "%Y%m%d_%H%M%S")
    start = run.time(start if run.options.timezone else start.replace(tzinfo=_DEFAULT_ZONE))
    seconds = amount(results.get("total_evaluation_time_seconds"))
    reported = {
        f"{task}/{metric}": value
        for task, metrics in results["results"].items()
        for metric, value in metrics.items()
        if "," in metric and is_number(value)
    }
    totals = list(_totals(results, reported))
    groups = {name: tasks for name, tasks in mapping(results.get("group_subtasks")).items() if tasks}
    return run.snapshot(
        experiment_id=experiment_id(_HARNESS, model),
        agent=_HARNESS,
        model=model,
        guessed=[] if named else ["model"],
        started_at=start,
        completed_at=start + timedelta(seconds=seconds) if seconds else None,
        shots=shots_of_tasks({task: n for task, n in mapping(results.get("n-shot")).items() if task not in groups}),
        configuration={name: value for name, value in model_settings(arguments).items() if value != model},
        experiment={"flags": present(backend=config.get("model"), limit=config.get("limit"))},
        reported=reported,
        reported_note=_NOTE,
        totals=totals,
        suites=[
            {"name": name, "benchmarks": sorted(tasks), "weight": weight}
            for name, tasks in groups.items()
            if (weight := fitting_weight(name, tasks, totals))
        ],
        harness_version=first(results, "lmms_eval_version", "git_hash"),
    )


def _totals(results: Json, reported: Json) -> Iterator[Json]:
    for total in totals_in_reported(reported, "lm-eval"):
        task, metric = total["benchmark"], total["measure"].partition(",")[0]
        if "_stderr" not in metric:  # Later versions add others, such as `_stderr_clustered`.
            is_higher = mapping(mapping(results.get("higher_is_better")).get(task)).get(metric)
            size = integer(mapping(mapping(results.get("n-samples")).get(task)).get("effective"))
            direction = ("higher" if is_higher else "lower") if isinstance(is_higher, bool) else None
            yield total | present(n=size or None, direction=direction)
