"""A trial as an attempt: its rewards, tests, times and files."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime

from converter.authoring import (
    DeclaredSnapshot,
    Fields,
    Json,
    Period,
    Run,
    Score,
    Source,
    amount,
    clipped,
    excerpt,
    failed_tests_in,
    failed_tests_reason,
    log_events,
    make_usage,
    mapping,
    mappings,
    number,
    optional_json,
    present,
    read_log,
    spending,
    text,
    text_files,
    timeline,
    total_usage,
)
from converter.formats.harbor.agent_logs import read_agent_logs
from converter.formats.harbor.trial import Trial, rewards_of

_PHASES = {"environment_setup": "other", "agent_setup": "other", "agent_execution": "agent", "verifier": "other"}


@dataclass
class _Evidence:
    """What the folders of a trial's steps hold. An ordinary trial is its own one step."""

    events: list[Json] = field(default_factory=list)
    tests: list[Score] = field(default_factory=list)
    files: dict[str, str] = field(default_factory=dict)
    usages: list[Json | None] = field(default_factory=list)
    verifier_log: str = ""

    def read(self, run: Run, folder: Source, step: str | None) -> None:
        transcript = read_agent_logs(folder / "agent", run)
        logs = (read_log(folder, f"verifier/test-{stream}.txt") for stream in ("stdout", "stderr"))
        log = "\n".join(filter(None, logs))
        self.events += [*log_events("step", step or ""), *transcript.events, *log_events("verifier", log)]
        self.usages.append(transcript.usage)
        self.tests += _tests(optional_json(folder / "verifier/ctrf.json", run), step)
        self.verifier_log = log or self.verifier_log
        files = text_files(folder / "artifacts", run)
        files.pop("manifest.json", None)
        self.files |= {f"{step}/{path}" if step else path: content for path, content in files.items()}


def write_trial(run: Run, snapshot: DeclaredSnapshot, trial: Trial, *, reward_is_fraction: bool) -> None:
    evidence = _Evidence()
    if trial.folder:
        for step in [str(step["step_name"]) for step in trial.steps] or [""]:
            evidence.read(run, trial.folder / f"steps/{step}" if step else trial.folder, step or None)
        (trial.folder / "result.json").at(None)
    errors = [_describe(exception) for exception in trial.exceptions]
    whole = Period(
        trial.name, trial.result.get("started_at"), trial.result.get("finished_at"), failed=not trial.is_valid
    )
    times, spans = timeline(run, whole, _periods(trial))
    metadata = present(trial=trial.name, voidedRewards=None if trial.is_valid else trial.rewards or None)
    record = {"id": trial.task, **times, **_spending(trial, evidence), "evalpress": {"metadata": metadata}}
    record["fingerprint"] = trial.result.get("task_checksum")
    if not trial.is_valid:
        record |= _without_reward(trial, errors)
    snapshot.write_attempt(
        record,
        scores=_scores(trial, evidence, errors, reward_is_fraction) if trial.is_valid else (),
        key=trial.name,
        events=[*evidence.events, *_exception_events(trial)],
        trace=spans,
        diff=_diff(evidence.files),
        agent_setup=_agent_setup(mapping(trial.config.get("agent"))),
    )


def _without_reward(trial: Trial, errors: list[str]) -> Json:
    if errors or not mapping(trial.config.get("verifier")).get("disable"):
        return {"verdict": "errored", "error": "\n\n".join(errors) or "The verifier gave no reward."}
    return {"skipReason": "The verifier was disabled."}


def _describe(exception: Fields) -> str:
    return ": ".join(filter(None, (exception.get("exception_type"), clipped(text(exception.get("exception_message"))))))


def _exception_events(trial: Trial) -> Iterator[Json]:
    for exception in trial.exceptions:
        yield {"type": "error", "message": _describe(exception)}
        yield from log_events("traceback", text(exception.get("exception_traceback")))


