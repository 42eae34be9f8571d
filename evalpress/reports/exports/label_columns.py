"""A run's labels as columns of a table."""

from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress

from evalpress.format.runs.labels import LabelError, checked_label
from evalpress.query.finding.vocabulary import LABEL
from evalpress.store.snapshots import Snapshot


def label_cells(run: Snapshot, other_columns: Collection[str]) -> dict[str, str]:
    """Without the settings that could not be read back as labels, such as a prompt of several lines."""
    cells: dict[str, str] = {}
    for name, value in run.labels.items():
        with suppress(LabelError):
            cells |= {} if name in (*other_columns, "benchmark") else {LABEL + name: checked_label(name, value)}
    return cells


def label_columns(rows: Iterable[Mapping[str, object]]) -> list[str]:
    return sorted({name for row in rows for name in row if name.startswith(LABEL)})
