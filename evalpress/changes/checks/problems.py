"""What `check` can find, how grave each kind is, and what to do about it."""

from pathlib import Path
from typing import Literal, NamedTuple

Severity = Literal["error", "warning"]

_RESTORE = "Restore the file from a backup, or convert its run again."
_TIDY = "Run `evalpress prune` without options: like any command that changes the root, it tidies up first."

KINDS: dict[str, tuple[Severity, str]] = {
    "no-results": ("error", "Name a results root, or make one with `evalpress convert`."),
    "malformed": ("error", _RESTORE),
    "damaged-review": (
        "error",
        "No figure counts its attempt. Mend the file, or move it out of the root and annotate the attempt again.",
    ),
    "incomplete": ("error", "Restore its snapshot.json, or move the folder out of the root."),
    "incompatible-version": ("error", "Convert it into another root with `evalpress convert`."),
    "not-plain-json": ("error", "Write it as UTF-8 JSON without a BOM, NaN or Infinity: other readers refuse those."),
    "invalid-record": ("error", "Correct the field. `evalpress check --schema` prints what the format allows."),
    "loose-record": ("warning", "evalpress reads it, but other readers may not. Correct it in its producer."),
    "duplicate-attempt": ("error", "Give one of them another attempt number, or move it out of the root."),
    "artifact-flag": ("error", "Restore the artifact, or correct the flag."),
    "artifact-base": ("error", "Bring the original's run back, or remove artifactBase and the has* flags."),
    "missing-source": ("error", _RESTORE),
    "source-hash": ("error", _RESTORE),
    "shared-locator": ("warning", "Its link offers both. niceeval 0.6.0 refuses the root; keep them apart for it."),
    "unfinished": ("warning", "If it is no longer running, its figures cover only part of the run: run it again."),
    "stray-file": ("warning", "No reader uses it. Once its writer has stopped, it can be deleted."),
    "interrupted-change": ("warning", _TIDY),
    "state-visible": ("warning", _TIDY),
    "damaged-state": ("error", "The results are not affected, but undo is. Restore .evalpress from a backup."),
}


class Problem(NamedTuple):
    kind: str
    path: Path
    message: str

    @property
    def severity(self) -> Severity:
        return KINDS[self.kind][0]

    @property
    def advice(self) -> str:
        return KINDS[self.kind][1]
