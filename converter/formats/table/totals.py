"""A table of totals as runs without attempts: one for each model, checkpoint, number of shots and date."""

from typing import Any

from converter.authoring import (
    DeclaredSnapshot,
    Json,
    Run,
    Table,
    cells,
    column_names,
    experiment_id,
    is_pooled,
    plural,
    present,
    shortened,
    some,
    undated,
    unguard,
)
from converter.formats.table.column_map import ColumnMap
from converter.formats.table.exported import exported_labels
from converter.formats.table.guess import Choice
from converter.formats.table.row_reader import RowReader
from converter.formats.table.runs import step_of
from converter.formats.table.survey import Survey
from converter.formats.table.totals_layout import RUN_ROLES, TotalsLayout, ValueColumn, parts_of

_UNNAMED_MEASURE = "score"


class TotalsReader:
    def __init__(self, table: Table, survey: Survey, layout: TotalsLayout, mapping: ColumnMap, run: Run) -> None:
        self._layout, self.survey = layout, survey
        self._at = RowReader(table, survey, Choice({role: [name] for role, name in layout.roles.items()}), mapping, run)
        self._runs: dict[tuple[object, ...], tuple[DeclaredSnapshot, dict[tuple[object, object], Json]]] = {}
        self._signed: dict[tuple[object, ...], bool] = {}
        self._mark = self._decimal_mark()

    @property
    def table(self) -> Table:
        return self._at.table

    def convert(self, sheet: str | None) -> None:
        """`sheet` tells the table from the others in its workbook."""
        group = "/".join(filter(None, (undated(self.table.source.stem) or "evals", undated(sheet or ""))))
        if not self._layout.is_export:
            self._tell_guess()
        left_out = []
        for at in self._at:
            columns = [column for column in self._layout.values if not cells.is_missing(at.flat.get(column.name))]
            has_failed = cells.verdict_of(at.raw("status")) in ("failed", "errored")
            if has_failed and not any(any(cells.readings(parts_of(at.flat[it.name])[0]).values()) for it in columns):
                columns = []  # Its zeros are no measurements.
            if not columns:
                left_out.append(self._row_name(has_failed=has_failed))
            elif has_failed:
                at.warn("status", f"has figures, which are kept, though {self._row_name(has_failed=True)}.")
            for column in columns:
                self._add(column, group)
        if left_out:
            self._at.run.note(f"Left out {plural(len(left_out), 'row')} without figures: {some(left_out, 10)}.")
        for snapshot, totals in self._runs.values():
            snapshot.totals = list(totals.values())

    def _row_name(self, *, has_failed: bool) -> str:
        at = self._at
        name = next(filter(None, map(at.label, (*RUN_ROLES[:4], "benchmark"))), self.table.place(at.position))
        cause = shortened(" ".join((at.label("error") or at.label("status") or "").split()), 80)
        return f"{name} failed ({cause})" if has_failed else name

    def _settings(self) -> dict[str, str]:
        found = {name: cells.text_of(self._at.flat.get(name)).strip() for name in self._layout.settings}
        return {column_names.snake(name): value for name, value in found.items() if value}

    def _add(self, column: ValueColumn, group: str) -> None:
        at = self._at
        labels = exported_labels(at) if self._layout.is_export else {}
        identity = (column.model, *map(at.label, RUN_ROLES), *labels.items(), *self._settings().items())
        if identity not in self._runs:
            self._runs[identity] = self._declare(column, group, labels), {}
        snapshot, totals = self._runs[identity]
        benchmark = column.benchmark or self._label("benchmark")
        measure = column.measure or self._label("measure") or _UNNAMED_MEASURE
        if (benchmark, measure) in totals and self._layout.is_export:
            # An export has a row for each source. The one that ranked is kept.
            if at.label("source") != ("reported" if is_pooled(measure) else "attempts"):
                return
        elif (benchmark, measure) in totals:
            cause = f"it is a second {measure} of {snapshot.experiment_id} on {benchmark or group}."
            raise self.table.error(f"{cause} Remove one, or tell them apart by a step or a date.", at.position)
        value, stderr = self._figures(column, (benchmark, measure))
        totals[benchmark, measure] = present(
            benchmark=None if benchmark == snapshot.experiment_id.rpartition("/")[0] else benchmark,
            measure=measure,
            value=value,
            stderr=stderr,
            n=at.field("n", cells.count_of),
            direction=column.direction,
        )

    def _declare(self, column: ValueColumn, group: str, labels: dict[str, str]) -> DeclaredSnapshot:
        at, is_export = self._at, self._layout.is_export
        experiment, agent, series = map(self._label, ("experiment", "agent", "series"))
        model = column.model or self._label("model")
        if experiment and (is_export or ("/" in experiment and model is None)):
            full_id = experiment
        else:
            full_id = experiment_id(group, *dict.fromkeys((agent, model, experiment, series)))
        subject = next((role for role in ("model", "experiment", "agent") if role in self._layout.roles), None)
        if subject and not (model or experiment or agent or series):
            cause = f'it has nothing in the column "{self._layout.roles[subject]}". Fill it in, or remove the row.'
            raise self.table.error(cause, at.position)
        return at.run.snapshot(
            experiment_id=full_id, agent=agent or "table", model=model, started_at=at.moment("started_at"),
            series=series, step=at.field("step", step_of), shots=at.field("shots", cells.count_of), separate=True,
            configuration=self._settings() or None,
            verbatim=is_export, labels=labels, guessed=["benchmark"] * (full_id.rpartition("/")[0] == group),
        )  # fmt: skip

    def _label(self, role: str) -> str | None:
        label = self._at.label(role)
        return unguard(label) if label and self._layout.is_export and self.table.is_text else label

    def _figures(self, column: ValueColumn, measure: tuple[object, ...]) -> tuple[float | None, float | None]:
        """A percent sign on the value, its error or the heading holds for both, which are stored as fractions."""
        at = self._at
        value, *rest = parts_of(at.flat.get(column.name))
        spread = rest[0] if rest else at.flat.get(column.stderr or "")
        is_percent = column_names.is_percentage(column.name) or any("%" in str(part) for part in (value, spread))
        figure = at.parsed(column.name, value, lambda cell: self._number(cell, is_percent))
        stderr = at.parsed(column.stderr or column.name, spread, lambda cell: self._number(cell, is_percent))
        if (is_percent or abs(figure or 0) > 1) and self._signed.setdefault(measure, is_percent) != is_percent:
            cause = f'only some values in the column "{column.name}" have a percent sign. Give it to all or to none.'
            raise self.table.error(cause, at.position)
        if rest:
            at.run.note("What follows ± is read as a standard error.")
        return figure, stderr

    def _number(self, cell: Any, is_percent: bool) -> float:
        number = cells.number_of(cell, self._mark)
        return float(f"{number / 100:.15g}") if is_percent and "%" not in str(cell) else number

    def _decimal_mark(self) -> str | None:
        """The user's, else the one that the values show."""
        names = [name for column in self._layout.values for name in (column.name, column.stderr) if name]
        found = (cells.readings(part) for at in self._at for name in names for part in parts_of(at.flat.get(name)))
        marks = {mark for mark, word in cells.MARKS.items() if word == self._at.mapping.decimal}
        marks = marks or {mark for each in found if len(each) == 1 for mark in each}
        return self.table.usual_mark if not marks else marks.pop() if len(marks) == 1 else None

    def _tell_guess(self) -> None:
        run, roles, values = self._at.run, self._layout.roles, self._layout.values
        used = {
            *roles.values(),
            *self._layout.settings,
            *(name for column in values for name in (column.name, column.stderr)),
        }
        rest = [name for name, column in self._at.survey.columns.items() if column.filled and name not in used]
        pairs = (*roles.items(), *(("setting", name) for name in self._layout.settings))
        read = ", ".join(f"{role}={name}" for role, name in pairs)
        left_out = f" Left out: {some(rest, 10)}." if rest else ""
        names = some([column.name for column in values], 10)
        run.note(f"Read as totals: {read}, with values in {names}.{left_out} --table and --map change that.")
        unnamed = [column.name for column in values if not (column.measure or column.direction)]
        if unnamed and "measure" not in roles:
            run.note(f"Higher is taken as better in {some(unnamed)}. A heading that ends in ↓ says that lower is.")
