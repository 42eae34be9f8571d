"""Checks of a guessed verdict against the rest of the table. A weak guess is never used in silence."""

import re
from collections import Counter
from dataclasses import replace
from itertools import combinations

from converter.authoring import Score, cells, column_names, some
from converter.formats.table.guess import is_call_flag
from converter.formats.table.row_reader import RowReader

# Beside a `passed`, a `success` is about the call, and a `result` may be the answer.
_VAGUE_VERDICTS = re.compile(r"(?:is)?success(?:ful)?|ok|(?:test)?result|outcome|grade|judge?ment")
_RATE = re.compile(r"(?:total|overall|average)?(?:accuracy|(?:pass|success)(?:rate|pct))(?:pct|percent)?")
_COUNT = re.compile(r"(?:n|num|total)?(?:passed|correct)(?:count)?")
_GRADES = ("passed", "failed")


def check_verdicts(at: RowReader) -> None:
    """Raises `InputError` where the table itself speaks against the guess."""
    if "verdict" in at.mapping.columns or at.mapping.verdicts or at.run.options.regrades or at.choice.side_by_side:
        return
    if at.choice.call_status:
        name = at.choice.call_status
        cause = f'the column "{name}" may say only that each call ended, so nothing is graded.'
        at.run.warn(f'{cause} If it is the verdict, give --map "verdict={name}".')
    if "verdict" in at.choice.fields:
        _check_rivals(at, at.choice.fields["verdict"][0])


def _check_rivals(at: RowReader, chosen: str) -> None:
    def kind(name: str) -> tuple[int, bool]:
        return name.count("."), bool(_VAGUE_VERDICTS.fullmatch(column_names.key(name.rpartition(".")[2])))

    taken = {name for columns in at.choice.fields.values() for name in columns}
    rivals = [
        name
        for name, column in at.survey.columns.items()
        if name not in taken
        and "verdict" in column_names.fields_of(name.rpartition(".")[2])
        and column.holds_verdicts
        and kind(name) == kind(chosen)
    ]
    if is_call_flag(chosen):
        headlines = (column for name, column in at.choice.scores.items() if _is_headline(name))
        rivals += [column for column in headlines if at.survey.columns[column].holds_verdicts]
    if found := _disagreement(at, [(chosen, rival) for rival in rivals]):
        cause = f'the columns "{found[0]}" and "{found[1]}" could each be the verdict, and they disagree here.'
        raise at.table.error(f'{cause} Choose one, as in --map "verdict={chosen}".', at.position)


def _is_headline(score: str) -> bool:
    return column_names.score_rank(score) < column_names.score_rank("")


def _disagreement(at: RowReader, pairs: list[tuple[str, str]]) -> tuple[str, str] | None:
    """Leaves the reader at the row in which the two columns differ."""
    for _ in at if pairs else ():
        for pair in pairs:
            if {cells.verdict_of(at.flat.get(name)) for name in pair} == set(_GRADES):
                return pair
    return None


def settle_scores(at: RowReader, kinds: dict[str, Score]) -> dict[str, Score]:
    """Without a verdict column, the first score of 0 and 1 decides, unless it is first only by the alphabet."""
    binary = [name for name, kind in kinds.items() if kind.right_or_wrong is None]
    if "verdict" in at.choice.fields or at.mapping.scores is not None or at.run.options.regrades or not binary:
        return kinds
    if _is_headline(binary[0]) or not _disagreement(
        at, list(combinations((at.choice.scores[name] for name in binary), 2))
    ):
        return kinds
    cause = f"the scores {some(binary)} could each be the verdict, and they disagree, so nothing is graded."
    at.run.warn(f"{cause} Choose one, as in --metric {binary[0]}.")
    return {name: replace(kind, right_or_wrong=False) for name, kind in kinds.items()}


def check_totals(at: RowReader, kinds: dict[str, Score]) -> None:
    """Raises `InputError` if the file states a pass rate or a count of passes, and the guess gives another."""
    is_told = "verdict" in at.mapping.columns or at.mapping.scores is not None or at.mapping.verdicts
    binary = [at.choice.scores[name] for name, kind in kinds.items() if kind.right_or_wrong is None]
    chosen = next(iter(at.choice.fields.get("verdict") or binary), None)
    if is_told or chosen is None or at.run.options.regrades or at.choice.side_by_side:
        return
    others = {column_names.key(name) for name in at.choice.scores.values() if name != chosen}
    stated = {
        label: next(iter(values))
        for label, values in at.table.stated.items()
        if len(values) == 1 and _is_of_passes(label) and column_names.key(label) not in others
    }
    counts = Counter(cells.verdict_of(at.flat.get(chosen)) for _ in at) if stated else Counter()
    if stated and not any(_agrees(label, value, counts) for label, value in stated.items()):
        label, value = next(iter(stated.items()))
        cause = (
            f'it gives "{label}" as {value}, but by the column "{chosen}" {counts["passed"]} of {counts.total()} pass.'
        )
        raise at.table.error(f'{cause} Name the verdict with --map verdict=COLUMN, even if it is "{chosen}".')


def _is_of_passes(label: str) -> bool:
    return bool(_RATE.fullmatch(column_names.key(label)) or _COUNT.fullmatch(column_names.key(label)))


def _agrees(label: str, value: str, counts: Counter[str | None]) -> bool:
    """A rate may be rounded or cut, in percent, and of all rows or only the graded ones."""
    passed, figures = counts["passed"], cells.readings(value.rstrip("% ")).values()
    if _COUNT.fullmatch(column_names.key(label)) and passed in figures:
        return True
    decimals = re.search(r"[.,](\d+)", value)
    margin = 1e-6 + (0.01 if "/" in value else 10.0 ** -(len(decimals[1]) if decimals else 0))
    graded = passed + counts["failed"]
    rates = [passed / rows for rows in (counts.total(), counts.total() - counts["skipped"], graded) if rows]
    return any(
        abs(figure - rate * 100) < margin or abs(figure - rate) < min(margin, 0.051)
        for figure in figures
        for rate in rates
    )
