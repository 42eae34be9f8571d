"""Which experiment, and which run of it, each row belongs to."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable
from datetime import datetime, time, timedelta
from itertools import islice, pairwise
from typing import NamedTuple

from converter.authoring import DeclaredSnapshot, cells, column_names, experiment_id, step_in, undated
from converter.formats.table.row_reader import RowReader

LONGEST_PAUSE = timedelta(hours=6)
_SAMPLE_ROWS = 20_000


class Subject(NamedTuple):
    benchmark: str | None
    experiment: str | None
    agent: str | None
    model: str | None


def step_of(cell: object) -> int:
    """`1000`, `2k`, `step1000` or `checkpoint-1000`."""
    word = cells.word_of(cell)
    step = step_in(word if word[:1].isalpha() else f"step{word}" if word.endswith("k") else "")
    return cells.count_of(cell) if step is None else step


class Runs:
    def __init__(self, reading: RowReader, sheet: str | None) -> None:
        """`sheet` tells the table from the others in its workbook."""
        self._at, self._sheet, self._fields = reading, sheet, reading.choice.fields
        self._heading = reading.choice.heading
        self._day = None if undated(self._heading) else reading.run.time_in_name(self._heading)
        self._snapshots: dict[tuple[Subject, str | None, datetime | None, object], DeclaredSnapshot] = {}
        self._shots = self._column_of(column_names.SHOTS, cells.count_of)
        self._step = self._column_of(column_names.CHECKPOINT, step_of)
        if "run" in self._fields and "run" not in reading.mapping.columns and self._runs_are_own():
            del self._fields["run"]
        if "started_at" in self._fields and "started_at" not in reading.mapping.columns and self._times_are_own():
            self._fields["time"] = self._fields.pop("started_at")
        if "id" in self._fields and "id" not in reading.mapping.columns and (section := self._section_of_ids()):
            self._fields["id"] = [section, *self._fields["id"]]
        self._experiment_is_group = self._experiments_have_several_subjects()
        is_split_by_pauses = "time" in self._fields and self._fields.keys().isdisjoint(("run", "started_at"))
        self._starts = self._starts_after_pauses() if is_split_by_pauses else {}

    def _column_of(self, pattern: str, parse: Callable[[object], int]) -> str:
        """Empty text, unless there is a column of that name whose values can be read so."""
        columns = self._at.survey.columns
        name = column_names.matching(pattern, columns)
        if name is None or name in self._at.choice.used:
            return ""
        try:
            for cell in columns[name].examples.values():
                parse(cell)
        except cells.CellError:
            return ""
        return name

    def _subject(self) -> Subject:
        subject = Subject(*map(self._at.label, Subject._fields))
        return subject._replace(model=self._heading) if self._heading and not self._day else subject

    def _section_of_ids(self) -> str:
        """The column within whose values the ids start again, if there is one."""
        name = self._column_of(column_names.SECTION, lambda _: 0)
        seen: dict[int, tuple[str, int]] = {}
        for at in islice(self._at, _SAMPLE_ROWS if name else 0):
            section, question = cells.text_of(at.flat.get(name)).strip(), at.label("input")
            first = seen.setdefault(
                hash((self._subject(), at.label("run"), at.label("started_at"), at.label("id"))),
                (section, hash(question)),
            )
            if section and first[0] and section != first[0] and (question is None or hash(question) != first[1]):
                return name
        return ""

    def _runs_are_own(self) -> bool:
        """Whether the column names each attempt, as a tracing tool's run id does, and not a run of several evals."""
        runs: set[int] = set()
        evals: set[int] = set()
        for at in islice(self._at, _SAMPLE_ROWS):
            if (run := hash(at.label("run"))) in runs:
                return False
            runs.add(run)
            evals.add(hash(at.label("id") or at.label("input")))
        return len(evals) > 2

    def _times_are_own(self) -> bool:
        """Whether the time is each attempt's. A run's start is shared by its rows, and its evals recur under others."""
        at = self._at
        times: dict[tuple[Subject, str | None], set[datetime]] = defaultdict(set)
        first_times: dict[int, datetime] = {}
        rows, recurs = 0, False
        for _ in islice(at, _SAMPLE_ROWS):
            if moment := at.moment("started_at"):
                run = (self._subject(), at.label("run"))
                times[run].add(moment)
                recurs |= first_times.setdefault(hash((run, at.label("id") or at.label("input"))), moment) != moment
                rows += 1
        moments = [moment for each in times.values() for moment in each]
        are_days = all(moment.astimezone(at.run.options.zone).time() == time() for moment in moments)
        is_shared = len(moments) == len(times) or (recurs and len(moments) * 2 <= rows)
        return not (are_days or is_shared)

    def _experiments_have_several_subjects(self) -> bool:
        """Then an `experiment` is what we call a benchmark."""
        if "experiment" not in self._fields or self._fields.keys().isdisjoint(("model", "agent")):
            return False
        subjects = {self._subject() for _ in self._at}
        return len({subject[:2] for subject in subjects}) < len(subjects)

    def _starts_after_pauses(self) -> dict[Subject, list[datetime]]:
        """The rows may be in any order, so each hour's first and last time are gathered first."""
        hours: dict[Subject, dict[float, tuple[datetime, datetime]]] = defaultdict(dict)
        for at in self._at:
            if moment := at.moment("time"):
                spans, hour = hours[self._subject()], moment.timestamp() // 3600
                first, last = spans.get(hour, (moment, moment))
                spans[hour] = (min(first, moment), max(last, moment))
        starts = {}
        for subject, spans in hours.items():
            ordered = sorted(spans.values())
            pauses = pairwise(ordered)
            starts[subject] = [ordered[0][0], *(new[0] for old, new in pauses if new[0] - old[1] > LONGEST_PAUSE)]
        return starts

    def snapshot(self) -> DeclaredSnapshot:
        """That of the current row."""
        at, subject = self._at, self._subject()
        name, start = at.label("run"), self._day or at.moment("started_at")
        if starts := self._starts.get(subject):
            moment = at.moment("time")
            start = starts[bisect_right(starts, moment) - 1] if moment else self._latest_start(subject, starts[0])
        self._warn_of_gaps(subject, start)
        shots = at.parsed(self._shots, at.flat.get(self._shots), cells.count_of) if self._shots else None
        step = at.parsed(self._step, at.flat.get(self._step), step_of) if self._step else None
        identity = (subject, name, None if name else start, (shots or 0, step))
        if identity not in self._snapshots:
            self._snapshots[identity] = self._declare(subject, name)
        snapshot = self._snapshots[identity]
        snapshot.shots, snapshot.step = shots, step
        if start:
            snapshot.started_at = min(start, at.run.time(snapshot.started_at or start))
        if end := at.moment("completed_at"):
            snapshot.completed_at = max(end, at.run.time(snapshot.completed_at or end))
        return snapshot

    def _latest_start(self, subject: Subject, default: datetime) -> datetime:
        return next((start for each, _, start, _ in reversed(self._snapshots) if each == subject and start), default)

    def _warn_of_gaps(self, subject: Subject, start: datetime | None) -> None:
        for field, value in zip((*Subject._fields, "started_at"), (*subject, start), strict=True):
            if value is None and field in self._fields:
                cause = f'has nothing in the column "{self._fields[field][0]}"'
                self._at.warn(field, f"{cause}. Such rows make a run of their own.")

    def _declare(self, subject: Subject, name: str | None) -> DeclaredSnapshot:
        run, (benchmark, experiment, agent, model) = self._at.run, subject
        group = benchmark or undated(self._at.table.source.stem) or "evals"
        sheet = undated(self._sheet or "") or None
        if experiment and self._experiment_is_group:
            full_id = experiment_id(f"{benchmark or ''}/{experiment}", agent, model)
        elif experiment and "/" in experiment and not benchmark and experiment != model:
            full_id = experiment
        elif experiment or agent or model:
            group = f"{group}/{sheet}" if sheet and not benchmark and self._at.mapping.sheet is None else group
            full_id = experiment_id(group, *([experiment] if experiment else [agent, model]))
        else:
            full_id = experiment_id(group, sheet)
        guessed = ["benchmark"] * (not benchmark and full_id.rpartition("/")[0] == group and "/" not in group)
        snapshot = run.snapshot(
            experiment_id=full_id, agent=agent or "table", model=model, separate=True, guessed=guessed
        )
        snapshot.experiment = {"flags": {"run": name}} if name else {}
        if self._fields.keys().isdisjoint(("started_at", "time")):
            snapshot.started_at = run.time_in_name(name or "") or run.time_in_name(self._sheet or "")
        return snapshot
