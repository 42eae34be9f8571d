"""One eval's folder: its summary, and an attempt for each of its runs."""

from dataclasses import dataclass

from converter.authoring import (
    DeclaredSnapshot,
    Fields,
    Json,
    Run,
    Score,
    Source,
    amount,
    excerpt,
    failed_tests_in,
    failed_tests_reason,
    integer,
    log_events,
    mapping,
    numbered_folders,
    optional_json,
    plural,
    present,
    read_log,
    text,
    text_files,
)
from converter.formats.agent_eval.transcript import read_run_transcript

_MAX_RUNS = 100_000


@dataclass
class Eval:
    id: str
    folder: Source
    summary: Fields
    classification: Fields
    results: dict[int, Fields]
    """By the run's number. A run of which only the summary tells is marked `fromSummary`."""

    @classmethod
    def read(cls, folder: Source, eval_id: str, run: Run) -> "Eval":
        files = {number: each / "result.json" for number, each in numbered_folders(folder, "run-").items()}
        results = {number: _result(file) for number, file in files.items() if file.is_file}
        classification = mapping(optional_json(folder / "classification.json", run))
        summary = _summary(file) if (file := folder / "summary.json").is_file else {}
        results = dict(sorted({**_summed_up_runs(summary, results), **results}.items()))
        made = cls(eval_id, folder, summary, classification, results)
        if summary and made.statuses.count("passed") != summary["passedRuns"]:
            counted = plural(summary["passedRuns"], "pass", "passes")
            run.warn(f"the summary of {eval_id} counts {counted}, but its runs have {made.statuses.count('passed')}.")
        return made

    @property
    def statuses(self) -> list[str]:
        return [result["status"] for result in self.results.values()]

    @property
    def models(self) -> list[str]:
        return [result["model"] for result in self.results.values() if text(result.get("model"))]

    def write(self, run: Run, snapshot: DeclaredSnapshot, prompt: str | None) -> None:
        for number, result in self.results.items():
            folder = self.folder / f"run-{number}"
            transcript, agent = read_run_transcript(folder, run)
            snapshot.agent = agent or snapshot.agent
            logs = _logs(folder)
            files = text_files(folder / "project", run)
            has_question = any(event.get("role") == "user" and "evalpress" not in event for event in transcript.events)
            seconds = amount(result.get("duration"))
            record = {
                "id": self.id,
                "attempt": max(number - 1, 0),
                "verdict": "errored" if result["status"] == "failed" and result.get("error") else result["status"],
                "error": result.get("error") or None,
                "durationMs": None if seconds is None else round(seconds * 1000, 3),
                "usage": transcript.usage,
                "fingerprint": self.summary.get("fingerprint"),
                "evalpress": {"input": None if has_question else prompt, "metadata": self._metadata(result) or None},
            }
            snapshot.write_attempt(
                record,
                scores=() if record["verdict"] == "errored" else [self._score(result, logs)],
                events=[*transcript.events, *(event for name, log in logs.items() for event in log_events(name, log))],
                o11y=None if transcript.events else _own_o11y(result),
                diff={"generatedFiles": files, "deletedFiles": []} if files else None,
            )

    def _score(self, result: Fields, logs: dict[str, str]) -> Score:
        """The harness stores no status for each check, so all their last lines are the evidence."""
        passed = result["status"] == "passed"
        if result.get("fromSummary"):
            counts = f"{self.summary['passedRuns']:,} of {plural(self.summary['totalRuns'], 'run')} passed"
            detail = f"Only the eval's summary was kept: {counts}."
        else:
            detail = "The eval's tests and scripts passed." if passed else "A test or a script of the eval failed."
        failed = {} if passed else {name: failed_tests_in(log) for name, log in logs.items()}
        detail = failed_tests_reason(test for tests in failed.values() for test in tests) or detail
        if not passed and (reason := self.classification.get("failureReason")):
            detail = f"{detail} {reason}"
        evidence = "\n\n".join(
            f"{name}:\n{excerpt(logs[name])}" for name in sorted(logs, key=lambda name: not failed.get(name))
        )
        return Score("eval", passed=passed, detail=detail, evidence=evidence or None)

    def _metadata(self, result: Fields) -> Json:
        failure = self.classification if result["status"] == "failed" else {}
        is_mean = result.get("fromSummary") and self.summary["totalRuns"] > 1
        return dict(mapping(result.get("metadata"))) | present(
            analysis=result.get("analysis"),
            observedModel=result.get("observedModel"),
            modelRepair=result.get("modelRepair"),
            failureType=failure.get("failureType"),
            failureReason=failure.get("failureReason"),
            valid=self.summary.get("valid"),
            duration="the mean of this eval's runs" if is_mean else None,
        )


def _summary(file: Source) -> Fields:
    summary = mapping(file.json())
    passed, total = integer(summary.get("passedRuns")), integer(summary.get("totalRuns"))
    if passed is None or total is None or not 0 <= passed <= total <= _MAX_RUNS:
        raise file.error("its passedRuns and totalRuns are missing, or cannot both be right. Restore the file.")
    return {**summary, "passedRuns": passed, "totalRuns": total}


def _result(file: Source) -> Fields:
    result = mapping(file.json())
    if result.get("status") not in ("passed", "failed"):
        raise file.error('its status is neither "passed" nor "failed". Restore the file, or remove its folder.')
    return result


def _summed_up_runs(summary: Fields, kept: dict[int, Fields]) -> dict[int, Fields]:
    """The runs whose folders are gone. Passes come last, since by default an eval stops at its first."""
    total = summary.get("totalRuns", 0)
    missing = [number for number in range(1, total + 1) if number not in kept][: max(total - len(kept), 0)]
    if not missing:
        return {}
    failures = len(missing) - summary["passedRuns"] + sum(result["status"] == "passed" for result in kept.values())
    mean = amount(summary.get("meanDuration"))
    kept_seconds = sum(amount(result.get("duration")) or 0 for result in kept.values())
    seconds = None if mean is None else (mean * total - kept_seconds) / len(missing)
    return {
        number: {"status": "failed" if position < failures else "passed", "duration": seconds, "fromSummary": True}
        for position, number in enumerate(missing)
    }


def _logs(folder: Source) -> dict[str, str]:
    """Early versions wrote the scripts' output beside the tests'."""
    files = [*(folder / "outputs").children("*.txt"), *(folder / "outputs/scripts").children("*.txt")]
    logs = {}
    for file in files:
        is_tests = file.path.parent.name == "outputs" and file.stem in ("eval", "tests")
        if log := read_log(folder, str(file.path.relative_to(folder.path))):
            logs["tests" if is_tests else f"npm run {file.stem}"] = log
    return logs


def _own_o11y(result: Fields) -> Json | None:
    if not (summary := mapping(result.get("o11y"))):
        return None
    return {**summary, "toolCalls": {tool: count for tool, count in mapping(summary.get("toolCalls")).items() if count}}
