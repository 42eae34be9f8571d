"""What a build made."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from evalpress.masking.redactor import Finding


@dataclass(frozen=True)
class BuildReport:
    output: Path
    files: frozenset[str]
    """Relative to `output`."""
    experiments: int
    snapshots: int
    unchanged_snapshots: int
    attempts: int
    findings: list[Finding]
    """The secrets that were masked."""
    warnings: list[str]
    report_images: Sequence[Path] = ()

    @property
    def index_path(self) -> Path:
        return self.output / "index.html"
