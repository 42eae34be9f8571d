"""New artifacts for an attempt that exists."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from evalpress.format import layout
from evalpress.format.attempt_encoding import encode, encode_artifacts
from evalpress.format.models import ResultRecord
from evalpress.format.validation import RecordLike, checked
from evalpress.store.snapshots import Attempt


def stage_attachment(
    attempt: Attempt,
    staging: Path,
    *,
    events: Iterable[RecordLike] | None = None,
    trace: Iterable[RecordLike] | None = None,
    o11y: RecordLike | None = None,
    fields: Mapping[str, Any] | None = None,
) -> dict[Path, Path]:
    """Writes the files that would change into `staging`, and returns where each belongs, the record last.

    `fields` replace those of the record; keys under `evalpress` are merged.
    """
    place = f"Attempt {attempt.locator}"
    encoded = encode_artifacts({"events": events, "trace": trace, "o11y": o11y}, place)
    changed = checked(ResultRecord, {"id": attempt.id, "verdict": attempt.verdict, **(fields or {})}, place)
    if "evalpress" in changed:
        changed["evalpress"] = {**attempt.extras, **changed["evalpress"]}
    record = {
        key: value
        for key, value in attempt.record.items()
        if layout.ARTIFACT_FILES.get(key) not in encoded.files  # An inline artifact would hide the new file.
    }
    record |= changed | {"locator": attempt.locator} | {flag: True for flag, has in encoded.flags().items() if has}
    files = {**encoded.files, layout.RESULT_FILE: encode(record, place, indent=True)}
    for name, data in files.items():
        (staging / name).write_bytes(data)
    return {attempt.path / name: staging / name for name in files}
