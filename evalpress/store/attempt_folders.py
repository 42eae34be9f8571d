"""An attempt as it is read: its record now, its artifacts on demand."""

import os
import re
from collections.abc import Container
from pathlib import Path
from typing import Any, NamedTuple, cast

from evalpress import jsonio
from evalpress.errors import CorruptFileError
from evalpress.files import read_bytes
from evalpress.format import layout
from evalpress.format.locators import compute_locator, is_locator
from evalpress.format.reviews import NO_REVIEW, Review, review_of
from evalpress.format.rows import VERDICTS, Row, outcome_of, row_of
from evalpress.format.stored_records import StoredDiff, StoredEvent, StoredResult, StoredResultExtras, StoredSpan
from evalpress.store.snapshot_header import SnapshotHeader

_SHA256 = re.compile(r"[0-9a-f]{64}")
_LIST_ARTIFACTS = ("events", "trace", "sources")


class AttemptSource(NamedTuple):
    path: str
    sha256: str
    content: str | None
    """None if the snapshot's store lacks it."""


Source = AttemptSource
"""Its public name in `evalpress`."""


class DamagedReviewError(ValueError):
    """The attempt cannot be counted, since its verdict may have been corrected."""

    def __init__(self, file: str, locators: list[str], cause: object) -> None:
        super().__init__(f"the review of {locators[0]} is damaged ({cause}); mend this file or delete it")
        self.file, self.locators = Path(file), locators


