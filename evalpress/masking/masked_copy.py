"""A copy of results that is fit to leave the machine."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from evalpress.changes.root_copy import CopyReport, copy_results
from evalpress.files import StrPath
from evalpress.format.artifact_kinds import ARTIFACT_KINDS
from evalpress.masking import Masker
from evalpress.masking.masks import Masks
from evalpress.masking.redactor import Finding, Redactor
from evalpress.masking.sightings import Sightings
from evalpress.query.results import Results
from evalpress.query.selection import Selection

Secrets = Mapping[str, set[str]]
"""By the id of the eval or experiment that holds them."""


class MaskedCopy(NamedTuple):
    report: CopyReport
    findings: list[Finding]
    secrets: Secrets


def copy_masked(
    source: Selection | Results,
    destination: StrPath,
    masker: Masker | None,
    artifacts: Collection[str] = tuple(ARTIFACT_KINDS),
    known: Secrets | None = None,
) -> MaskedCopy:
    """`extra.json` and unknown files stay behind, even without a masker. `known` are secrets from another copy."""
    secrets, masks = _secrets_in(source, masker, known or {})
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    sources: dict[tuple[str, str], str] = {}

    def mask(value: Any, place: str, owner: str) -> Any:
        locator, _, part = place.partition(" ")
        own = None if value is owner else masks.get(locator)
        found = Sightings(set(secrets.get(owner, ())), own)
        if is_source := part == "sources" and isinstance(value, str):  # Many attempts share one.
            key = value, repr((sorted(found.secrets), own and own.by_secret))
            if key in sources:
                return sources[key]
        masked = masker.mask(value, found) if masker else value
        if is_source:
            sources[key] = masked
        if found:
            counts[place].update(found)
        return masked

    report = copy_results(source, destination, artifacts=artifacts, private_files=False, transform=mask)
    return MaskedCopy(report, [Finding(place, *each) for place in counts for each in counts[place].items()], secrets)


def _secrets_in(source: Selection | Results, masker: Masker | None, known: Secrets) -> tuple[Secrets, dict[str, Masks]]:
    """Found before anything is copied, so that an id is masked alike in every run that has or declares it.

    The masks are by locator.
    """
    secrets, redactor = {owner: set(values) for owner, values in known.items()}, Redactor(masker)
    masks: dict[str, Masks] = {}
    for snapshot in source.snapshots if masker else ():
        (header := Redactor(masker)).learn_header(snapshot)
        if header.secrets:
            secrets.setdefault(snapshot.experiment_id, set()).update(header.secrets)
        for attempt in snapshot.iter_attempts():
            redactor.learn_attempt(attempt, own := masks.get(attempt.locator) or Masks())
            if redactor.secrets:
                secrets.setdefault(attempt.id, set()).update(redactor.secrets)
                masks[attempt.locator] = own
    return secrets, masks
