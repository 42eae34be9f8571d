"""tau2-bench: the run's settings, its tasks and their simulations."""

from collections.abc import Iterator

from converter.authoring import (
    DeclaredSnapshot,
    EventLog,
    Fields,
    Json,
    Run,
    Score,
    Source,
    add_message,
    amount,
    as_text,
    experiment_id,
    mapping,
    mappings,
    model_settings,
    present,
    provider_usage,
    public_settings,
    spending,
    text,
    total_usage,
)
from converter.formats.tau_bench.actions import changes_made, expected_changes
from converter.formats.tau_bench.rewards import Rewards, reward_score, warn_of_doubles

_LIMITS = ("max_steps", "max_errors", "retrieval_config", "retrieval_config_kwargs", "speech_complexity")
_PLAIN_ENDS = ("user_stop", "agent_stop")
_UNMET = {
    "ACTION": "An expected call is missing: ",
    "ENV_ASSERTION": "This does not hold at the end: ",
    "COMMUNICATE": "The agent did not tell the customer: ",
    "NL_ASSERTION": "The judge found this unmet: ",
}


def convert(source: Source, simulation_files: list[Source], run: Run) -> None:
    document = source.json()
    tasks = {as_text(task["id"]): task for task in mappings(document.get("tasks"))}
    snapshot = _declare(run, document)
    snapshot.known_eval_ids.extend(tasks)
    simulations = [*(document.get("simulations") or ()), *(file.json() for file in simulation_files)]
    rewards = Rewards()
    for simulation in sorted(simulations, key=lambda each: each.get("trial") or 0):
        task_id = as_text(simulation["task_id"])
        _write(snapshot, simulation, tasks.get(task_id, {}))
        if simulation.get("reward_info") and simulation.get("termination_reason") != "infrastructure_error":
            rewards.add(task_id, simulation["reward_info"]["reward"])
        if simulation.get("ticks") and not simulation.get("messages"):
            run.warn("its voice conversations are stored as ticks of audio, which are left out.")
    warn_of_doubles(((each["task_id"], each.get("trial")) for each in simulations), run)
    snapshot.interrupted = len(simulations) < len(tasks) * (document["info"].get("num_trials") or 1)
    rewards.report(snapshot, "tau2 leaves out infrastructure errors.")


def _declare(run: Run, document: Json) -> DeclaredSnapshot:
    info = document["info"]
    agent, user = info["agent_info"], info["user_info"]
    arguments, user_arguments = (mapping(side.get("llm_args")) for side in (agent, user))
    name = agent.get("implementation") or "llm_agent"
    return run.snapshot(
        experiment_id=experiment_id(
            f"tau2-{info['environment_info']['domain_name']}", None if name == "llm_agent" else name, agent.get("llm")
        ),
        configuration={
            **{name: info.get(name) for name in _LIMITS},
            **model_settings(arguments),
            **{f"user_{name}": value for name, value in model_settings(user_arguments).items()},
            "user": user.get("implementation"),
            "user_model": user.get("llm"),
            "audio": info.get("audio_native_config"),
        },
        agent=name,
        model=agent.get("llm"),
        started_at=document.get("timestamp"),
        experiment={"flags": present(temperature=arguments.get("temperature")), "runs": info.get("num_trials")},
        harness_version=info.get("git_commit"),
    )


