"""What `evalpress evals` lists."""

from collections.abc import Callable
from difflib import get_close_matches
from typing import NamedTuple

from evalpress.errors import CorruptFileError, EvalpressError
from evalpress.format.rows import Row, with_answer, with_question
from evalpress.query.finding.difficulty import EvalLine, eval_lines
from evalpress.query.former_names import full_benchmark_name
from evalpress.query.ranking.contenders import contenders_of
from evalpress.query.selection import SelectedExperiment, Selection
from evalpress.settings import Settings
from evalpress.store.snapshots import Attempt
from evalpress.wording import some

FILTERS: dict[str, Callable[[EvalLine], bool]] = {
    "failed": lambda line: bool(line.graded) and not line.passed,
    "passed": lambda line: line.rate == 1,
    "suspects": lambda line: line.suspicion is not None,
}


class EvalTable(NamedTuple):
    benchmark: str
    experiments: list[str]
    lines: list[EvalLine]
    attempts: dict[tuple[str, str], Attempt]
    """By locator and eval id."""

    def attempt_of(self, row: Row) -> Attempt:
        return self.attempts[row.locator, row.id]


def eval_table(selection: Selection, benchmark: str | None, settings: Settings) -> EvalTable:
    """Each series is at its last step. Without a name, the selection must have only one benchmark with attempts."""
    experiments = [each for each in selection.experiments.values() if each.rows]
    benchmark = _benchmark_named(benchmark, sorted({name for each in experiments for name in each.benchmark_rows}))
    having = [each for each in experiments if benchmark in each.benchmark_rows]
    contenders = contenders_of(having, settings)
    last = {contenders[each.id].key: each for each in sorted(having, key=lambda it: contenders[it.id].step or 0)}
    chosen = [each for each in having if contenders[each.id].step is None or last[contenders[each.id].key] is each]
    attempts = {each.id: _attempts(each, benchmark) for each in chosen}
    lines = eval_lines({name: list(map(_full_row, own)) for name, own in attempts.items()})
    by_locator = {(each.locator, each.id): each for own in attempts.values() for each in own}
    return EvalTable(benchmark, list(attempts), lines, by_locator)


def _benchmark_named(name: str | None, known: list[str]) -> str:
    if not known:
        raise EvalpressError("These runs have totals only, so there are no evals to list. See `evalpress board`.")
    found = [each for each in known if name is None or each == full_benchmark_name(name, known)]
    if len(found) == 1:
        return found[0]
    if name is None:
        raise EvalpressError(f"Name one of the benchmarks: {some(known, 12)}.")
    close = get_close_matches(name, known, n=3) or known
    raise EvalpressError(f'No benchmark with attempts is called "{name}". Choose from {some(close, 12)}.')


def _attempts(experiment: SelectedExperiment, benchmark: str) -> list[Attempt]:
    ids = {row.id for row in experiment.benchmark_rows[benchmark]}
    return sorted((each for each in experiment.attempts() if each.id in ids), key=lambda attempt: attempt.id)


def _full_row(attempt: Attempt) -> Row:
    row = attempt.row
    try:
        events = None if row.question and (row.answer or row.outcome != "failed") else attempt.events()
    except CorruptFileError:
        return row
    return with_answer(with_question(row, events), events)
