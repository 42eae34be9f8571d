"""`--where`: which attempts to keep."""

import math
import operator
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from evalpress import wording
from evalpress.errors import EvalpressError
from evalpress.fields import number_in
from evalpress.query.finding.outcomes import attempts_of, count_of, is_of_outcome, values_of_questions
from evalpress.query.finding.passages import searchable
from evalpress.query.finding.vocabulary import LABEL, Value, Vocabulary, is_of_run, run_values, values_of
from evalpress.query.former_names import heirs_in
from evalpress.query.pairs import Pair
from evalpress.query.selection import Part, SelectedExperiment, Selection
from evalpress.store.snapshots import Attempt, Snapshot

_CONDITION = re.compile(r"(.+?)\s*(!=|<=|>=|==?|<|>|~)\s*(.*)", re.DOTALL)
_DATE = re.compile(r"\d{4}-\d\d")
_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


class Condition(NamedTuple):
    field: str
    sign: str
    text: str

    def __str__(self) -> str:
        return "".join(self)

    def holds(self, values: Sequence[Value]) -> bool:
        """For any of the values; `!=` for all. `FIELD=` asks for no value."""
        if self.sign in ("=", "!="):
            return (any(map(self._equals, values)) if self.text else not values) == (self.sign == "=")
        if self.sign == "~":
            return any(self.text.casefold() in searchable(value).casefold() for value in values)
        is_before, limit = _ORDERS[self.sign], number_in(self.text)
        if limit is None:  # A date stands for all of its times.
            return any(isinstance(each, str) and is_before(each[: len(self.text)], self.text) for each in values)
        return any(number is not None and is_before(number, limit) for number in map(number_in, values))

    def _equals(self, value: Value) -> bool:
        if isinstance(value, bool):
            return searchable(value) == self.text.lower()
        if (ends := _range_in(self.text)) and (number := number_in(value)) is not None:
            return ends[0] <= number < ends[1]
        return value == self.text if isinstance(value, str) else value == number_in(self.text)


def _range_in(text: str) -> tuple[float, float] | None:
    """`LOW..HIGH`, of which one may be left out."""
    start, dots, end = text.partition("..")
    if not dots or not (start or end):
        return None
    low, high = number_in(start) if start else -math.inf, number_in(end) if end else math.inf
    return None if low is None or high is None else (low, high)


def parse_condition(text: str) -> Condition:
    if not (parts := _CONDITION.fullmatch(text.strip())):
        raise EvalpressError(
            f'"{text}" is not a condition. Write FIELD=VALUE, or use !=, <, <=, >, >= or ~ (contains).'
        )
    condition = Condition(parts[1], parts[2].replace("==", "="), parts[3])
    if condition.sign in _ORDERS and number_in(condition.text) is None and not _DATE.match(condition.text):
        raise EvalpressError(f'"{text}": {condition.sign} needs a number, or a date such as 2026-03-01.')
    return condition


