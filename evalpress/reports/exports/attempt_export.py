"""One row for each attempt."""

from collections.abc import Iterable, Iterator, Sequence

from evalpress.format.rows import Row
from evalpress.query.figures import attempt_scores
from evalpress.query.finding.passages import searchable
from evalpress.query.finding.vocabulary import COLUMNS, DETAILS, columns_of, flags_of, meta_of
from evalpress.query.selection import Part
from evalpress.reports.exports.label_columns import label_cells, label_columns
from evalpress.reports.exports.table_files import Cell
from evalpress.store.snapshots import Attempt, Snapshot

SCORE_PREFIX = "score:"
FULL_COLUMNS = ("question", "answer", "target", "grader_verdict", "tags", "notes")


def attempt_columns(parts: Sequence[Part], *, full: bool = False) -> list[str]:
    scores = sorted({SCORE_PREFIX + score.name for part in parts for row in part.rows for score in row.scores})
    labels = label_columns(label_cells(part.snapshot, COLUMNS) for part in parts if part.rows)
    if not full:
        return [*COLUMNS, *scores, *labels]
    meta = {name for part in parts for attempt in part.attempts() for name in meta_of(attempt.record)}
    flags = {name for part in parts if part.rows for name in flags_of(part.snapshot)}
    return [*COLUMNS, *scores, *FULL_COLUMNS, *sorted(meta), *sorted(flags), *labels]


def attempt_cells(parts: Iterable[Part], *, full: bool = False) -> Iterator[dict[str, Cell]]:
    """Without what was not measured. Only `full` reads more than the rows."""
    for part in parts:
        found = map(_full_cells, part.attempts()) if full else (_cells(part.snapshot, row) for row in part.rows)
        labels = label_cells(part.snapshot, COLUMNS)
        for cells in found:
            yield {column: cell for column, cell in {**cells, **labels}.items() if cell is not None}


def _cells(snapshot: Snapshot, row: Row) -> dict[str, Cell]:
    return {**columns_of(snapshot, row), **{SCORE_PREFIX + name: value for name, value in attempt_scores(row).items()}}


def _full_cells(attempt: Attempt) -> dict[str, Cell]:
    names = ("reason", "description", "question", "answer", "target", "grader_verdict")
    texts = {name: DETAILS[name](attempt) or None for name in names}
    review = {"tags": attempt.review.tags or None, "notes": searchable(DETAILS["note"](attempt)) or None}
    return {
        **_cells(attempt.snapshot, attempt.row),
        **texts,
        **review,
        **meta_of(attempt.record),
        **flags_of(attempt.snapshot),
    }
