"""A copy of results that is fit to leave the machine."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from evalpress.changes.root_copy import CopyReport, copy_results
from evalpress.files import StrPath
from evalpress.format.artifact_kinds import ARTIFACT_KINDS
from evalpress.masking import Masker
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
    secrets = _secrets_in(source, masker, known or {})
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)

    def mask(value: Any, place: str, owner: str) -> Any:
        found = Sightings(set(secrets.get(owner, ())))
        masked = masker.mask(value, found) if masker else value
        if found:
            counts[place].update(found)
        return masked

    report = copy_results(source, destination, artifacts=artifacts, private_files=False, transform=mask)
    return MaskedCopy(report, [Finding(place, *each) for place in counts for each in counts[place].items()], secrets)


def _secrets_in(source: Selection | Results, masker: Masker | None, known: Secrets) -> Secrets:
    """Found before anything is copied, so that an id is masked alike in every run that has or declares it."""
    secrets, redactor = {owner: set(values) for owner, values in known.items()}, Redactor(masker)

    def keep(owner: str) -> None:
        if redactor.secrets:
            secrets.setdefault(owner, set()).update(redactor.secrets)
            redactor.secrets = set()

    for snapshot in source.snapshots if masker else ():
        redactor.learn({key: value for key, value in snapshot.record.items() if key != "knownEvalIds"})
        keep(snapshot.experiment_id)
        for attempt in snapshot.iter_attempts():
            redactor.learn(attempt.record)
            redactor.learn(attempt.review.as_stored())
            redactor.learn_artifacts(attempt, ARTIFACT_KINDS.values())
            keep(attempt.id)
    return secrets
