"""Earlier runs that were stored masked, as on a results branch, under the names that the new runs have.

A masked id would match no new one. Its experiment would then seem to have no history, and pass every gate.
"""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

from evalpress.browser_json import to_json
from evalpress.fields import mapping
from evalpress.format.locators import kept_apart
from evalpress.format.runs.identity import Identity
from evalpress.format.runs.labels import Labelling
from evalpress.masking.masks import ANY_MASK, MASK_START
from evalpress.query.measures.totals import reported_measures
from evalpress.query.results import Results
from evalpress.store.snapshots import Attempt, Skipped, Snapshot

_KEPT_APART = re.compile(r"(.*?)( #[0-9a-f]{6})(?: #[0-9a-f]{6})*", re.DOTALL)


def with_names_of(new: Results, history: Results) -> Results:
    names = _Names(new)
    return Results((_Renamed(snapshot, names) for snapshot in history.snapshots), history.skipped_snapshots)


class _Names:
    def __init__(self, new: Results) -> None:
        self._new = new

    def id(self, masked: str) -> str:
        """Its hash says which id it was."""
        parts = _KEPT_APART.fullmatch(masked) if MASK_START in masked else None
        return (parts and _only_match(parts[1], self._ids_by_hash.get(parts[2], ()))) or masked

    def labelling(self, masked: Labelling) -> Labelling:
        """Settings that were masked without a hash could be any, so they count as not known."""
        found = Labelling.from_stored(self._ids_in(masked.as_stored()))
        is_unknown = any(MASK_START in it and not _KEPT_APART.fullmatch(it) for it in (found.settings or {}).values())
        return replace(found, settings=None) if is_unknown else found

    def _ids_in(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self._ids_in(item) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(self._ids_in, value))
        return self.id(value) if isinstance(value, str) else value

    def measures_in(self, value: Any) -> Any:
        """The names of scores and benchmarks have no hash, so one is put back only if no other would fit."""
        if isinstance(value, str):
            return (MASK_START in value and _only_match(value, self._measure_names)) or value
        if isinstance(value, dict):
            return {self.measures_in(key): self.measures_in(item) for key, item in value.items()}
        return list(map(self.measures_in, value)) if isinstance(value, list) else value

    @cached_property
    def _ids_by_hash(self) -> dict[str, set[str]]:
        found: dict[str, set[str]] = {}
        for experiment in self._new.experiments.values():
            # Not those that were only declared: no attempt here could say which of their words are secret.
            ran = {row.id for snapshot in experiment.snapshots for row in snapshot.rows}
            identity = experiment.snapshots[0].identity
            for name in (*identity.ids, *_texts(identity.labelling), *ran):
                found.setdefault(kept_apart(name, ""), set()).add(name)
        return found

    @cached_property
    def _measure_names(self) -> set[str]:
        runs = [experiment.snapshots[0] for experiment in self._new.experiments.values()]
        totals = {name for run in runs for each in reported_measures(run) for name in (each.benchmark, each.name)}
        return totals | {score.name for run in runs for row in run.rows for score in row.scores}


class _Renamed(Snapshot):
    def __init__(self, stored: Snapshot, names: _Names) -> None:
        self._names, self._stored = names, stored
        totals = {
            key: names.measures_in(value)
            for key, value in stored.extras.items()
            if key in ("totals", "suites", "reported")
        }
        ids = {
            "experimentId": names.id(stored.experiment_id),
            "knownEvalIds": list(map(names.id, stored.known_eval_ids)),
        }
        super().__init__(stored.path, {**stored.record, **ids, "evalpress": {**stored.extras, **totals}})

    @cached_property
    def identity(self) -> Identity:
        stored, names = self._stored.identity, self._names
        return replace(stored, labelling=names.labelling(stored.labelling), ids=frozenset(map(names.id, stored.ids)))

    def _read(self, folder: str, plain_files: frozenset[str] | None) -> Attempt | Skipped:
        found = super()._read(folder, plain_files)
        if isinstance(found, Skipped) or MASK_START.encode() not in to_json(found.record):
            return found
        record: dict[str, Any] = {**found.record, "id": self._names.id(found.id), "locator": found.locator}
        record["evalpress"] = {**found.extras, "scores": self._names.measures_in(found.extras.get("scores"))}
        if isinstance(assertions := record.get("assertions"), list):
            record["assertions"] = [
                {**each, "name": self._names.measures_in(each.get("name"))} for each in map(mapping, assertions)
            ]
        return Attempt(self, folder, record, plain_files)


def _texts(labelling: Labelling) -> Iterator[str]:
    yield labelling.usual_id
    for labels in (labelling.labels, labelling.own, labelling.settings or {}):
        yield from labels.values()


def _only_match(masked: str, names: Collection[str]) -> str | None:
    pattern = re.compile(".+".join(map(re.escape, ANY_MASK.split(masked))), re.DOTALL)
    fitting = [name for name in names if pattern.fullmatch(name)]
    return fitting[0] if len(fitting) == 1 else None
