"""lighteval: a results file, and one Parquet file of details for each task."""

from collections import defaultdict
from datetime import timedelta

from converter.authoring import (
    DeclaredSnapshot,
    Fields,
    Json,
    Run,
    Source,
    amount,
    experiment_id,
    is_number,
    mapping,
    model_settings,
    present,
    public_settings,
    shots_of_tasks,
    some,
    text,
)
from converter.formats.lighteval.details import write_details
from converter.formats.lighteval.run_files import RunFiles, files_of, is_details, is_results
from converter.formats.lighteval.tasks import MEAN_OF_TASKS, Task, task_of

_HARNESS = "lighteval"
_MODEL_SETTINGS = ("revision", "dtype", "quantization", "base_model", "system_prompt", "override_chat_template")
_ALSO_OF_THE_MODEL = ("base_model", "model_sha", "override_chat_template")
_MAX_LISTED_IDS = 5_000_000
_DEFAULTS = {"revision": "main", "temperature": 0}
_NOT_OF_THE_ANSWER = ("seed", "num_blocks", "block_size", "cache_implementation")


def detect(source: Source) -> bool:
    return is_results(source) or is_details(source)


def companions(source: Source) -> list[Source]:
    files = files_of(source)
    return [file for file in (files.results, *files.details) if file and file.path != source.path]


def convert(source: Source, run: Run) -> None:
    files = files_of(source)
    results = files.results.json() if files.results else {"results": {}}
    details = {task_of(file, results): file for file in files.details}
    tasks = [Task(key, results) for key in {**results["results"], **details} if key != MEAN_OF_TASKS]
    for together in _by_shots(tasks):
        snapshot = _declare(together, results, files, run)
        sizes = [task.size for task in together if task.key in details]
        snapshot.expected_attempts = sum(filter(None, sizes)) if sizes and all(sizes) else None
        size = sum(task.full_size for task in together)
        snapshot.known_eval_count = size or None
        for task in together:
            is_by_position = write_details(snapshot, task, details[task.key]) if task.key in details else True
            if is_by_position and size <= _MAX_LISTED_IDS:
                snapshot.known_eval_ids += (f"{task.name}/{at}" for at in range(task.full_size))
    if files.results is None:
        run.warn("its results file was not found, so the totals are missing. Keep results/ beside details/.")
    elif not details:
        run.note("it has no details files, so only its totals are kept. lighteval writes them with --save-details.")
    elif missing := [task.key for task in tasks if task.key not in details and not task.is_average]:
        run.warn(f"there is no details file for {some(missing)}, so only the totals are kept for that.")


def _by_shots(tasks: list[Task]) -> list[list[Task]]:
    """One, unless a task ran with several numbers of shots. Then one for each number."""
    if len({task.name for task in tasks}) == len(tasks):
        return [tasks]
    by_shots = defaultdict(list)
    for task in tasks:
        by_shots[task.shots].append(task)
    return list(by_shots.values())


def _declare(tasks: list[Task], results: Json, files: RunFiles, run: Run) -> DeclaredSnapshot:
    general = mapping(results.get("config_general"))
    model = text(general.get("model_name")) or files.model_in_path
    shots = {task.name: task.shots for task in tasks if not task.is_average}
    settings, label = _settings(general), shots_of_tasks(shots)
    # The stamp is taken on saving. `start_time` and `end_time` are of a monotonic clock.
    end = run.time_in_name(files.stamp or "")
    arguments = {f"{task.name}/{name}": value for task in tasks for name, value in task.arguments.items()}
    counts = present(max_samples=general.get("max_samples"), num_fewshot=label if isinstance(label, int) else shots)
    keys = {*(task.key for task in tasks), *([MEAN_OF_TASKS] if len(tasks) + 1 == len(results["results"]) else [])}
    return run.snapshot(
        experiment_id=experiment_id(_HARNESS, model),
        agent=_HARNESS,
        model=model,
        run_id=f"{model} {files.stamp}" if end and model else None,
        started_at=end and end - timedelta(seconds=amount(general.get("total_evaluation_time_secondes")) or 0),
        completed_at=end,
        experiment={"flags": settings | counts},
        configuration=model_settings(settings) | {name: settings.get(name) for name in _ALSO_OF_THE_MODEL} | arguments,
        reported={
            f"{key}/{name}": value
            for key, figures in results["results"].items()
            for name, value in figures.items()
            if key in keys and is_number(value)
        },
        totals=[total for task in tasks for total in task.totals()],
        suites=[suite for task in tasks if task.is_average and (suite := _average(task, tasks))["benchmarks"]],
        shots=label,
    )


def _average(average: Task, tasks: list[Task]) -> Json:
    """lighteval's plain mean of a task's subsets."""
    subsets = (task.name for task in tasks if task.shots == average.shots and task.name.startswith(f"{average.name}:"))
    return {"name": average.name, "benchmarks": sorted(subsets), "weight": "equal"}


def _settings(general: Fields) -> Json:
    """Those that change what the model answers."""
    config = mapping(general.get("model_config"))
    generation = mapping(config.get("generation_parameters") or general.get("generation_parameters"))
    settings = {name: config.get(name) for name in _MODEL_SETTINGS} | dict(generation)
    settings |= {name: general.get(name) or None for name in ("model_sha", "model_dtype")}
    return {
        name: value
        for name, value in public_settings(settings).items()
        if name not in _NOT_OF_THE_ANSWER and value != _DEFAULTS.get(name)
    }
