"""Inspect AI: `.eval` and `.json` logs."""

from converter.authoring import (
    DeclaredSnapshot,
    Json,
    Run,
    Source,
    experiment_id,
    model_settings,
    plural,
    present,
    public_settings,
    shortened,
    some,
    variant,
    with_digests,
)
from converter.formats.inspect.logs import is_log, is_of_vitals, open_log
from converter.formats.inspect.samples import revision_times, write_sample
from converter.formats.inspect.scorers import grading_of, reported_metrics, reported_totals

_NOTE = "Inspect merges a sample's epochs first, leaves errored samples out, and gives a partly correct answer a half."
_EFFORT_SETTINGS = ("effort", "reasoning_effort", "reasoning_tokens")
_SAMPLING_SETTINGS = (*_EFFORT_SETTINGS, "temperature", "top_p", "top_k", "max_tokens", "seed")
_LIMITS = ("limit", "message_limit", "token_limit", "turn_limit", "working_limit", "cost_limit")


def detect(source: Source) -> bool:
    return is_log(source)


def companions(source: Source) -> list[Source]:
    """A merged log holds the samples of its shards already."""
    return [source.parent / f"{source.stem}.shards"]


def convert(source: Source, run: Run) -> None:
    with open_log(source) as log:
        header = log.header
        snapshot = _declare(header, run)
        grading = grading_of(header, log.summaries())
        count, revised_at = 0, run.time(snapshot.started_at or header["eval"]["created"])
        shared_ids: set[str] = set()
        known, has_known = set(snapshot.known_eval_ids), False
        for sample in log.samples():
            has_known = has_known or sample.get("shared_id", str(sample["id"])) in known
            write_sample(snapshot, sample, grading)
            count += 1
            revised_at = max([revised_at, *map(run.time, revision_times(sample))])
            shared_ids.update(filter(None, [sample.get("shared_id")]))
    snapshot.work_id, snapshot.revised_at = None if is_of_vitals(header) else header["eval"].get("task_id"), revised_at
    if count and not has_known:  # It lists their positions.
        snapshot.known_eval_ids = []
    snapshot.known_eval_ids = [each for each in snapshot.known_eval_ids if each not in shared_ids]
    if shared_ids:
        run.note(f"different samples share an id ({some(sorted(shared_ids))}), so each gets a hash after it.")
    for doubt in grading.doubts:
        run.warn(doubt)
    results = header.get("results") or {}
    if error := header.get("error"):
        run.warn(f"the run stopped with {shortened(str(error['message']), 200)}")
        snapshot.reported_note = f"The run stopped with {error['message']}. {snapshot.reported_note or ''}".rstrip()
    if not count and results.get("total_samples"):
        run.warn(
            f"it holds the totals of {plural(results['total_samples'], 'sample')}, but the samples were not logged."
        )
    elif not (snapshot.interrupted or results.get("early_stopping") or "logged_samples" in results):
        snapshot.expected_attempts = results.get("total_samples") or None


def _declare(header: Json, run: Run) -> DeclaredSnapshot:
    spec, plan, stats = header["eval"], header.get("plan") or {}, header.get("stats") or {}
    config, dataset = spec.get("config") or {}, spec.get("dataset") or {}
    solvers = [step["solver"] for step in plan.get("steps") or ()]
    generation = {**(spec.get("model_generate_config") or {}), **(plan.get("config") or {})}
    # Defaults stay out of the id, or a new argument of the task would start a new history.
    arguments = {
        **(spec.get("task_args_passed", spec.get("task_args")) or {}),
        **(spec.get("solver_args_passed", spec.get("solver_args")) or {}),
        **_picked(generation, _EFFORT_SETTINGS),
    }
    passed = public_settings(arguments)
    solver, spelled = _solver_name(spec.get("solver")), variant(passed)
    run_id = spec.get("eval_id") or spec.get("task_id")
    if is_of_vitals(header):
        run_id = f"{spec.get('run_id')} {spec['created']}"
        solver = solver or "+".join(name for each in solvers if (name := each.partition("(")[0]) != "generate") or None
    flags = {
        **public_settings(spec.get("task_args") or {}),
        **passed,
        **_picked(generation, _SAMPLING_SETTINGS),
        **_picked(config, _LIMITS),
        **present(solvers=solvers or None, task_version=spec.get("task_version") or None),
        **present(tags=header.get("tags") or spec.get("tags"), commit=(spec.get("revision") or {}).get("commit")),
    }
    snapshot = run.snapshot(
        experiment_id=experiment_id(spec["task"], spec["model"], solver, spelled if "=" in spelled else None),
        agent=solver or (solvers[-1] if solvers else "inspect"),
        model=spec["model"],
        run_id=run_id,
        started_at=stats.get("started_at") or spec["created"],
        completed_at=stats.get("completed_at") or None,
        interrupted=header.get("status") != "success",
        known_eval_ids=map(str, dataset.get("sample_ids") or ()),
        known_eval_count=dataset.get("samples"),
        experiment=present(
            flags=with_digests(flags) or None,
            runs=config.get("epochs"),
            sandbox=_sandbox_type(spec.get("sandbox")),
            timeoutMs=config["time_limit"] * 1000 if config.get("time_limit") else None,
        ),
        configuration=model_settings(spec.get("model_args") or {}) | arguments,
        reported=reported_metrics(header),
        totals=reported_totals(header) or None,
        reported_note=_NOTE if (header.get("results") or {}).get("scores") else None,
        harness_version=(spec.get("packages") or {}).get("inspect_ai"),
    )
    if spelled and "=" not in spelled:  # Too long to spell out, so the id shows only those that tell runs apart.
        snapshot.formerly = experiment_id(spec["task"], spec["model"], solver, spelled)
    if revision := spec.get("revision"):
        snapshot.fields = {
            "evalpress": {"origin": {"commit": revision.get("commit"), "repository": revision.get("origin")}}
        }
    return snapshot


def _picked(settings: Json, names: tuple[str, ...]) -> Json:
    return {name: settings[name] for name in names if settings.get(name) is not None}


def _solver_name(solver: str | None) -> str | None:
    """`--solver` takes `path/to/file.py@name` too."""
    return solver and solver.rpartition("@")[2]


def _sandbox_type(sandbox: Json | list[str] | None) -> str | None:
    return sandbox[0] if isinstance(sandbox, list) else (sandbox or {}).get("type")
