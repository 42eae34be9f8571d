"""The evals of one benchmark across its experiments: how hard each is, and which look wrong."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from evalpress.format.rows import Row
from evalpress.query.figures import by_eval, tally
from evalpress.query.same_questions import same_questions
from evalpress.query.stats import mean

Suspicion = Literal["same-wrong-answer", "weaker-pass"]
_FEWEST_AGREEING = 3
_FEWEST_IN_A_HALF = 2


class EvalLine(NamedTuple):
    key: str
    """Its id in the first experiment that has the question."""
    tries: dict[str, list[Row]]
    """By experiment."""
    passed: int
    """How many experiments passed it in any attempt."""
    graded: int
    rate: float | None
    """The mean of the experiments' pass rates on it."""
    suspicion: Suspicion | None = None
    evidence: Sequence[Row] = ()
    """An attempt of each experiment that gives rise to the suspicion."""


def eval_lines(rows: Mapping[str, Sequence[Row]]) -> list[EvalLine]:
    """The hardest first. `rows` are each experiment's, with their questions and answers."""
    found: dict[str, dict[str, list[Row]]] = defaultdict(dict)
    strengths = {}
    for (name, own), keys in zip(rows.items(), same_questions(rows.values()), strict=True):
        evals = by_eval(own)
        for eval_id, tries in evals.items():
            found[keys[eval_id]][name] = tries
        if rates := [rate for tries in evals.values() if (rate := tally(tries).rate) is not None]:
            strengths[name] = mean(rates)
    lines = [_line(key, tries, strengths) for key, tries in found.items()]
    return sorted(lines, key=lambda line: (line.rate is None, round(line.rate or 0, 12), -line.graded, line.key))


def _line(key: str, tries: dict[str, list[Row]], strengths: Mapping[str, float]) -> EvalLine:
    rates = {name: rate for name, own in tries.items() if (rate := tally(own).rate) is not None}
    passed = sum(rate > 0 for rate in rates.values())
    line = EvalLine(key, tries, passed, len(rates), mean(list(rates.values())) if rates else None)
    if agreeing := _same_wrong_answer([tries[name] for name, rate in rates.items() if not rate], len(rates)):
        return line._replace(suspicion="same-wrong-answer", evidence=agreeing)
    if weaker := _weaker_that_pass(rates, strengths):
        passes = [next(row for row in tries[name] if row.outcome == "passed") for name in weaker]
        return line._replace(suspicion="weaker-pass", evidence=passes)
    return line


def _same_wrong_answer(failing: list[list[Row]], graded: int) -> list[Row]:
    """Most experiments fail it with one answer. Where that is the target, the grader is in doubt, and not the eval."""
    by_answer: dict[int, list[Row]] = defaultdict(list)
    for tries in failing:
        wrong = [row for row in tries if row.outcome == "failed" and row.answer not in (0, row.target)]
        for answer, _ in Counter(row.answer for row in wrong).most_common(1):
            by_answer[answer].append(next(row for row in wrong if row.answer == answer))
    most = max(by_answer.values(), key=len, default=[])
    return most if len(most) >= _FEWEST_AGREEING and 2 * len(most) > graded else []


def _weaker_that_pass(rates: Mapping[str, float], strengths: Mapping[str, float]) -> list[str]:
    """All of the stronger half fail it, and at least half of the weaker half pass it."""
    ordered = sorted(strengths[name] for name in rates)
    middle = (ordered[len(ordered) // 2] + ordered[(len(ordered) - 1) // 2]) / 2 if ordered else 0
    stronger, weaker = ([name for name in rates if sign * (strengths[name] - middle) > 1e-12] for sign in (1, -1))
    passing = [name for name in weaker if rates[name] > 0]
    is_odd = min(len(stronger), len(passing)) >= _FEWEST_IN_A_HALF and 2 * len(passing) >= len(weaker)
    return passing if is_odd and not any(rates[name] for name in stronger) else []
