"""Masking for a report that is made for others.

Figures and gates come from the results as they are. Text is masked on its way out, before it is cut or escaped.
"""

import re
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from evalpress.format.rows import Row, row_of
from evalpress.masking import Masker
from evalpress.masking.masks import Masks
from evalpress.masking.redactor import Redactor
from evalpress.query.selection import SelectedExperiment
from evalpress.store.snapshots import Attempt, Snapshot


class ReportMasking:
    """Without a masker, it changes nothing. The secrets in the headers of `runs` are known throughout."""

    def __init__(self, masker: Masker | None = None, runs: Iterable[Snapshot] = ()) -> None:
        self._masker, self._headers = masker, Redactor(masker)
        self._ids: set[str] = set()
        for run in runs if masker else ():
            self._headers.learn_header(run)
            self._ids.add(run.experiment_id)

    def name(self, name: str) -> str:
        """Two names stay two."""
        return self._headers.identifier(name)

    def value(self, value: Any) -> Any:
        return self._headers.uncounted(value)

    def sentence(self, text: str) -> str:
        """One of ours, which starts with an experiment's id and may list other names."""
        start = max((each for each in self._ids if text.startswith(f"{each}: ")), key=len, default="")
        rest = self.value(text.removeprefix(start))
        return self.name(start) + re.sub(r"[\w-]{12,}", lambda word: self.value(word[0]), rest)

    def values_of(self, field: str, values: Sequence[Any], attempts: Iterable[Attempt] = ()) -> list[Any]:
        """Values of one setting, or of a field of `attempts`. Its name may be all that marks them as secrets."""
        if not self._masker:
            return list(values)
        own, masks, secrets = Redactor(self._masker), Masks(), set(self._headers.secrets)
        for attempt in attempts:
            own.learn_attempt(attempt, masks)
            secrets |= own.secrets
        own.secrets, own.masks = secrets, masks
        return [value for each in own.uncounted([{field: value} for value in values]) for value in each.values()]

    def rows(self, sides: Iterable[SelectedExperiment], rows: Collection[Row]) -> dict[Row, Row]:
        """Each row with its reason cut from the masked attempt."""
        masked, own = {row: row for row in rows}, Redactor(self._masker)
        for snapshot, there in (part for side in sides for part in side.parts) if self._masker else ():
            wanted = {row[:2] for row in there if row in masked}
            for attempt in snapshot.iter_attempts() if wanted else ():
                if (attempt.id, attempt.attempt) in wanted:
                    own.learn_attempt(attempt)
                    reason = row_of(self._record(attempt, own), attempt.locator, (), attempt.review.verdict).reason
                    masked[attempt.row] = attempt.row._replace(id=own.identifier(attempt.id), reason=reason)
        return masked

    def tries(self, attempts: Sequence[Attempt], name: str) -> tuple[str, list[Attempt]]:
        """An eval's name, masked alike for all its attempts, and those attempts with their transcripts."""
        if not self._masker:
            return name, list(attempts)
        own, of_all, masked = Redactor(self._masker), Redactor(self._masker), []
        for attempt in attempts:
            own.learn_attempt(attempt)
            of_all.secrets |= own.secrets
            record = self._record(attempt, own) | {"events": own.uncounted(attempt.events() or [])}
            masked.append(Attempt(attempt.snapshot, attempt.folder, record, ()))
            masked[-1].review = attempt.review
        return of_all.identifier(name), masked

    @staticmethod
    def _record(attempt: Attempt, redactor: Redactor) -> dict[str, Any]:
        fixed = {"id": attempt.id, "attempt": attempt.attempt, "verdict": attempt.verdict, "locator": attempt.locator}
        return {**redactor.uncounted(attempt.record), **fixed}