def _scores(trial: Trial, evidence: _Evidence, errors: list[str], is_fraction: bool) -> list[Score]:
    scores = [Score(name, value) for name, value in trial.rewards.items()]
    headline = scores[0]
    failed = [test.name for test in evidence.tests if test.passed is False]
    reasons = [f"The verifier gave {number(headline.value)}."]
    reasons += [f"{len(failed):,} of {len(evidence.tests):,} tests failed."] if failed else []
    reasons += [failed_tests_reason(failed or failed_tests_in(evidence.verifier_log))] if headline.value != 1 else []
    reasons += ["Its log was not kept."] if headline.value == 0 and not (evidence.verifier_log or failed) else []
    reasons += [f"It was graded after {error}" for error in errors]
    headline.detail, headline.evidence = " ".join(filter(None, reasons)), excerpt(evidence.verifier_log)
    if headline.name == "reward":
        headline.right_or_wrong = headline.is_fraction = is_fraction
        headline.higher_is_better = True
        for other in scores[1:]:
            other.gate = False
    for step in trial.steps:
        named = rewards_of(step).items()
        scores += [Score(f"{step['step_name']}: {name}", value, group="Steps", gate=False) for name, value in named]
    return [*scores, *evidence.tests]


def _tests(report: object, step: str | None) -> Iterator[Score]:
    """Terminal-Bench's verifiers leave a report in the Common Test Report Format."""
    for test in mappings(mapping(mapping(report).get("results")).get("tests")):
        if test.get("status") in ("passed", "failed"):
            yield Score(
                text(test.get("name")) or "test",
                passed=test["status"] == "passed",
                detail=text(test.get("message")) or None,
                evidence=excerpt(text(test.get("trace"))),
                group=f"Tests of {step}" if step else "Tests",
                gate=False,
            )


def _periods(trial: Trial) -> Iterator[Period]:
    for part in (trial.result, *trial.steps):
        timed = [(name, mapping(part.get(name))) for name in _PHASES if mapping(part.get(name)).get("started_at")]
        failed = _failed_phase(timed, mapping(part.get("exception_info")).get("occurred_at"))
        for name, times in timed:
            label = ": ".join(filter(None, (part.get("step_name"), name.replace("_", " "))))
            yield Period(label, times["started_at"], times.get("finished_at"), _PHASES[name], name == failed)


def _failed_phase(timed: list[tuple[str, Fields]], occurred_at: str | None) -> str | None:
    """The last that began before the exception. Some versions give one of the two times no zone: then it is unknown."""
    if not occurred_at:
        return None
    moment = datetime.fromisoformat(occurred_at)
    starts = {name: datetime.fromisoformat(times["started_at"]) for name, times in timed}
    begun = [name for name, start in starts.items() if bool(start.tzinfo) == bool(moment.tzinfo) and start <= moment]
    return begun[-1] if begun else None


def _spending(trial: Trial, evidence: _Evidence) -> Json:
    parts = [trial.result] if trial.result.get("agent_result") else trial.steps
    contexts = list(mappings(part.get("agent_result") for part in parts))
    usage = total_usage(
        make_usage(
            each.get("n_input_tokens"), each.get("n_output_tokens"), each.get("n_cache_tokens"), includes_cache=True
        )
        for each in contexts
    )
    logged = total_usage(evidence.usages)
    if usage and logged and "requests" in logged:
        usage["requests"] = logged["requests"]
    # The result counts what was written to the cache as input, and only the agent's log tells how much that was.
    if usage and 0 < (written := (logged or {}).get("cacheWriteTokens", 0)) <= usage["inputTokens"]:
        usage |= {"inputTokens": usage["inputTokens"] - written, "cacheWriteTokens": written}
    costs = [cost for each in contexts if (cost := amount(each.get("cost_usd"))) is not None]
    return spending(usage or logged, round(sum(costs), 12) if costs else (logged or {}).get("costUSD"))


def _diff(files: dict[str, str]) -> Json | None:
    patches = [files.pop(path) for path in list(files) if path.endswith((".diff", ".patch"))]
    patch = "".join(each if each.endswith("\n") else f"{each}\n" for each in patches if each.strip())
    if not files and not patch:
        return None
    return present(generatedFiles=files, deletedFiles=[], evalpress={"patch": patch} if patch else None)


def _agent_setup(agent: Fields) -> Json | None:
    """A server's arguments, address and headers stay out: they hold keys."""
    skills = list(agent.get("skills") or ())
    servers = [
        {"name": server.get("name"), "command": server.get("command") or server.get("transport") or ""}
        for server in mappings(agent.get("mcp_servers"))
    ]
    return present(skills=skills, mcpServers=servers or None) if skills or servers else None
