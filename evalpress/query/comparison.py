"""What changed between two runs' verdicts, on the evals that both have."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from evalpress.format.rows import Row
from evalpress.query.figures import by_eval, figures_of, tally, values_by_eval
from evalpress.query.measure_names import PASS_RATE
from evalpress.query.measures.difference import Difference, Judgement, paired_difference, unpaired_difference
from evalpress.query.measures.headline import Metric
from evalpress.query.measures.measure import computed_measures
from evalpress.query.same_questions import asked_in, pairing_of
from evalpress.query.stats import Estimate, mean
from evalpress.store.snapshots import Snapshot

_NO_SETTINGS = ("model", "benchmark", "date", "repeat", "experiment")
"""Labels that a comparison names anyway, or that only say which run it is."""


@dataclass(frozen=True)
class VerdictChanges:
    graded: int
    """How many evals were graded in both."""
    fixed: list[str]
    broke: list[str]
    improved: list[str]
    """Passed in both, in a larger share of their attempts now; `worsened` in a smaller."""
    worsened: list[str]
    added: list[str]
    missing: list[str]
    not_graded: list[str]
    """In both, but skipped or ungraded in one."""
    now_errored: list[str]
    """Passed in neither: they failed before and have only errors now. `now_failed` is the reverse."""
    now_failed: list[str]

    @property
    def left_out(self) -> int:
        return len(self.added) + len(self.missing) + len(self.not_graded)


@dataclass(frozen=True)
class Comparison(VerdictChanges):
    """What `compare` gives."""

    pass_rate: Difference | None

    @property
    def difference(self) -> Estimate | None:
        """New minus base. None if no eval was graded in both."""
        return self.pass_rate.estimate if self.pass_rate else None

    @property
    def base_rate(self) -> float | None:
        """On the paired evals alone, as is `new_rate`."""
        return self.pass_rate.base if self.pass_rate else None

    @property
    def new_rate(self) -> float | None:
        return self.pass_rate.new if self.pass_rate else None

    @property
    def judgement(self) -> Judgement:
        return (self.pass_rate.judgement if self.pass_rate else None) or "within noise"

    @property
    def p_value(self) -> float | None:
        return self.pass_rate.p_value if self.pass_rate else None

    @property
    def too_few(self) -> bool:
        """So few evals are paired that no change could be told from noise."""
        return self.pass_rate is None or self.pass_rate.is_too_few


def compare(base: Iterable[Row], new: Iterable[Row]) -> Comparison:
    """The pass rates of any two sets of rows, as one benchmark."""
    sides, metric = (list(base), list(new)), Metric("", PASS_RATE, "higher", "rate")
    pairing = pairing_of(*({"": asked_in(rows)} for rows in sides))
    before, after = pairing.keyed(by_eval(sides[0])), by_eval(sides[1])
    difference = paired_difference(metric, values_by_eval(before, PASS_RATE), values_by_eval(after, PASS_RATE))
    if pairing.unpaired:
        rates = [each for rows in sides for each in computed_measures("", figures_of(rows)) if each.name == PASS_RATE]
        difference = unpaired_difference(metric, *rates) if len(rates) == 2 else None
    return Comparison(**vars(verdict_changes(before, after)), pass_rate=difference)


def verdict_changes(before: Mapping[str, Sequence[Row]], after: Mapping[str, Sequence[Row]]) -> VerdictChanges:
    passes = values_by_eval(before, PASS_RATE), values_by_eval(after, PASS_RATE)
    shared = sorted(before.keys() & after.keys())
    rates = {
        name: (mean(passes[0][name]), mean(passes[1][name]))
        for name in shared
        if name in passes[0] and name in passes[1]
    }
    unpassed = {
        name: (tally(before[name]).outcome, tally(after[name]).outcome) for name in rates if rates[name] == (0, 0)
    }
    return VerdictChanges(
        graded=len(rates),
        fixed=[name for name, (was, now) in rates.items() if was == 0 < now],
        broke=[name for name, (was, now) in rates.items() if now == 0 < was],
        improved=[name for name, (was, now) in rates.items() if 0 < was < now],
        worsened=[name for name, (was, now) in rates.items() if 0 < now < was],
        added=sorted(after.keys() - before.keys()),
        missing=sorted(before.keys() - after.keys()),
        not_graded=[name for name in shared if name not in rates],
        now_errored=[name for name, outcomes in unpassed.items() if outcomes == ("failed", "errored")],
        now_failed=[name for name, outcomes in unpassed.items() if outcomes == ("errored", "failed")],
    )


def settings_of(snapshot: Snapshot) -> dict[str, Any]:
    """How a snapshot was run, as flat names such as `flags.temperature`."""
    producer = " ".join(
        str(snapshot.producer[key]) for key in ("name", "version", "commit") if key in snapshot.producer
    )
    settings = {"agent": snapshot.agent, "model": snapshot.model, **snapshot.experiment, "producer": producer}
    return {name: value for name, value in _flattened(settings, "") if value not in (None, "")}


def differing_settings(base: Snapshot, new: Snapshot) -> dict[str, tuple[Any, Any]]:
    before, after = (_with_labels(run) for run in (base, new))
    return {name: (before.get(name), after.get(name)) for name in before | after if before.get(name) != after.get(name)}


def _with_labels(run: Snapshot) -> dict[str, Any]:
    settings = settings_of(run)
    own = (name for name in run.labels if name not in _NO_SETTINGS and f"flags.{name}" not in settings)
    return {f"label.{name}": run.labels[name] for name in own} | settings


def _flattened(values: Mapping[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
    for key, value in values.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value
