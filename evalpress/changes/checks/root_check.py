"""A whole root. Nothing is written, and no lock is waited for."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from evalpress.changes.checks.problems import Problem
from evalpress.changes.checks.snapshot_check import check_attempt, check_snapshot
from evalpress.changes.checks.state_check import check_state
from evalpress.files import STATE_FOLDER
from evalpress.format.layout import REVIEW_FILE
from evalpress.query.results import open_results
from evalpress.store.snapshots import Attempt, Skipped, Snapshot


@dataclass(frozen=True)
class Checked:
    snapshots: int
    attempts: int
    findings: list[Problem]
    """Errors first."""


class _Locators:
    """The first attempt seen with each locator or alias, kept small enough for a million."""

    def __init__(self) -> None:
        self._first: dict[str, tuple[str, str, int]] = {}

    def clashes(self, attempt: Attempt) -> Iterator[Problem]:
        identity = (attempt.experiment_id, attempt.id, attempt.attempt)
        for locator in (attempt.locator, *attempt.aliases):
            if (other := self._first.setdefault(locator, identity)) != identity:
                message = f'{locator} also leads to attempt {other[2]} of "{other[1]}" in {other[0]}'
                yield Problem("shared-locator", attempt.path, message)


def check(path: Path, progress: Callable[[int, int], None] = lambda done, total: None) -> Checked:
    results, top = open_results(path), path.resolve()
    findings = [_unreadable(skipped) for skipped in results.skipped_snapshots]
    if not (results.snapshots or findings or (top / STATE_FOLDER).is_dir()):
        findings.append(Problem("no-results", top, "it holds no run"))
    locators, attempts = _Locators(), 0
    for done, snapshot in enumerate(results.snapshots, 1):
        findings += check_snapshot(snapshot)
        attempts += _check_attempts(snapshot, locators, findings)
        progress(done, len(results.snapshots))
    findings += check_state(top)
    as_given = [
        it._replace(path=path / it.path.relative_to(top)) if it.path.is_relative_to(top) else it for it in findings
    ]
    return Checked(len(results.snapshots), attempts, sorted(as_given, key=lambda it: (it.severity, it.kind, it.path)))


def _check_attempts(snapshot: Snapshot, locators: _Locators, findings: list[Problem]) -> int:
    folders: dict[tuple[str, int], str] = {}
    count = 0
    for attempt in snapshot.iter_attempts():
        count += 1
        findings += check_attempt(attempt)
        findings += locators.clashes(attempt)
        if (other := folders.setdefault((attempt.id, attempt.attempt), attempt.folder)) != attempt.folder:
            message = f'attempt {attempt.attempt} of "{attempt.id}" is also in {other}'
            findings.append(Problem("duplicate-attempt", attempt.path, message))
    findings += map(_unreadable, snapshot.skipped)
    return count


def _unreadable(skipped: Skipped) -> Problem:
    kind = "damaged-review" if skipped.path.name == REVIEW_FILE else skipped.reason
    return Problem(kind, skipped.path, skipped.detail)
