"""lm-evaluation-harness: a results file, and one samples file for each task."""

import re
from contextlib import suppress
from datetime import timedelta
from functools import partial
from itertools import groupby

from converter.authoring import (
    DeclaredSnapshot,
    Json,
    Run,
    Source,
    experiment_id,
    first,
    integer,
    is_number,
    mapping,
    model_settings,
    present,
    public_settings,
    short_hash,
    shots_of_tasks,
    some,
    totals_in_reported,
    unquoted,
)
from converter.formats.lm_eval.groups import suites_of
from converter.formats.lm_eval.run_files import ResultFiles, files_of, is_results, is_samples, rows_in
from converter.formats.lm_eval.samples import Rows, Task, write_samples

_HARNESS = "lm-eval"
_NOT_METRICS = frozenset({"alias", "name", "sample_len", "sample_count", "samples"})
_MODEL_ARGUMENTS = ("peft", "delta", "pretrained", "model", "model_name", "path", "engine")
_RANDOM_NAME = re.compile(r"[a-z0-9]{8}")
_MAX_LISTED_IDS = 5_000_000
_NOTE = (
    "lm-eval reports each task under each filter. Here all tasks are pooled, and a document is judged by its task's "
    "first right-or-wrong metric under the first filter."
)


def detect(source: Source) -> bool:
    return is_results(source) or is_samples(source)


def companions(source: Source) -> list[Source]:
    files = files_of(source)
    return [file for file in (files.results, *files.samples.values()) if file and file.path != source.path]


def convert(source: Source, run: Run) -> None:
    files = files_of(source)
    results = files.results.json() if files.results else {"results": {}}
    # What `simple_evaluate` returns holds the rows itself.
    samples: dict[str, Rows] = {name: rows.copy for name, rows in mapping(results.get("samples")).items()}
    samples |= {name: partial(rows_in, file) for name, file in files.samples.items()}
    snapshot = _declare(results, files, run)
    for name, rows in samples.items():
        task = Task(name, results)
        write_samples(snapshot, task, rows)
        if task.unknown_filters:
            run.warn(
                f"rows of {name} name the filter {some(sorted(task.unknown_filters))}, but its results have only "
                f"{some(sorted(task.filters))}. Their scores are kept under that name: check the samples file."
            )
    if files.results is None:
        run.warn("its results file is not beside it, so the totals are missing. Name the model with --model.")
    elif samples:
        snapshot.reported_note = _NOTE
        sizes = results.get("n-samples") or {}
        snapshot.expected_attempts = sum(int(sizes[name]["effective"]) for name in samples if name in sizes) or None
        if missing := [name for name in results.get("configs") or sizes or results["results"] if name not in samples]:
            run.warn(f"there is no samples file for {some(missing)}, so only the totals are kept for that.")
    else:
        run.note("no samples files are beside it, so only its totals are kept. lm-eval writes them with --log_samples.")


def _declare(results: Json, files: ResultFiles, run: Run) -> DeclaredSnapshot:
    config = results.get("config") or {}
    arguments = _arguments(config.get("model_args"))
    model = _model(results, arguments, run) if files.results else files.model_in_path
    revision = str(arguments.get("revision") or "main")
    date = given if is_number(given := unquoted(results.get("date"))) else None
    # The stamp is taken on saving, so it is a start only for want of a better one.
    start = run.time(date) if date else run.time_in_name(files.stamp or "")
    end = None
    if start and date:
        with suppress(KeyError, TypeError, ValueError):
            end = start + timedelta(seconds=float(results["total_evaluation_time_seconds"]))
    sizes = {name: int(size["original"]) for name, size in (results.get("n-samples") or {}).items()}
    total = sum(sizes.values())
    ids = (f"{name}/{doc_id}" for name, size in sizes.items() for doc_id in range(size))
    flags = present(
        backend=config.get("model"),
        revision=arguments.get("revision"),
        dtype=arguments.get("dtype"),
        limit=config.get("limit"),
        num_fewshot=_shots(results),
        gen_kwargs=public_settings(_arguments(config.get("gen_kwargs"))) or None,
        chat_template=bool(results.get("chat_template")) or None,
    )
    return run.snapshot(
        experiment_id=experiment_id(_HARNESS, model, None if revision == "main" else revision),
        agent=_HARNESS,
        model=model,
        # Jobs that start at once have the same date.
        run_id=f"{model} {date} {short_hash([sorted(results['results']), _shots(results), arguments])}"
        if date
        else None,
        started_at=start,
        completed_at=end,
        known_eval_ids=ids if total <= _MAX_LISTED_IDS else (),
        known_eval_count=total if total > _MAX_LISTED_IDS else None,
        experiment=present(flags=flags or None),
        reported=(reported := _reported(results)),
        totals=(totals := _totals(results, reported)),
        suites=suites_of(results, totals),
        shots=_shots_in_id(_shots(results)),
        configuration=_configuration(results, arguments, model) if files.results else None,
        guessed=["model"] * (model in (None, config.get("model"))),
        harness_version=results.get("lm_eval_version"),
    )


