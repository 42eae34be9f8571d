"""A comparison and an attempt, as a report shows them."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from markupsafe import Markup

from evalpress import wording
from evalpress.commands.compared import Compared
from evalpress.fields import as_text, mapping
from evalpress.format.rows import reason_of
from evalpress.format.turns import answer_event, question_event
from evalpress.query.finding.breakdowns import PairedBreakdown
from evalpress.query.pairs import Pair
from evalpress.query.selection import SelectedExperiment
from evalpress.reports.artifact_report import artifact_report
from evalpress.reports.board_formats import row_title
from evalpress.reports.breakdown_report import MOST_SLICES, paired_rows
from evalpress.reports.comparisons import comparison_words as words
from evalpress.reports.tables import MOST_LISTED, Column
from evalpress.store.snapshots import Attempt
from evalpress.terminal_codes import without_terminal_codes
from site_builder.packs.prose.message_html import render_message
from site_builder.pages.reports.block_tables import BlockTable, table_of
from site_builder.pages.reports.evidence import Evidence, attempt_address

_LONGEST_TURN, _MOST_TURNS = 1200, 40


class ComparisonCard(NamedTuple):
    headline: str
    judgement: str
    sides: Sequence[tuple[str, str]]
    """Each one's name and page."""
    sentences: Sequence[str]
    link: str
    tables: Sequence[BlockTable]
    changes: Sequence[BlockTable]


class CardTurn(NamedTuple):
    speaker: str
    text: str
    """`Markup`, where it was worth styling."""


class AttemptCard(NamedTuple):
    outcome: str
    eval_id: str
    locator: str
    link: str
    run: tuple[str, str]
    reason: str
    turns: Sequence[CardTurn]
    left_out: str
    artifacts: Sequence[str]


def comparison_cards(found: Compared, evidence: Evidence, *, full: bool) -> list[ComparisonCard]:
    pairs = zip(found.pairs, found.slices, strict=True)
    return [_comparison_card(pair, found.field, breakdown, evidence, full) for pair, breakdown in pairs]


def attempt_card(attempt: Attempt, kinds: Sequence[str], evidence: Evidence, *, full: bool) -> AttemptCard:
    """The question and the answer. With `events`, all the turns between them too."""
    events, extras = attempt.events() or [], dict(attempt.extras)
    ends = {question_event(events), answer_event(events)}
    turns = list(_turns([each for at, each in enumerate(events) if "events" in kinds or at in ends]))
    speakers, hidden = {speaker for speaker, _ in turns}, len(list(_turns(events))) - len(turns)
    if not full and len(turns) > _MOST_TURNS:
        turns, hidden = [*turns[: _MOST_TURNS - 1], turns[-1]], hidden + len(turns) - _MOST_TURNS
    turns = [
        *[("Question", _text(extras.get("input")))] * ("User" not in speakers),
        *turns,
        *[("Answer", _text(extras.get("answer")))] * ("Model" not in speakers),
        ("Expected", _text(extras.get("target"))),
    ]
    outcome, title = attempt.outcome, evidence.model.leaderboards.contenders[attempt.snapshot.experiment_id].title
    return AttemptCard(
        outcome,
        attempt.id,
        attempt.locator,
        attempt_address(attempt.locator) + "?tab=source" * ("sources" in kinds),
        (title, evidence.of_run(attempt.snapshot)),
        "" if outcome == "passed" else _shortened(reason_of(attempt.record, attempt.review.verdict), full),
        [CardTurn(speaker, _styled(_shortened(text, full))) for speaker, text in turns if text],
        f"{hidden:,} more {'turn is' if hidden == 1 else 'turns are'} in the whole attempt." if hidden else "",
        [without_terminal_codes(artifact_report(attempt, it, full=full)) for it in kinds if it in ("trace", "diff")],
    )


def _comparison_card(pair: Pair, field: str, by: PairedBreakdown, evidence: Evidence, full: bool) -> ComparisonCard:
    link, tables = evidence.of_pair(pair), []
    if rows := words.difference_rows(pair):
        links = [evidence.of_pair(pair, benchmark=row[0]) for row in rows]
        names = evidence.model.leaderboards
        rows = [[names.title_of(row[0]), names.label_of(row[1]), *row[2:]] for row in rows]
        tables.append(_table("", words.DIFFERENCE_HEADINGS, rows, links, 2, None if full else MOST_LISTED))
    headings, rows = paired_rows(field, by)
    if rows:
        links = [evidence.of_pair(pair, by=field)] * len(rows)
        tables.append(_table("", headings, rows, links, 1 + bool(by.slices), None if full else MOST_SLICES))
    changes = [
        _table(
            heading,
            ("Eval", "Reason", "Tries"),
            [[each.row.id, each.row.reason, each.shares] for each in changed],
            [attempt_address(each.row.locator) for each in changed],
            2,
            None if full else MOST_LISTED,
        )
        for heading, changed in words.findings(pair)
    ]
    is_rerun = pair.base is not None and pair.base.id == pair.new.id
    sides = [(_title(it, evidence, is_rerun), evidence.of_attempts(it, "")) for it in words.sides_of(pair).values()]
    benchmarks = [evidence.model.leaderboards.title_of(each.metric.benchmark) for each in pair.differences]
    headline = words.headline(pair) + f" on {benchmarks[0]}" if len(benchmarks) == 1 else words.headline(pair)
    sentences = words.explanation(pair, str)
    return ComparisonCard(headline, pair.judgement or "", sides, sentences, link, tables, changes)


def _title(side: SelectedExperiment, evidence: Evidence, is_rerun: bool) -> str:
    who = evidence.model.leaderboards.contenders[side.id]
    return row_title(who.title, who.step) + f", {wording.moment(side.newest.start)}" * is_rerun


def _table(
    title: str, headings: Sequence[str], rows: Sequence[Sequence[str]], links: list[str], texts: int, most: int | None
) -> BlockTable:
    columns = [
        Column(name, [row[at] for row in rows[:most]], is_text=at < texts or name == "Judgement")
        for at, name in enumerate(headings)
    ]
    return table_of(title, columns, links[:most], len(rows), linked=("Eval",))


def _turns(events: Sequence[Mapping[str, Any]]) -> Iterator[tuple[str, str]]:
    for event in events:
        if event.get("type") == "message":
            role = mapping(event.get("evalpress")).get("role") or event.get("role")
            yield "Model" if role == "assistant" else as_text(role).capitalize(), _text(event.get("text"))
        elif event.get("type") == "action.called":
            yield f"Call of {as_text(event.get('name'))}", _text(event.get("input"))
        elif event.get("type") == "action.result":
            yield "Result", _text(event.get("output"))


def _text(value: object) -> str:
    return "" if value is None else as_text(value[0] if isinstance(value, list) and len(value) == 1 else value)


def _shortened(text: str, full: bool) -> str:
    """An answer's end matters as much as its start."""
    text, half = without_terminal_codes(text), _LONGEST_TURN // 2
    if full or len(text) <= _LONGEST_TURN + 200:
        return text
    return f"{text[:half].rpartition(' ')[0] or text[:half]}\n\n[…]\n\n{text[-half:].partition(' ')[2] or text[-half:]}"


def _styled(text: str) -> str:
    return Markup(html) if (html := render_message(text)) else text
