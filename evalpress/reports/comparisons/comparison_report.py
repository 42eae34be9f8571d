"""A comparison for the terminal."""

from click import style

from evalpress.query.pairs import Pair
from evalpress.reports.comparisons.comparison_words import (
    DIFFERENCE_HEADINGS,
    difference_rows,
    explanation,
    figure_rows,
    findings,
    headline,
    score_rows,
    sides_of,
)
from evalpress.reports.experiment_report import ran
from evalpress.reports.tables import MOST_LISTED, Column, attempt_list, more, short_name, table
from evalpress.reports.text import INDENT, bold, facts, line, section, wrapped

_COLOURS = {"Better": "green", "Worse": "red"}


def comparison_report(pair: Pair, base_url: str | None, *, full: bool) -> str:
    sides, word = sides_of(pair), headline(pair)
    rows = [] if pair.counts else [*figure_rows([*sides.values()]).items(), *score_rows([*sides.values()]).items()]
    settings = {name: " → ".join(line(value) or "(not set)" for value in both) for name, both in pair.settings.items()}
    lines = [
        f"{style(word, fg=_COLOURS.get(word), bold=True)}  {bold(pair.new.id)}",
        *wrapped("\n".join(explanation(pair)), INDENT),
        "",
        *facts({name: f"{line(side.id)}, {ran(side)}" for name, side in sides.items()}),
        *facts({"Commits": pair.commits and (pair.commits.url or pair.commits.label)}),
        *_differences(pair, full),
        *[""] * bool(rows),
        *table(
            Column("", [short_name(name) for name, _ in rows], is_text=True),
            *(Column(name, [cells[index] for _, cells in rows]) for index, name in enumerate(sides)),
        ),
        *section("Settings that differ", facts(settings)),
    ]
    for heading, found in findings(pair):
        items = [(each.row, INDENT.join(filter(None, (each.shares, each.row.reason)))) for each in found]
        lines += section(heading, attempt_list(items, base_url, full=full))
    return "\n".join(lines)


def _differences(pair: Pair, full: bool) -> list[str]:
    if not (rows := difference_rows(pair)):
        return []
    shown = rows if full else rows[:MOST_LISTED]
    names, measures, *figures, judgements = zip(*shown, strict=True)
    columns = [
        Column(DIFFERENCE_HEADINGS[0], list(map(short_name, names)), is_text=True),
        Column(DIFFERENCE_HEADINGS[1], list(map(short_name, measures)), is_text=True),
        Column(DIFFERENCE_HEADINGS[-1], judgements, is_text=True),
        *map(Column, DIFFERENCE_HEADINGS[2:-1], figures),
    ]
    return ["", *table(*columns), *more(len(rows) - len(shown))]
