"""Masking of attempts and headers: quick for clean values, and counting where secrets were."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any, NamedTuple, TypeVar

from evalpress.browser_json import to_json
from evalpress.errors import CorruptFileError, RecordError
from evalpress.format.artifact_kinds import ARTIFACT_KINDS
from evalpress.format.locators import kept_apart
from evalpress.masking.masker import Masker
from evalpress.masking.masks import Masks
from evalpress.masking.sightings import Sightings
from evalpress.settings import Settings
from evalpress.store.attempt_folders import AttemptSource
from evalpress.store.snapshots import Attempt, Snapshot

_Value = TypeVar("_Value")
Masked = tuple[Any, bytes]
"""A value and its JSON."""


class Finding(NamedTuple):
    """Secrets of one kind in one place. Never their values."""

    place: str
    kind: str
    times: int


def masker_of(settings: Settings) -> Masker | None:
    return Masker(settings.masking.patterns) if settings.masking.enabled else None


class Redactor:
    """Remembers the secrets of the attempt or header in hand, which may be in its other values too."""

    def __init__(self, masker: Masker | None) -> None:
        self._masker = masker
        self.findings: list[Finding] = []
        self.secrets: set[str] = set()
        self.masks: Masks | None = None
        self._in_sources: dict[str, list[str]] = {}

    def begin_attempt(self, attempt: Attempt, masks: Masks | None = None) -> list[AttemptSource]:
        """Returns its readable sources. They are learned first, so that attempts which share one mask it alike."""
        self.secrets, self.masks = set(), masks or Masks()
        sources: list[AttemptSource] = []
        with suppress(CorruptFileError):  # Whoever publishes them reports that.
            sources = attempt.sources() or [] if self._masker else []
        for source in sources:
            found = Sightings(self.secrets, self.masks)
            for secret in self._secrets_in(source):
                found.add("", secret)
        self.learn([source.path for source in sources])
        return sources

    def _secrets_in(self, source: AttemptSource) -> list[str]:
        if self._masker and source.content and source.sha256 not in self._in_sources:
            self._masker.search(source.content, Sightings(None, masks := Masks()))
            self._in_sources[source.sha256] = list(masks.by_secret)
        return self._in_sources.get(source.sha256, [])

    def learn_attempt(self, attempt: Attempt, masks: Masks | None = None) -> None:
        """Begins an attempt, and learns all of it in the order in which a build does."""
        self.begin_attempt(attempt, masks)
        self.learn({key: value for key, value in attempt.record.items() if key not in ARTIFACT_KINDS.values()})
        self.learn_artifacts(attempt, (kind for kind in ARTIFACT_KINDS.values() if kind != "sources"))
        self.learn(attempt.review.as_stored())

    def mask(self, value: Any, owner: str, part: str) -> Masked:
        """`owner` and `part` name the place, as in a locator and `events`."""
        return self.search(value, owner, part)()

    def search(self, value: Any, owner: str, part: str) -> Callable[[], Masked]:
        """Learns the value's secrets. The function masks it, and is called once all that belongs with it is learned."""
        json = to_json(value)
        searched, sighted = self._searched(value, json)

        def finish() -> Masked:
            if not self._masker or (searched is value and not self.secrets):
                return value, json
            found = sighted or Sightings(self.secrets, self.masks)
            masked = self._masker.finish(searched, found)
            self.findings += [Finding(f"{owner} {part}", kind, times) for kind, times in found.items()]
            return masked, json if masked is value else to_json(masked)

        return finish

    def text(self, text: str) -> str:
        """Masks without counting, for text that is counted elsewhere or is our own."""
        return self.uncounted(text)

    def uncounted(self, value: _Value) -> _Value:
        """As `text`, for any value."""
        return self._masker.mask(value, Sightings(set(self.secrets), self.masks)) if self._masker else value

    def identifier(self, name: str) -> str:
        return kept_apart(name, self._masker.mask(name, Sightings(set(self.secrets)))) if self._masker else name

    def learn(self, value: Any) -> None:
        """Remembers a value's secrets without counting them."""
        if self._masker and value:
            self._searched(value, to_json(value))

    def learn_artifacts(self, attempt: Attempt, kinds: Iterable[str]) -> None:
        for kind in kinds if self._masker else ():
            with suppress(CorruptFileError, RecordError):  # Whoever publishes the artifact reports that.
                self.learn(attempt.artifact(kind))

    def learn_header(self, snapshot: Snapshot) -> None:
        self.learn({key: value for key, value in snapshot.record.items() if key != "knownEvalIds"})

    def _searched(self, value: Any, json: bytes) -> tuple[Any, Sightings | None]:
        if self.masks:
            self.masks.reserve(json)
        if not (self._masker and self._masker.may_hold_secret(json)):
            return value, None
        return self._masker.search(value, found := Sightings(self.secrets, self.masks)), found

    def snapshot(self, snapshot: Snapshot) -> Snapshot:
        self.secrets, self.masks = set(), None
        self.learn_header(snapshot)
        experiment_id = self.identifier(snapshot.experiment_id)
        record, _ = self.mask(snapshot.record, f"{experiment_id} {snapshot.started_at}", "snapshot")
        self.secrets = set()
        if record is not snapshot.record:
            known = [self.identifier(name) for name in snapshot.known_eval_ids]
            record = {**record, "experimentId": experiment_id, "knownEvalIds": known, "startedAt": snapshot.started_at}
        return Snapshot(snapshot.path, record)
