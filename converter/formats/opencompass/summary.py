"""The summary table: a row for each data set and metric, and a column for each model."""

from dataclasses import dataclass, field

from converter.authoring import Run, Source, csv_header, csv_rows, frames, is_number, some

_COLUMNS = ["dataset", "version", "metric", "mode"]


@dataclass
class Summary:
    """Of one model."""

    figures: dict[tuple[str, str], float] = field(default_factory=dict)
    """By data set and metric."""
    settings: dict[str, str] = field(default_factory=dict)
    """Each data set's mode, and its version, which is a hash of its prompt's settings."""
    groups: set[str] = field(default_factory=set)
    """The rows without a version."""


def is_summary(source: Source) -> bool:
    return set(csv_header(source, _COLUMNS)) > set(_COLUMNS)


def _without_scores(file: Source, rows: list[dict[str, str]]) -> list[str]:
    """Columns that someone has added beside the models', such as one of remarks."""
    columns = [name for row in rows[:1] for name in row if name not in _COLUMNS]
    scored = [name for name in columns if any(is_number(frames.grade(row[name], file)) for row in rows)]
    return [name for name in columns if scored and name not in scored]


def read_summaries(files: list[Source], run: Run) -> dict[str | None, Summary]:
    """By model. A resumed run has several files, of which the later stands."""
    summaries: dict[str | None, Summary] = {}
    for file in files:
        rows = list(csv_rows(file, _COLUMNS, run))
        remarks = _without_scores(file, [row for _, row in rows])
        if remarks:
            run.note(f"Left out the columns without scores: {some(remarks)}.")
        for line, row in rows:
            dataset, version, metric, mode = (" ".join(row.pop(name).split()) for name in _COLUMNS)
            for model, cell in row.items():
                if model in remarks or (value := frames.grade(cell.strip(" %"), file)) is None:
                    continue
                if not is_number(value):
                    raise file.error(f'"{cell}" is not a score such as 66.67. Use the file as it was written.', line)
                summary = summaries.setdefault(model, Summary())
                summary.figures[dataset, metric] = value
                if version == "-":
                    summary.groups.add(dataset)
                else:
                    summary.settings |= {f"{dataset}/version": version, f"{dataset}/mode": mode}
    return summaries
