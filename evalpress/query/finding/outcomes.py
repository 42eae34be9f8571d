"""Fields that tell how an attempt went. A slice by one would decide its own rate, so they give counts."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from evalpress.query.finding.vocabulary import META, SCORE, Value, is_of_run, values_of
from evalpress.query.pairs import Count, Pair
from evalpress.store.snapshots import Attempt

_GRADES = ("verdict", "grader_verdict", "reason", "exam_score")
_DOINGS = ("answer", "tool", "duration_ms", "output_tokens", "cost_usd", "estimated_cost_usd", "locator")
"""What the model did, which two runs share only by chance."""
_FAILURES = ("failed", "errored")


class ValueCount(NamedTuple):
    label: str
    counts: list[Count]
    """One for each side or experiment."""


def count_of(attempts: Iterable[Attempt]) -> Count:
    outcomes = Counter(each.outcome for each in attempts)
    return Count(outcomes.total(), sum(outcomes[each] for each in _FAILURES))


def is_of_outcome(field: str, experiments: Iterable[Iterable[Attempt]]) -> bool:
    """A grade, or a field that only failures have, or that just the passes have. Give it whole experiments."""
    if field in _GRADES or field.startswith(SCORE):
        return True
    if is_of_run(field):
        return False
    found = ({(each.outcome, bool(values_of(each, field))) for each in attempts} for attempts in experiments)
    kinds = {kind for own in found if any(has for _, has in own) for kind in own}
    passes, failures = ({has for outcome, has in kinds if outcome in some} for some in (("passed",), _FAILURES))
    return (passes == {False} and True in failures) or (passes == {True} and failures == {False})


def values_of_questions(pair: Pair, field: str) -> dict[str, list[Value]] | None:
    """By each eval's key, its values on either side. None if the field is of the outcome, or the sides differ in it."""
    sides = attempts_of(pair)
    if field in _DOINGS or is_of_outcome(field, sides):
        return None
    base, new = _by_eval(sides[0], field), _by_eval(sides[1], field)
    # Without pairs, nothing shows that a field is the question's and not the model's.
    for benchmark in pair.unpaired_benchmarks if field.startswith(META) else ():
        for side, found in ((pair.base, base), (pair.new, new)):
            rows = side.benchmark_rows.get(benchmark, side.rows) if side else ()
            if len({frozenset(found[row.id]) for row in rows}) > 1:
                return None
    base = pair.pairing.keyed(base)
    if any(values and new.get(key) and set(values) != set(new[key]) for key, values in base.items()):
        return None
    return {key: new.get(key) or base.get(key, []) for key in base | new}


def attempts_of(pair: Pair) -> tuple[list[Attempt], list[Attempt]]:
    return list(pair.base.attempts()) if pair.base else [], list(pair.new.attempts())


def _by_eval(attempts: Sequence[Attempt], field: str) -> dict[str, list[Value]]:
    evals: dict[str, list[Value]] = {}
    for attempt in attempts:
        own = evals.setdefault(attempt.id, [])
        own += [value for value in values_of(attempt, field) if value not in own]
    return evals
