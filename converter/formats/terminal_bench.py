"""Terminal-Bench 1: a run's results.json, with its metadata and its trials' folders."""

import re
from collections.abc import Iterator

from converter.authoring import (
    DeclaredSnapshot,
    Fields,
    Json,
    Period,
    Run,
    Score,
    Source,
    episode_events,
    excerpt,
    experiment_id,
    failed_tests_reason,
    first,
    flattened,
    integer,
    log_events,
    make_usage,
    mapping,
    mappings,
    model_settings,
    optional_json,
    pass_flag,
    present,
    read_log,
    text,
    timeline,
)

_METADATA = "run_metadata.json"
_TRIAL_NAME = re.compile(r"\.(?P<number>[1-9]\d*)-of-\d+(?:\.(?P<run>.+))?$")  # 0.1 leaves out the run.
_NO_FAILURE = (None, "unset", "none")
_FAILURES = {
    "agent_installation_failed": "The agent could not be installed",
    "agent_timeout": "The agent ran out of time",
    "context_length_exceeded": "The model's context was exceeded",
    "fatal_llm_parse_error": "The model's reply could not be parsed",
    "output_length_exceeded": "The model's reply was too long",
    "parse_error": "The tests' output could not be parsed",
    "test_timeout": "The tests ran out of time",
    "unknown_agent_error": "The agent or its container failed",
}
_NOTE = "Terminal-Bench counts errored trials as unresolved, and averages over trials where we average each task first."


def detect(source: Source) -> bool:
    if source.name == _METADATA:
        return _is_metadata(source)
    return '"trial_name"' in source.head and _is_row(next(_rows_in(source.peek), None))


def companions(source: Source) -> list[Source]:
    folder = source.parent
    if _is_row(source.peek):
        names = ("agent-logs", "commands.txt", "panes", "sessions")
        return [folder / name for name in names] if source.name == "results.json" else []
    if source.name not in ("results.json", _METADATA):
        return [_metadata_file(source)]
    tasks = {trial.path.parent: trial.parent for trial in _trial_folders(folder)}
    return [*(folder / name for name in ("results.json", _METADATA, "tb.lock", "run.log")), *tasks.values()]


def convert(source: Source, run: Run) -> None:
    metadata = mapping(optional_json(_metadata_file(source), run))
    is_trial = _is_row(source.peek)
    is_whole_run = not is_trial and source.name in ("results.json", _METADATA)
    file = source.parent / "results.json" if source.name == _METADATA else source
    totals = file.json() if file.is_file else {}
    rows = list(_rows_in(totals))
    folders = {folder.name: folder for folder in _trial_folders(source.parent)} if is_whole_run else {}
    if is_trial and source.name == "results.json":
        folders[totals["trial_name"]] = source.parent
    # The run's own file is rewritten after each trial, so it can lag behind the folders.
    listed = {row["trial_name"] for row in rows}
    unlisted = (optional_json(folder / "results.json", run) for name, folder in folders.items() if name not in listed)
    rows += filter(_is_row, unlisted)
    if not rows and not metadata:
        raise source.error("it holds no trials of Terminal-Bench. Name a run's folder or its results.json.")
    lock = mapping(optional_json(source.parent / "tb.lock", run)) if is_whole_run else {}
    file.at(None)
    snapshot = _declare(run, {**_from_lock(lock), **present(**metadata)}, {} if is_trial else totals, rows)
    snapshot.harness_version = mapping(lock.get("harness")).get("version")
    passes = sum(row.get("is_resolved") is True for row in _rows_in(totals))
    if integer(totals.get("n_resolved")) not in (None, passes):
        run.warn(f"its n_resolved is {totals['n_resolved']}, but its rows have {passes:,}.")
    for number, row in _numbered(rows):
        _write_trial(run, snapshot, row, number, folders.get(row["trial_name"]), file)


def _is_row(value: object) -> bool:
    return {"trial_name", "task_id", "is_resolved"} <= mapping(value).keys()


def _rows_in(document: object) -> Iterator[Fields]:
    return mappings([document] if _is_row(document) else mapping(document).get("results"))


def _run_name(row: Fields) -> str:
    match = _TRIAL_NAME.search(text(row.get("trial_name")))
    return text(match and match["run"])


def _is_metadata(file: Source) -> bool:
    return file.has_keys("run_id", "agent_name", "n_concurrent_trials")


def _metadata_file(source: Source) -> Source:
    """Published results are often renamed, and their metadata with them: the run's id then pairs the two."""
    if _is_row(source.peek):
        return source.parent.parent.parent / _METADATA
    if source.name in ("results.json", _METADATA):
        return source.parent / _METADATA
    name = _run_name(next(_rows_in(source.peek), {}))
    candidates = sorted(source.parent.children("*meta*.json"), key=lambda file: not file.stem.startswith(source.stem))
    fitting = (file for file in candidates if _is_metadata(file) and file.peek["run_id"] == name)
    return next(fitting, source.parent / f"{source.stem}.{_METADATA}")


def _trial_folders(run_folder: Source) -> list[Source]:
    tasks = (task for task in run_folder.children() if task.is_dir)
    return [
        trial for task in tasks for trial in task.children() if trial.is_dir and trial.name.startswith(f"{task.name}.")
    ]


def _from_lock(lock: Fields) -> Json:
    agent, dataset = mapping(lock.get("agent")), mapping(lock.get("dataset"))
    return present(
        agent_name=agent.get("name"),
        model_name=agent.get("model_name"),
        dataset_name=dataset.get("name"),
        task_ids=dataset.get("task_ids"),
    )


