"""One row for each measure."""

from collections.abc import Iterable, Iterator

from evalpress.query.selection import SelectedExperiment
from evalpress.reports.exports.label_columns import label_cells
from evalpress.reports.exports.table_files import Cell

TOTAL_COLUMNS = ("experiment", "model", "series", "step", "benchmark", "measure", "value", "stderr", "n", "source")


def total_cells(
    experiments: Iterable[SelectedExperiment], *, with_start: bool = False, with_interval: bool = False
) -> Iterator[dict[str, Cell]]:
    """`with_start` adds `started_at`, which tells an experiment's runs apart."""
    for experiment in experiments:
        run = experiment.newest
        who = (experiment.id, run.model, *(run.checkpoint or (None, None)))
        of_parts = (label_cells(part.snapshot, TOTAL_COLUMNS).items() for part in experiment.parts[1:])
        labels = dict(sorted(set(label_cells(run, TOTAL_COLUMNS).items()).intersection(*of_parts)))
        for each in sorted(experiment.measures.all, key=lambda each: (each.benchmark, each.source, each.name)):
            cells = (*who, each.benchmark, each.name, each.value, each.stderr, each.n, each.source)
            ends = dict(zip(("low", "high"), each.interval() or (), strict=False)) if with_interval else {}
            yield (
                dict(zip(TOTAL_COLUMNS, cells, strict=True))
                | ends
                | ({"started_at": run.started_at} if with_start else {})
                | labels
            )