@dataclass(frozen=True)
class Where:
    """All must hold, but several `=` for one field are alternatives. It is false if there are none."""

    conditions: Sequence[Condition] = ()

    @classmethod
    def of(cls, texts: Iterable[str], snapshots: Iterable[Snapshot]) -> "Where":
        """A field that none of the runs has is an error."""
        runs = list(snapshots)
        vocabulary, conditions = Vocabulary(runs), list[Condition]()
        for name, sign, text in map(parse_condition, texts):
            is_id = name == "experiment" and sign in ("=", "!=") and all(run.experiment_id != text for run in runs)
            current = sorted(heirs_in(runs).get(text, [text])) if is_id else [text]
            conditions += [Condition(vocabulary.full_name(name), sign, each) for each in current]
        return cls(conditions)

    def __bool__(self) -> bool:
        return bool(self.conditions)

    def __str__(self) -> str:
        return " and ".join(" or ".join(map(str, group)) for group in self._groups())

    @property
    def is_of_runs(self) -> bool:
        """Then runs stay whole, and keep their totals."""
        return all(is_of_run(each.field) for each in self.conditions)

    def keeps(self, attempt: Attempt) -> bool:
        return self._holds(partial(values_of, attempt))

    def keeps_run(self, run: Snapshot) -> bool:
        """For conditions that are of runs."""
        return self._holds(partial(run_values, run))

    def experiment(self, experiment: SelectedExperiment) -> SelectedExperiment | None:
        """None if nothing of it is kept."""
        if self.is_of_runs:
            return self._whole_runs(experiment)
        kept = {(each.snapshot, each.id, each.attempt) for each in experiment.attempts() if self.keeps(each)}
        return experiment.only(lambda run, row: (run, *row[:2]) in kept) if kept else None

    def part(self, part: Part) -> Part:
        if self.is_of_runs:
            return part if self.keeps_run(part.snapshot) else part._replace(rows=[])
        kept = {(each.id, each.attempt) for each in part.attempts() if self.keeps(each)}
        return Part(part.snapshot, [row for row in part.rows if row[:2] in kept])

    def selection(self, selection: Selection) -> Selection:
        found = map(self.experiment, selection.experiments.values())
        return Selection({each.id: each for each in found if each}) if self else selection

    def only(self, is_kept: Callable[[str], bool]) -> "Where":
        """The conditions on some fields."""
        fields = set(filter(is_kept, {each.field for each in self.conditions}))
        return Where([each for each in self.conditions if each.field in fields])

    def of_outcome(self, selection: Selection) -> "Where":
        """The conditions whose slice can have no rate."""
        return self.only(lambda field: is_of_outcome(field, (it.attempts() for it in selection.experiments.values())))

    def pair(self, pair: Pair) -> Pair | None:
        """Whole runs and whole evals, by one rule for both sides. Conditions on the outcome give counts."""
        if (narrowed := self.only(is_of_run)._runs_of(pair)) is None or self.is_of_runs:
            return narrowed
        pair = narrowed
        values = {
            field: values_of_questions(pair, field)
            for field in {it.field for it in self.only(_is_of_attempt).conditions}
        }
        known = {field: each for field, each in values.items() if each is not None}
        of_questions, of_outcome = self.only(known.__contains__), self.only((values.keys() - known).__contains__)
        if known:
            keys = {key for key in next(iter(known.values())) if of_questions._holds(partial(_value_at, known, key))}
            if not keys:
                return None
            pair = pair.on(keys)
        if not of_outcome:
            return pair
        base, new = ([each for each in side if of_outcome.keeps(each)] for side in attempts_of(pair))
        keys = {*(pair.pairing.key(each.id) for each in base), *(each.id for each in new)}
        return replace(pair.on(keys), counts=(count_of(base), count_of(new))) if keys else None

    def nothing_kept(self, attempts: Iterable[Attempt], runs: Iterable[Snapshot]) -> str:
        """Says so, with the values that the first field does have."""
        field = self.conditions[0].field
        own = (
            (run_values(run, field) for run in runs) if is_of_run(field) else (values_of(it, field) for it in attempts)
        )
        there = sorted({searchable(value)[:40] for values in own for value in values})
        values = f" {field} is {wording.some(there, 8)}." if there else ""
        return f"No {'run' if field.startswith(LABEL) else 'attempt'} has {self}.{values}"

    def _runs_of(self, pair: Pair) -> Pair | None:
        """A side that has no such run stays whole, so that a condition can choose among pairs."""
        if not self:
            return pair
        base, new = pair.base and self._whole_runs(pair.base), self._whole_runs(pair.new)
        return replace(pair, base=base or pair.base, new=new or pair.new) if base or new else None

    def _whole_runs(self, experiment: SelectedExperiment) -> SelectedExperiment | None:
        parts = [part for part in experiment.parts if self.keeps_run(part.snapshot)]
        totals = [each for each in experiment.totals if self.keeps_run(each[0])]
        if (len(parts), len(totals)) == (len(experiment.parts), len(experiment.totals)):
            return experiment
        known = len({row.id for part in parts for row in part.rows})
        if not (known or totals):
            return None
        return replace(experiment, parts=parts or [Part(totals[0][0], [])], totals=totals, known_evals=known)

    def _groups(self) -> list[list[Condition]]:
        groups: defaultdict[object, list[Condition]] = defaultdict(list)
        for each in self.conditions:
            groups[each.field if each.sign == "=" else each].append(each)
        return list(groups.values())

    def _holds(self, values: Callable[[str], Sequence[Value]]) -> bool:
        return all(any(each.holds(values(each.field)) for each in group) for group in self._groups())


def _is_of_attempt(field: str) -> bool:
    return not is_of_run(field)


def _value_at(values: dict[str, dict[str, list[Value]]], key: str, field: str) -> list[Value]:
    return values[field][key]
