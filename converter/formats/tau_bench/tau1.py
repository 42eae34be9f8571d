"""The first tau-bench: a list of trials, whose settings are only in the file's name."""

import re

from converter.authoring import (
    DeclaredSnapshot,
    EventLog,
    Fields,
    Json,
    Run,
    Score,
    Source,
    add_message,
    as_text,
    experiment_id,
    mapping,
    mappings,
    present,
    quoted_names,
    undated,
)
from converter.formats.tau_bench.actions import changes_made, expected_changes
from converter.formats.tau_bench.rewards import Rewards, reward_score, warn_of_doubles

_FILE_NAME = re.compile(
    r"(?:(?P<agent>tool-calling|few-shot|react|act)-)?(?P<model>.+)-(?P<temperature>\d+(?:\.\d+)?)_range_-?\d+--?\d+"
    r"_user-(?P<user_model>.+)-(?P<user_strategy>[a-z]+)_\d+"
)
_DOMAIN = re.compile(r"[-_. ]*(?<![a-z])(airline|retail)(?![a-z])")
_POLICY = re.compile(r"# (airline|retail) agent policy", re.IGNORECASE)
_CHECKS = ("r_actions", "r_outputs")


def convert(source: Source, run: Run) -> None:
    snapshot = run.snapshot(experiment_id="tau-bench/default", agent="tau-bench")
    rewards, domains = Rewards(), set[str]()
    trials = []
    for _, trial in source.json_items():
        _write(snapshot, trial)
        rewards.add(as_text(trial["task_id"]), trial["reward"])
        trials.append((trial["task_id"], trial.get("trial")))
        opening = next(mappings(trial["traj"]), {})
        domains.update(map(str.lower, _POLICY.findall(as_text(opening.get("content"))[:100])))
    warn_of_doubles(trials, run)
    if len(domains) > 1:
        raise source.error("it holds trials of both domains, whose task ids are the same. Give each its own file.")
    named = (match[1] for name in (source.stem, source.parent.name) if (match := _DOMAIN.search(name.lower())))
    domain = next(iter(domains), None) or next(named, None)
    if domain is None and run.options.experiment is None:
        run.warn("it does not name its domain, and task ids recur in each. Give --experiment tau-bench-retail/ or so.")
    _name(snapshot, source, f"tau-bench-{domain}" if domain else "tau-bench")
    rewards.report(snapshot, "tau-bench counts a crash as a failure.")


def _name(snapshot: DeclaredSnapshot, source: Source, benchmark: str) -> None:
    match = _FILE_NAME.fullmatch(source.stem)
    if match is None:
        snapshot.experiment_id = experiment_id(benchmark, _DOMAIN.sub("", undated(source.stem)).strip("-_. "))
        return
    snapshot.experiment_id = experiment_id(benchmark, match["agent"], match["model"])
    snapshot.configuration = {name: match[name] for name in ("user_model", "user_strategy")}
    snapshot.agent, snapshot.model = match["agent"] or snapshot.agent, match["model"]
    snapshot.experiment = {"flags": {"temperature": float(match["temperature"])}}


def _reward(trial: Json, task: Fields, checks: Fields) -> Score:
    """For a task with outputs, the harness's record of them replaces that of the database, which still counts."""
    calls = expected_changes(task.get("actions")), changes_made(mappings(trial["traj"]))
    if not mapping(trial["info"]).get("reward_info"):
        return reward_score(trial["reward"], "The agent ran out of steps.", calls)
    if checks.get("r_outputs") == 0:
        untold = [output for output, is_told in mapping(checks.get("outputs")).items() if not is_told]
        what = quoted_names(untold) or "all that was expected"
        return reward_score(trial["reward"], f"The agent did not tell the customer {what}.", calls)
    reason = "The database does not end as the expected actions would leave it." if checks else ""
    return reward_score(trial["reward"], reason, calls)


def _write(snapshot: DeclaredSnapshot, trial: Json) -> None:
    info = mapping(trial["info"])
    task, checks = mapping(info.get("task")), mapping(mapping(info.get("reward_info")).get("info"))
    log = EventLog()
    for message in mappings(trial["traj"]):
        add_message(log, message)
    metadata = {name: value for name, value in task.items() if name not in ("instruction", "actions", "outputs")}
    metadata |= present(user_cost=info.get("user_cost"), outputs_given=checks.get("outputs"))
    record: Json = {
        "id": as_text(trial["task_id"]),
        "evalpress": {
            "input": task.get("instruction"),
            "target": {name: task[name] for name in ("actions", "outputs") if task.get(name)} or None,
            "metadata": metadata or None,
        },
    }
    scores = []
    if "error" in info:
        record["error"] = "\n\n".join(filter(None, (info["error"], info.get("traceback")))) or "The trial crashed."
    else:
        scores = [_reward(trial, task, checks)]
        scores += [Score(name, checks[name], gate=False) for name in _CHECKS if name in checks]
    key = as_text(trial["trial"]) if "trial" in trial else None
    snapshot.write_attempt(record, scores=scores, key=key, events=log.events)
