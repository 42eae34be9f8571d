"""An attempt for each instance, from whichever of the run's files tell of it."""

from collections.abc import Iterator
from dataclasses import dataclass

from converter.authoring import (
    DeclaredSnapshot,
    EventLog,
    Fields,
    Json,
    Run,
    Score,
    clipped,
    failed_tests_reason,
    log_events,
    mapping,
    plural,
    present,
    some,
    spending,
    text,
)
from converter.formats.swebench.instance_grades import EMPTY_PATCH, NO_REPORT, Grades
from converter.formats.swebench.logs import Logs
from converter.formats.swebench.run_files import RunFiles
from converter.formats.swebench.trajectories import Trajectory, read_trajectory

_DECIDING_TESTS = {"FAIL_TO_PASS": "that the patch should fix", "PASS_TO_PASS": "that should keep passing"}
_TEST_NAMES_CHARACTERS = 20_000


def write_run(
    run: Run, snapshot: DeclaredSnapshot, files: RunFiles, grades: Grades, predictions: dict[str, Fields]
) -> None:
    starts = []
    for name in _instances(run, snapshot, files, grades, predictions):
        folder = files.lead.parent if files.lead.name == "report.json" and files.outcomes else files.logs.get(name)
        logs = Logs.read(folder, name, run) if folder else Logs()
        trajectory = read_trajectory(files.trajectories[name], run) if name in files.trajectories else Trajectory()
        files.lead.at(None)
        instance = _Instance(name, predictions.get(name), logs, trajectory, grades)
        record = instance.record(run, is_on_leaderboard=files.leaderboard is not None)
        snapshot.write_attempt(record, scores=instance.scores(record), events=instance.events(), diff=instance.diff())
        starts += [record["startedAt"]] if "startedAt" in record else []
        snapshot.agent = snapshot.agent if snapshot.name else trajectory.agent or snapshot.agent
    if starts:  # The agent ran before the evaluation, whose time the run's names give.
        snapshot.started_at = min(*starts, run.time(snapshot.started_at or starts[0]))


def _instances(
    run: Run, snapshot: DeclaredSnapshot, files: RunFiles, grades: Grades, predictions: dict[str, Fields]
) -> list[str]:
    if files.report:
        if left_out := sorted(predictions.keys() - grades.verdicts.keys()):
            count = plural(len(left_out), "prediction")
            run.warn(f"left out {count} that the report did not grade ({some(left_out)}).")
        return sorted(grades.verdicts)
    trajectories = files.trajectories if grades.exist or not predictions else {}
    attempted = {*predictions, *files.logs, *grades.outcomes, *trajectories}
    if files.leaderboard and not attempted and not grades.totals.get("generated"):
        if not run.options.known_evals:
            # The resolved instances alone would make a pass rate of 100%.
            snapshot.reported_note = "The leaderboard's results do not name the unresolved instances."
            run.warn(
                "it does not name the unresolved instances, so only its totals are kept. "
                "Put its predictions or logs beside it, or give the data set's ids with --known-evals."
            )
            return []
        attempted = set(run.options.known_evals)
    return sorted(attempted | grades.verdicts.keys())