class AttemptFolder:
    """The files of one attempt. Of its snapshot it needs only the header."""

    __slots__ = ("_plain_files", "attempt", "folder", "id", "locator", "record", "review", "snapshot", "verdict")

    def __init__(self, snapshot: SnapshotHeader, folder: str, record: Any, plain_files: Container[str] | None) -> None:
        """Raises `ValueError` for a record that cannot be counted."""
        if not isinstance(record, dict) or not isinstance(record.get("id"), str):
            raise ValueError("it has no id")
        if record.get("verdict") not in VERDICTS:
            raise ValueError(f"its verdict is {record.get('verdict')!r:.40}, not one of {', '.join(VERDICTS)}")
        number = record.get("attempt")
        # JSON has one kind of number, and pandas or R may spell the first try 0.0.
        if not (type(number) is int or (type(number) is float and number.is_integer())):
            raise ValueError("it has no attempt number")
        self.snapshot = snapshot
        self.folder = folder
        """Relative to the snapshot's."""
        self.record = cast(StoredResult, record)
        """`result.json` as it is stored, unknown fields included."""
        self.id: str = record["id"]
        self.attempt = int(number)
        self.verdict: str = record["verdict"]
        """The harness's. `outcome` is a reviewer's, where there is one."""
        self.locator: str = (
            record["locator"]
            if is_locator(record.get("locator"))
            else compute_locator(
                self._text("experimentId") or snapshot.linking[0], snapshot.linking[1], self.id, self.attempt
            )
        )
        # The folder's listing, if it was seen to hold no links: saves looking for each artifact.
        self._plain_files = plain_files
        self.review: Review = self._read_review(file) if (file := self._file(layout.REVIEW_FILE)) else NO_REVIEW

    def __repr__(self) -> str:
        return f"<Attempt {self.locator} {self.id!r} {self.verdict}>"

    @property
    def path(self) -> Path:
        return self.snapshot.path / self.folder

    @property
    def experiment_id(self) -> str:
        return self._text("experimentId") or self.snapshot.experiment_id

    @property
    def agent(self) -> str:
        return self._text("agent") or self.snapshot.agent

    @property
    def model(self) -> str | None:
        return self._text("model") or self.snapshot.model

    @property
    def experiment(self) -> dict[str, Any]:
        own = self.record.get("experiment")
        return own if isinstance(own, dict) else self.snapshot.experiment

    @property
    def started_at(self) -> str:
        return self._text("startedAt") or self.snapshot.started_at

    @property
    def artifact_base(self) -> str | None:
        """Of a carried attempt: its original's folder, relative to the root."""
        return self._text("artifactBase")

    @property
    def extras(self) -> StoredResultExtras:
        """The record's `evalpress` key."""
        extras = self.record.get("evalpress")
        return extras if isinstance(extras, dict) else {}

    @property
    def aliases(self) -> list[str]:
        aliases = self.extras.get("aliases")
        own = list(filter(is_locator, aliases)) if isinstance(aliases, list) else []
        if not self.snapshot.other_linkings or "artifactBase" in self.record:
            return own
        of_run = (each.locator(self.id, self.attempt) for each in self.snapshot.other_linkings)
        return [each for each in dict.fromkeys((*own, *of_run)) if each != self.locator]

    @property
    def whole_record(self) -> StoredResult:
        """`record` with the aliases that its run's header gives it, for use away from that header."""
        if not self.snapshot.other_linkings or not (aliases := self.aliases):
            return self.record
        return {**self.record, "evalpress": {**self.extras, "aliases": aliases}}

    @property
    def outcome(self) -> str:
        """The verdict that figures use, with `ungraded` set apart from `skipped`."""
        return self.review.verdict or outcome_of(self.record)

    @property
    def row(self) -> Row:
        return row_of(self.record, self.locator, self.aliases, self.review.verdict if self.review.entries else None)

    def events(self) -> list[StoredEvent] | None:
        return cast(list[StoredEvent] | None, self.artifact("events"))

    def trace(self) -> list[StoredSpan] | None:
        return cast(list[StoredSpan] | None, self.artifact("trace"))

    def o11y(self) -> dict[str, Any] | None:
        return cast(dict[str, Any] | None, self.artifact("o11y"))

    def agent_setup(self) -> dict[str, Any] | None:
        return cast(dict[str, Any] | None, self.artifact("agentSetup"))

    def diff(self) -> StoredDiff | None:
        return cast(StoredDiff | None, self.artifact("diff"))

    def extra(self) -> Any:
        """Fields of other versions of the format, which are never published."""
        file = self._own_file(layout.EXTRA_FILE)
        return _load(file) if file else None

    def sources(self) -> list[AttemptSource] | None:
        entries = self.artifact("sources")
        if entries is None:
            return None
        is_borrowed = "sources" not in self.record and not self._own_file(layout.ARTIFACT_FILES["sources"])
        store = self._original_snapshot() if is_borrowed else self.snapshot.path
        return [self._source(entry, store) for entry in entries]

    def artifact(self, kind: str) -> Any:
        """The artifact as it is stored, by its inline key: from the record, its folder, or its original's folder."""
        value, file = self.record.get(kind), None
        if value is None:
            file = self.artifact_file(kind)
            if file is None:
                return None
            value = _load(file)
        expected = list if kind in _LIST_ARTIFACTS else dict
        if not isinstance(value, expected) or (expected is list and not {dict}.issuperset(map(type, value))):
            shape = "a list of objects" if expected is list else "an object"
            raise _corrupt(file or self.path / layout.RESULT_FILE, f"{kind} should be {shape}")
        return value

    def own_artifacts(self) -> list[str]:
        """The kinds that it holds itself, inline or in its folder."""
        has = self._own_file if self._plain_files is None else self._plain_files.__contains__
        return [kind for kind, name in layout.ARTIFACT_FILES.items() if has(name) or self.record.get(kind) is not None]

    def artifact_file(self, kind: str) -> str | None:
        return self._file(layout.ARTIFACT_FILES[kind])

    def _read_review(self, file: str) -> Review:
        try:
            return review_of(jsonio.loads(read_bytes(file)))
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", None) or error
            raise DamagedReviewError(file, [self.locator, *self.aliases], cause) from error

    def _file(self, name: str) -> str | None:
        """Its own, or else its original's."""
        base = self.artifact_base
        return self._own_file(name) or (self.snapshot.file_in_root(self.snapshot.root / base / name) if base else None)

    def _own_file(self, name: str) -> str | None:
        if self._plain_files is not None and name not in self._plain_files:
            return None
        file = f"{self.snapshot.path}{os.sep}{self.folder}{os.sep}{name}"
        return self.snapshot.file_in_root(file) if self._plain_files is None else file

    def _original_snapshot(self) -> Path:
        return self.snapshot.root.joinpath(*Path(os.path.normpath(self.artifact_base or "")).parts[:2])

    def _source(self, entry: dict[str, Any], store: Path) -> AttemptSource:
        path, digest, content = str(entry.get("path", "")), str(entry.get("sha256", "")), entry.get("content")
        if isinstance(content, str):
            return AttemptSource(path, layout.source_hash(content), content)
        file = _SHA256.fullmatch(digest) and self.snapshot.file_in_root(
            store / layout.SOURCES_FOLDER / f"{digest}.json"
        )
        if not file:
            return AttemptSource(path, digest, None)
        blob = _load(file)
        if not isinstance(blob, dict) or not isinstance(blob.get("content"), str):
            raise _corrupt(file, "it has no content")
        return AttemptSource(path, digest, blob["content"])

    def _text(self, key: str) -> str | None:
        value = self.record.get(key)
        return value if isinstance(value, str) else None


def _load(file: str) -> Any:
    try:
        return jsonio.loads(read_bytes(file))
    except (OSError, ValueError) as error:
        raise _corrupt(file, error.strerror if isinstance(error, OSError) else str(error)) from error


def _corrupt(file: str | Path, cause: str | None) -> CorruptFileError:
    return CorruptFileError(f"{file} cannot be read: {cause}. Restore it, or convert its run again.")
