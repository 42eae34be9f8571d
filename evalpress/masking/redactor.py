"""Masking as the builder needs it: quick for clean values, and counting where secrets were."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any, NamedTuple, TypeVar

from evalpress.browser_json import to_json
from evalpress.errors import CorruptFileError, RecordError
from evalpress.format.locators import kept_apart
from evalpress.masking.masker import Masker
from evalpress.masking.sightings import Sightings
from evalpress.settings import Settings
from evalpress.store.snapshots import Attempt, Snapshot

_Value = TypeVar("_Value")


class Finding(NamedTuple):
    """Secrets of one kind in one place. Never their values."""

    place: str
    kind: str
    times: int


def masker_of(settings: Settings) -> Masker | None:
    return Masker(settings.masking.patterns) if settings.masking.enabled else None


class Redactor:
    """Remembers the secrets of the attempt or header in hand, whose pieces may be in its other values."""

    def __init__(self, masker: Masker | None) -> None:
        self._masker = masker
        self.findings: list[Finding] = []
        self.secrets: set[str] = set()

    def mask(self, value: Any, owner: str, part: str) -> tuple[Any, bytes]:
        """The masked value and its JSON. `owner` and `part` name the place, as in a locator and `events`."""
        json = to_json(value)
        if self._masker is None or not (self.secrets or self._masker.may_hold_secret(json)):
            return value, json
        found = Sightings(self.secrets)
        masked = self._masker.mask(value, found)
        self.findings += [Finding(f"{owner} {part}", kind, times) for kind, times in found.items()]
        return masked, json if masked is value else to_json(masked)

    def text(self, text: str) -> str:
        """Masks without counting, for text that is counted elsewhere or is our own."""
        return self.uncounted(text)

    def uncounted(self, value: _Value) -> _Value:
        """As `text`, for any value."""
        return self._masker.mask(value, Sightings(set(self.secrets))) if self._masker else value

    def identifier(self, name: str) -> str:
        return kept_apart(name, self.text(name))

    def learn(self, value: Any) -> None:
        """Remembers a value's secrets without counting them."""
        if self._masker and self._masker.may_hold_secret(to_json(value)):
            self._masker.mask(value, Sightings(self.secrets))

    def learn_artifacts(self, attempt: Attempt, kinds: Iterable[str]) -> None:
        for kind in kinds if self._masker else ():
            with suppress(CorruptFileError, RecordError):  # Whoever publishes the artifact reports that.
                self.learn(attempt.artifact(kind))

    def snapshot(self, snapshot: Snapshot) -> Snapshot:
        self.secrets = set()
        self.learn({key: value for key, value in snapshot.record.items() if key != "knownEvalIds"})
        experiment_id = self.identifier(snapshot.experiment_id)
        record, _ = self.mask(snapshot.record, f"{experiment_id} {snapshot.started_at}", "snapshot")
        self.secrets = set()
        if record is not snapshot.record:
            known = [self.identifier(name) for name in snapshot.known_eval_ids]
            record = {**record, "experimentId": experiment_id, "knownEvalIds": known, "startedAt": snapshot.started_at}
        return Snapshot(snapshot.path, record)