@dataclass
class _Instance:
    name: str
    prediction: Fields | None
    logs: Logs
    trajectory: Trajectory
    grades: Grades

    def __post_init__(self) -> None:
        self.outcome = {**self.logs.outcome, **mapping(self.grades.outcomes.get(self.name))}
        self.patch = self.logs.patch or self.trajectory.submission
        if self.prediction is not None:
            self.patch = text(self.prediction.get("model_patch"))
        self.reason: str | None = None

    def record(self, run: Run, *, is_on_leaderboard: bool) -> Json:
        verdict, self.reason = self.grades.verdicts.get(self.name) or self._own_verdict(is_on_leaderboard)
        cause = self.grades.causes.get(self.name) or self.outcome.get("infra_failure_reason")
        suspicion = f"The harness suspects the environment: {cause}." if cause else None
        if verdict == "errored":
            self.reason = self.logs.fault() or self.reason or NO_REPORT
        elif verdict and not self.reason:
            self.reason = self._summary(verdict)
        self.reason = " ".join(filter(None, (self.reason, suspicion))) or None
        metadata = present(
            repository=self.name.rpartition("-")[0].replace("__", "/") or None,
            exitStatus=self.trajectory.exit_status,
            requests=None if self.trajectory.usage else self.trajectory.requests or self.outcome.get("api_calls"),
            suspectedCause=cause,
        )
        return present(
            id=self.name,
            verdict=verdict,
            error=self.reason if verdict == "errored" else None,
            skipReason=None if verdict else "The patch was not evaluated.",
            evalpress={"metadata": metadata or None},
            **spending(self.trajectory.usage, self.trajectory.cost or self.outcome.get("cost") or None),
            **self._times(run),
        )

    def _own_verdict(self, is_on_leaderboard: bool) -> tuple[str | None, str | None]:
        """By the harness's rules, for an instance that no list of the run grades."""
        if not self.grades.exist:
            return None, None
        if "resolved" in self.outcome:
            return "passed" if self.outcome["resolved"] and not is_on_leaderboard else "failed", None
        if self.patch == "":
            return "failed", EMPTY_PATCH
        if self.logs.fault() or (self.logs != Logs() and not is_on_leaderboard):
            return "errored", None
        return "failed" if is_on_leaderboard else None, None

    def _times(self, run: Run) -> Json:
        """The agent's time if it is known. The evaluation is a phase, which may have come days later."""
        agent, evaluation = [run.time(time) for time in self.trajectory.times], list(map(run.time, self.logs.times()))
        lengths = {
            name: round((max(times) - min(times)).total_seconds() * 1000, 3)
            for name, times in (("agent", agent), ("evaluation", evaluation))
            if len(set(times)) > 1
        }
        return present(
            startedAt=min(agent or evaluation, default=None),
            durationMs=lengths.get("agent"),
            phases=[{"name": name, "durationMs": length} for name, length in lengths.items()] or None,
        )

    def _tests(self) -> dict[str, tuple[list[str], list[str]]]:
        """Those that succeeded and those that failed, of each kind that has any."""
        statuses = mapping(self.outcome.get("tests_status")).items()
        lists = {kind: (each.get("success") or [], each.get("failure") or []) for kind, each in statuses}
        return {kind: pair for kind, pair in lists.items() if any(pair)}

    def _summary(self, verdict: str) -> str:
        if self.outcome.get("patch_successfully_applied") is False and verdict == "failed":
            return self.logs.fault() or "The test log has no usable results."
        counts = [
            f"{len(good):,} of {plural(len(good) + len(bad), 'test')} {_DECIDING_TESTS[kind]} passed."
            for kind, (good, bad) in self._tests().items()
            if kind in _DECIDING_TESTS
        ]
        failed = (test for kind, (_, bad) in self._tests().items() if kind in _DECIDING_TESTS for test in bad)
        return (
            " ".join([*counts, failed_tests_reason(failed)]).strip()
            or f"The results {'list' if verdict == 'passed' else 'do not list'} it as resolved."
        )

    def scores(self, record: Fields) -> Iterator[Score]:
        if record.get("verdict") not in ("passed", "failed"):
            return
        passed = record["verdict"] == "passed"
        evidence = None if passed else self.logs.test_excerpt()
        yield Score("resolved", passed=passed, detail=self.reason, evidence=evidence, right_or_wrong=True)
        for kind, (good, bad) in self._tests().items():
            lists = (("Failed", bad), ("Passed", good))
            names = [
                f"{title}:\n" + clipped("\n".join(tests), _TEST_NAMES_CHARACTERS) for title, tests in lists if tests
            ]
            yield Score(
                kind,
                len(good) / (len(good) + len(bad)),
                passed=not bad if kind in _DECIDING_TESTS else None,
                detail=f"{len(good):,} of {plural(len(good) + len(bad), 'test')} passed.",
                evidence="\n\n".join(names),
                right_or_wrong=kind in _DECIDING_TESTS,
            )

    def events(self) -> list[Json]:
        log = EventLog()
        if self.prediction and not self.trajectory.events:  # SWE-bench's own inference scripts keep these.
            log.message("user", text(self.prediction.get("text") or self.prediction.get("problem_statement")))
            log.message("assistant", text(self.prediction.get("full_output")))
        harness = log_events("harness", "" if self.logs.outcome else self.logs.harness)
        return [*log.events, *self.trajectory.events, *log_events("tests", self.logs.tests), *harness]

    def diff(self) -> Json | None:
        patch = (self.patch or "").lstrip("\r\n")
        return {"generatedFiles": {}, "deletedFiles": [], "evalpress": {"patch": patch}} if patch.strip() else None
