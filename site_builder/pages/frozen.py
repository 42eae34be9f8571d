"""Runs and experiments as templates see them: masked values that lead to no file. docs/templates.md lists them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Self

from evalpress.format.origins import Origin, origin_in
from evalpress.format.rows import Row
from evalpress.query.comparison import settings_of
from evalpress.query.figures import Figures, folder_of, pass_rates_by_folder
from evalpress.query.selection import SelectionWarning
from evalpress.query.stats import Estimate
from evalpress.store.snapshot_header import name_in_locale
from site_builder.packs.built_runs import BuiltRun


@dataclass(frozen=True, eq=False)
class PageRun:
    key: str
    experiment_id: str
    agent: str
    model: str | None
    start: datetime
    started_at: str
    completed_at: str | None
    record: Mapping[str, Any]
    experiment: Mapping[str, Any]
    producer: Mapping[str, Any]
    extras: Mapping[str, Any]
    reported: Mapping[str, Any]
    settings: Mapping[str, Any]
    labels: Mapping[str, str]
    source_path: str | None
    rows: Sequence[Row]
    known_evals: int
    figures: Figures
    folder_rates: Mapping[str, Estimate | None]
    list_source: Mapping[str, Any]
    """What the browser loads its attempts from."""
    has_previous: bool
    """Earlier runs have some of its evals or totals, so there is something to compare it with."""

    @classmethod
    def of(cls, run: BuiltRun, *, has_previous: bool) -> Self:
        snapshot = run.snapshot
        known = {*snapshot.known_eval_ids, *(row.id for row in snapshot.rows)}
        return cls(
            key=run.key,
            experiment_id=snapshot.experiment_id,
            agent=snapshot.agent,
            model=snapshot.model,
            start=snapshot.start,
            started_at=snapshot.started_at,
            completed_at=snapshot.completed_at,
            record={key: value for key, value in snapshot.record.items() if key != "knownEvalIds"},
            experiment=snapshot.experiment,
            producer=snapshot.producer,
            extras=snapshot.extras,
            reported=snapshot.reported,
            settings=settings_of(snapshot),
            labels=snapshot.labels,
            source_path=snapshot.source_path,
            rows=snapshot.rows,
            known_evals=max(len(known), snapshot.known_eval_count),
            figures=run.built.figures,
            folder_rates=with_subfolders(run.built.folder_rates, snapshot.rows),
            list_source=run.list_source,
            has_previous=has_previous,
        )

    @property
    def origin(self) -> Origin | None:
        return origin_in(self.extras)

    def name(self, locale: str = "en") -> str | None:
        return name_in_locale(self.record.get("name"), locale)


@dataclass(frozen=True, eq=False)
class PageExperiment:
    id: str
    group: str
    runs: Sequence[PageRun]
    """The newest first."""
    current_runs: Sequence[PageRun]
    """Those that give an eval its newest result, or a benchmark its totals."""
    repeats: int
    rows: Sequence[Row]
    known_evals: int
    figures: Figures
    folder_rates: Mapping[str, Estimate | None]
    reported: Mapping[str, Any]
    summary: Mapping[str, Any]
    """As in its `summary.json`."""

    @property
    def newest(self) -> PageRun:
        return self.runs[0]


@dataclass(frozen=True)
class PageSelection:
    experiments: Mapping[str, PageExperiment]
    groups: Mapping[str, Sequence[PageExperiment]]
    """Each group's experiments, the best first."""
    warnings: Sequence[SelectionWarning]


def with_subfolders(rates: Mapping[str, Estimate | None], rows: Sequence[Row]) -> Mapping[str, Estimate | None]:
    """A folder's row counts what the list that it links to shows."""
    return pass_rates_by_folder(rows, with_subfolders=True) if any(map(folder_of, rates)) else rates