def _declare(run: Run, metadata: Fields, totals: Fields, rows: list[Fields]) -> DeclaredSnapshot:
    local_dataset = re.split(r"[/\\]", text(metadata.get("dataset_path")).rstrip("/\\"))[-1]
    dataset = metadata.get("dataset_name") or local_dataset or "terminal-bench-1"
    agent, model = metadata.get("agent_name"), metadata.get("model_name")
    if not agent and not run.options.agent and not run.options.model:
        run.warn(f"without its {_METADATA}, the agent and the model are unknown. Give --agent and --model.")
    name = _run_name(rows[0]) if rows else ""
    reported = {"accuracy": totals.get("accuracy", metadata.get("accuracy"))}
    reported |= flattened("pass@", totals.get("pass_at_k") or metadata.get("pass_at_k"))
    reported = present(**reported, n_resolved=totals.get("n_resolved"), n_unresolved=totals.get("n_unresolved"))
    counts = [integer(totals.get(name)) for name in ("n_resolved", "n_unresolved")]
    flags = present(datasetVersion=metadata.get("dataset_version"))
    return run.snapshot(
        experiment_id=experiment_id(dataset, agent, model),
        agent=agent or "terminal-bench",
        model=model,
        run_id=metadata.get("uuid") or totals.get("id") or (name if run.time_in_name(name) else None),
        started_at=metadata.get("start_time"),
        completed_at=metadata.get("end_time"),
        interrupted="start_time" in metadata and "end_time" not in metadata,
        known_eval_ids=metadata.get("task_ids") or (),
        known_eval_count=None if metadata.get("task_ids") else metadata.get("dataset_size") or None,
        experiment=present(runs=metadata.get("n_attempts"), flags=flags or None),
        configuration=model_settings(mapping(metadata.get("agent_kwargs"))),
        reported=reported,
        reported_note=_NOTE if reported else None,
        expected_attempts=None if None in counts else sum(filter(None, counts)),
    )


def _numbered(rows: list[Fields]) -> Iterator[tuple[int, Fields]]:
    """By the `2-of-3` in a trial's name. Joined or resumed runs can repeat it: a repeat takes the next free number."""
    taken: set[tuple[str, int]] = set()
    named = [(int(match["number"]) - 1 if (match := _TRIAL_NAME.search(row["trial_name"])) else 0, row) for row in rows]
    for number, row in sorted(named, key=lambda pair: pair[0]):
        while (row["task_id"], number) in taken:
            number += 1
        taken.add((row["task_id"], number))
        yield number, row


def _write_trial(
    run: Run, snapshot: DeclaredSnapshot, row: Fields, number: int, folder: Source | None, file: Source
) -> None:
    mode, resolved = row.get("failure_mode"), pass_flag(file, row, "is_resolved")
    failure = None if mode in _NO_FAILURE else f"{_FAILURES.get(mode or '', 'The trial failed')} ({mode})."
    test_log = (read_log(folder, "panes/post-test.txt") or read_log(folder, "sessions/tests.log")) if folder else ""
    events, instruction = _events(text(first(row, "instruction", "task_description")), folder)
    file.at(None)
    times, spans = timeline(
        run, _period(row, "trial")._replace(name=row["trial_name"]), [_period(row, "agent"), _period(row, "test")]
    )
    tokens = row.get("total_input_tokens"), row.get("total_output_tokens")
    record = {
        "id": row["task_id"],
        "attempt": number,
        "verdict": "errored" if resolved is None else "passed" if resolved else "failed",
        "error": failure or "The trial has no result." if resolved is None else None,
        "usage": make_usage(*tokens, includes_cache=False) if any(tokens) else None,
        "evalpress": {"input": instruction, "metadata": {"failureMode": mode} if failure else None},
        **times,
    }
    scores = [] if resolved is None else _scores(row, failure, test_log)
    snapshot.write_attempt(record, scores=scores, events=[*events, *log_events("tests", test_log)], trace=spans)


def _period(row: Fields, part: str) -> Period:
    mode = text(row.get("failure_mode"))
    failed = row["is_resolved"] is None if part == "trial" else mode.startswith(f"{part}_")
    kind = "agent" if part == "agent" else "other"
    return Period(part, row.get(f"{part}_started_at"), row.get(f"{part}_ended_at"), kind, failed)


def _scores(row: Fields, failure: str | None, test_log: str) -> list[Score]:
    statuses = mapping(row.get("parser_results")).items()
    tests = [Score(name, passed=text(status).strip().lower() == "passed", group="Tests") for name, status in statuses]
    count = f"{sum(bool(test.passed) for test in tests):,} of {len(tests):,} tests passed." if tests else None
    failed = failed_tests_reason(test.name for test in tests if not test.passed)
    detail = " ".join(filter(None, (count, failed, failure))) or None
    resolved = Score("resolved", passed=bool(row["is_resolved"]), detail=detail, evidence=excerpt(test_log))
    return [resolved, *tests]


def _events(instruction: str, folder: Source | None) -> tuple[list[Json], str | None]:
    """The events, and the instruction if they do not open with it."""
    episodes = episode_events(folder / "agent-logs") if folder else []
    events = episodes or ([{"type": "message", "role": "user", "text": instruction}] if instruction else [])
    if folder:
        events += [] if episodes else log_events("keys sent", read_log(folder, "commands.txt"))
        events += log_events(
            "terminal", read_log(folder, "panes/post-agent.txt") or read_log(folder, "sessions/agent.log")
        )
    return events, instruction or None if episodes else None