def _configuration(results: Json, arguments: Json, model: str | None) -> Json:
    settings = {name: value for name, value in model_settings(arguments).items() if value not in (model, None, "")}
    settings.pop("revision", None)  # It is in the id already.
    if template := results.get("chat_template"):
        settings["chat_template"] = short_hash(template)[:6]
        settings["fewshot_as_multiturn"] = bool(results.get("fewshot_as_multiturn") and _shots(results)) or None
    return settings


def _arguments(given: Json | str | None) -> Json:
    if not isinstance(given, str):
        return given or {}
    pairs = (pair.partition("=") for pair in given.split(","))
    return {name.strip(): value.strip() for name, equals, value in pairs if equals}


def _model(results: Json, arguments: Json, run: Run) -> str | None:
    """`config.model` is only the backend, but for a model that was passed as an object."""
    config = results.get("config") or {}
    own = str(results.get("model_name") or "")
    # Where the arguments name no model, lm-eval makes a name up, and another for the next run.
    names = [None if _RANDOM_NAME.fullmatch(own) else own, *map(arguments.get, _MODEL_ARGUMENTS)]
    if name := next(filter(None, names), config.get("model_name")):
        return str(name)
    backend: str | None = config.get("model")
    if backend and not run.options.model:
        run.warn(f'its arguments name no model, so "{backend}" is used, unless its path tells more.')
    return backend


def _shots(results: Json) -> object:
    shots = {
        name: count for name, count in (results.get("n-shot") or {}).items() if name not in results.get("groups", ())
    }
    counts = set(shots.values())
    return shots if len(counts) > 1 else next(iter(counts), (results.get("config") or {}).get("num_fewshot"))


def _shots_in_id(shots: object) -> int | str | None:
    return shots_of_tasks(shots) if isinstance(shots, dict) else integer(shots)


def _totals(results: Json, reported: Json) -> list[Json]:
    totals, sizes = totals_in_reported(reported, _HARNESS), mapping(results.get("n-samples"))
    for name, of_task in groupby(totals, lambda total: total.get("benchmark", "")):
        directions, size = Task(name, results).directions, mapping(sizes.get(name)).get("effective")
        count = integer(size or first(mapping(results["results"].get(name)), "sample_len", "samples"))
        for total in of_task:
            if count:
                total["n"] = count
            if isinstance(is_higher := directions.get(total["measure"].partition(",")[0]), bool):
                total["direction"] = "higher" if is_higher else "lower"
    return totals


def _reported(results: Json) -> Json:
    """What the user asked for comes first, and the tasks inside groups after it."""
    inner = {name for names in (results.get("group_subtasks") or {}).values() for name in names}
    return {
        f"{name}/{metric}": number
        for name in sorted(results["results"], key=lambda name: name in inner)
        for metric, value in results["results"][name].items()
        if metric not in _NOT_METRICS and is_number(number := unquoted(value))
    }
