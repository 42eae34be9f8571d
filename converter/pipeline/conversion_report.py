"""What a conversion did."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

Action = Literal["added", "replaced", "unchanged"]


@dataclass(frozen=True)
class ConvertedSnapshot:
    action: Action
    experiment_id: str
    started_at: str
    path: str
    """Relative to the root."""
    attempts: int
    outcomes: dict[str, int] | None = None
    """How many passed, failed, errored, were ungraded and were skipped. None if nothing was written."""

    def as_json(self) -> dict[str, Any]:
        identity = {"action": self.action, "experimentId": self.experiment_id, "startedAt": self.started_at}
        return {**identity, "path": self.path, "attempts": self.attempts, **(self.outcomes or {})}


@dataclass
class ConvertedInput:
    """A file or folder that was converted as one, or that failed as one."""

    path: str
    format: str | None
    snapshots: list[ConvertedSnapshot] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    error: str | None = None
    """With the file and line. Nothing of this input reached the root."""
    removed_runs: int = 0
    """How many of its runs stay out, because `remove` took them out."""

    def as_json(self) -> dict[str, Any]:
        fields = {name: value for name, value in vars(self).items() if name != "removed_runs"}
        return {
            **fields,
            "removedRuns": self.removed_runs,
            "snapshots": [snapshot.as_json() for snapshot in self.snapshots],
        }


@dataclass
class ConversionReport:
    root: Path
    dry_run: bool = False
    inputs: list[ConvertedInput] = field(default_factory=list)
    unrecognised: list[str] = field(default_factory=list)
    """Files that a search passed over."""
    warnings: list[str] = field(default_factory=list)
    """Those that are about no one input."""
    reading: list[str] = field(default_factory=list)
    """What the paths were taken to say."""
    patterns: list[str] = field(default_factory=list)
    """Those that would pin that."""
    renamed: list[tuple[str, str]] = field(default_factory=list)
    """The old and the new id of stored runs."""
    change_id: str | None = None
    """For `evalpress undo`. None if the root did not change."""

    @property
    def snapshots(self) -> list[ConvertedSnapshot]:
        return [snapshot for each in self.inputs for snapshot in each.snapshots]

    @property
    def errors(self) -> list[str]:
        return [each.error for each in self.inputs if each.error]

    def as_json(self) -> dict[str, Any]:
        return {
            "root": str(self.root),
            "dryRun": self.dry_run,
            "changeId": self.change_id,
            "inputs": [each.as_json() for each in self.inputs],
            "unrecognised": self.unrecognised,
            "warnings": self.warnings,
            "reading": self.reading,
            "patterns": self.patterns,
            "renamed": [{"from": old, "to": new} for old, new in self.renamed],
        }