def _write(snapshot: DeclaredSnapshot, simulation: Json, task: Fields) -> None:
    end, result = simulation.get("termination_reason"), mapping(simulation.get("reward_info"))
    messages = [part for each in mappings(simulation.get("messages")) for part in each.get("tool_messages") or [each]]
    seconds, criteria = amount(simulation.get("duration")), mapping(task.get("evaluation_criteria"))
    scenario = mapping(task.get("user_scenario"))
    metadata = present(
        termination_reason=end,
        reward_basis=criteria.get("reward_basis"),
        persona=scenario.get("persona"),
        user_cost=simulation.get("user_cost"),
        seed=simulation.get("seed"),
    )
    description = task.get("description")
    record: Json = {
        "id": as_text(simulation["task_id"]),
        "description": text(mapping(description).get("purpose")) or None,
        "startedAt": simulation.get("start_time"),
        "durationMs": None if seconds is None else round(seconds * 1000, 3),
        **spending(total_usage(map(_agent_usage, messages)), simulation.get("agent_cost")),
        "evalpress": {
            "input": _instructions(scenario.get("instructions")) or task.get("ticket"),
            "target": public_settings({k: v for k, v in criteria.items() if v and k != "reward_basis"}) or None,
            "metadata": public_settings({**mapping(description), "purpose": None, **metadata}),
        },
    }
    scores = []
    if end == "infrastructure_error":
        info = mapping(simulation.get("info"))
        record["error"] = "\n\n".join(filter(None, (info.get("error"), info.get("error_traceback")))) or end
    elif result:
        checks = list(_checks(result))
        unmet = _unmet(result, checks)
        reason = "\n".join(unmet.values()) if end in _PLAIN_ENDS else f"It ended early, with {end}."
        calls = expected_changes(criteria.get("actions")), changes_made(messages)
        is_about_calls = not unmet or not unmet.keys() <= {"COMMUNICATE", "NL_ASSERTION"}
        scores = [reward_score(result["reward"], reason, calls if is_about_calls else None), *checks]
    snapshot.write_attempt(record, scores=scores, key=simulation.get("id"), events=_events(messages))


def _unmet(result: Fields, checks: list[Score]) -> dict[str, str]:
    """Why each kind of check that counts failed. Early versions do not break the reward down."""
    details = {check.name: check.detail for check in checks if not check.passed}
    parts, basis = mapping(result.get("reward_breakdown")), result.get("reward_basis") or details
    kinds = [kind for kind, value in parts.items() if value < 1] or [kind for kind in details if kind in basis]
    return {kind: _UNMET.get(kind, "") + (details.get(kind) or f"The check {kind} failed.") for kind in kinds}


def _instructions(instructions: object) -> str:
    parts = [value for name, value in mapping(instructions).items() if name != "domain"] or [instructions]
    return "\n\n".join(filter(None, map(text, parts)))


def _agent_usage(message: Fields) -> Json | None:
    """Only the provider's own response tells the cached tokens from the others."""
    usage = mapping(mapping(message.get("raw_data")).get("usage")) or mapping(message.get("usage"))
    return provider_usage(usage) if usage and message.get("role") == "assistant" else None


def _checks(result: Fields) -> Iterator[Score]:
    """Each kind of check as one score. None is a gate, since the reward already holds those that count."""
    database = [mapping(result.get("db_check"))] if result.get("db_check") else []
    kinds = {
        "DB": [(check["db_match"], "The database does not end as expected.") for check in database],
        "ACTION": [(each["action_match"], _call(each["action"])) for each in mappings(result.get("action_checks"))],
        "ENV_ASSERTION": [
            (each["met"], _call(each["env_assertion"])) for each in mappings(result.get("env_assertions"))
        ],
        "COMMUNICATE": [(each["met"], _judged(each, "info")) for each in mappings(result.get("communicate_checks"))],
        "NL_ASSERTION": [
            (each["met"], _judged(each, "nl_assertion")) for each in mappings(result.get("nl_assertions"))
        ],
    }
    for kind, checks in kinds.items():
        if checks:
            unmet = [what for is_met, what in checks if not is_met]
            group = "In the reward" if kind in (result.get("reward_basis") or ()) else "Not in the reward"
            share = 1 - len(unmet) / len(checks)
            yield Score(kind, share, passed=not unmet, detail="\n".join(unmet) or None, group=group, gate=False)


def _call(call: Fields) -> str:
    return f"{call.get('name') or call.get('func_name')} {as_text(call.get('arguments') or {})}"


def _judged(check: Fields, subject: str) -> str:
    return f"{check.get(subject)}\n{text(check.get('justification'))}".strip()


def _events(messages: list[Json]) -> list[Json]:
    """The customer has tools too, whose calls must not count as the agent's."""
    log = EventLog()
    for message in messages:
        if message.get("role") == "user":
            log.message("user", text(message.get("content")))
            log.message("customer's tool call", "\n".join(map(_call, mappings(message.get("tool_calls")))))
        elif message.get("role") != "tool":
            add_message(log, message)
        elif message.get("requestor") == "user":
            log.message("customer's tool result", as_text(message.get("content")))
        else:
            log.result(message.get("id"), message.get("content"), "failed" if message.get("error") else "completed")
    return log.events
