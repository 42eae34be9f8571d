"""Runs a report's commands on the site's own results. They are parsed as the terminal's are, and reach no shell."""

import shlex
from collections.abc import Callable
from dataclasses import dataclass
from difflib import get_close_matches
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import click
from click.core import ParameterSource

from evalpress import wording
from evalpress.commands import board, compare, evals, show
from evalpress.commands.charted import chart_options, plot_asked
from evalpress.commands.compared import compared_asked
from evalpress.errors import EvalpressError
from evalpress.format.locators import parse_locator
from evalpress.query.finding.conditions import Where
from evalpress.query.ranking.plots import Reading
from evalpress.query.results import Results
from evalpress.query.targets import Targets
from evalpress.reports.attempt_report import ARTIFACT_FLAGS
from evalpress.reports.board_formats import board_value
from evalpress.reports.comparisons.comparison_words import pooled_sentence
from evalpress.reports.figure_style import FigureStyle
from evalpress.store.reader import only_attempt
from evalpress.store.snapshots import Attempt
from site_builder.pages.charts.chart_layout import ChartLayout
from site_builder.pages.reports import block_tables
from site_builder.pages.reports.block_cards import attempt_card, comparison_cards
from site_builder.pages.reports.evidence import Evidence
from site_builder.pages.site import SiteModel

_COMMANDS: dict[str, click.Command] = {
    "board": board.command,
    "compare": compare.command,
    "chart": click.command("chart")(chart_options(lambda **_: None)),
    "evals": evals.command,
    "show": show.command,
}
_REACHING_OUT = ("root", "history", "history_branch", "output", "base_url", "redact")
_Options = dict[str, Any]


class Block(NamedTuple):
    """A macro of macros/blocks.html, and what it shows."""

    macro: str
    content: Any


@dataclass(frozen=True)
class Blocks:
    model: SiteModel
    results: Results

    def block(self, command: str) -> Block:
        name, options = _parsed(command)
        if options.get("style") == "value":
            return Block("value", self.value(command))
        if options.pop("style", "table") not in ("table", "markdown") or options.pop("as_json"):
            raise EvalpressError("a block is shown as the page shows it. Leave out --format and --json.")
        make: Callable[[_Options], Block] = getattr(self, f"_{name}")
        try:
            return make(options)
        except click.ClickException as error:
            raise EvalpressError(error.format_message()) from error

    def value(self, command: str) -> tuple[str, str]:
        _, options = _parsed(command)
        if options.pop("style", None) != "value" or options.pop("as_json"):
            raise EvalpressError("a value in the text is a `board` with --format value.")
        style, evidence = _figure_style(options), self._evidence(options)
        leaderboards, (found,) = board.boards_asked(self._targets, self.model.settings, may_be_several=False, **options)
        text = board_value(found, style).strip()
        return text, block_tables.board_table(leaderboards, found, style, evidence).rows[0][-1].link

    def attempt(self, name: str, experiments: tuple[str, ...] = (), eval_ids: tuple[str, ...] = ()) -> Attempt:
        if found := show.attempts_asked(self._targets, name, experiments, eval_ids):
            return found[0] if len(found) == 1 else only_attempt(name, found)
        known = [row.locator for run in self.results.snapshots for row in run.rows]
        locator = parse_locator(name)
        near = [each for each in known if sum(map(str.__ne__, each, locator)) <= 2]
        advice = f"Did you mean {wording.some(near, 3)}?" if near else "If it is no locator, put it in backticks."
        raise EvalpressError(f"no attempt that the report can see has the locator {locator}. {advice}")

    @property
    def _targets(self) -> Targets:
        return Targets(Path(), self.results)

    def _evidence(self, options: _Options) -> Evidence:
        return Evidence(self.model, Where.of(options["where"], self.results.snapshots))

    def _board(self, options: _Options) -> Block:
        style, evidence = _figure_style(options), self._evidence(options)
        leaderboards, boards = board.boards_asked(self._targets, self.model.settings, may_be_several=True, **options)
        return Block("tables", [block_tables.board_table(leaderboards, each, style, evidence) for each in boards])

    def _chart(self, options: _Options) -> Block:
        style, title, evidence = FigureStyle(options.pop("percent")), options.pop("title"), self._evidence(options)
        leaderboards, plot = plot_asked(self._targets, self.model.settings, **options)

        def file_of(reading: Reading) -> str:
            name = reading.contender.experiment_id
            own = partial(evidence.of_figure, leaderboards, name, reading.measure)
            return evidence.of_run(reading.run) if reading.run else own()

        return Block("drawing", ChartLayout(self.model.pens, file_of, style).chart(plot, title))

    def _compare(self, options: _Options) -> Block:
        full = options.pop("full")
        found = compared_asked(self._targets, self.model.settings, **options)
        if found.failures:
            raise EvalpressError(" ".join(found.failures))
        if not found.pairs:
            raise EvalpressError("there is nothing to compare. Name two experiments.")
        pooled = [f"{found.pooled_title}, {pooled_sentence(each, str)}" for each in found.effects]
        notes = [*[f"Only the evals with {found.wanted}."] * bool(found.wanted), *pooled]
        return Block("comparisons", (notes, comparison_cards(found, Evidence(self.model, found.wanted), full=full)))

    def _evals(self, options: _Options) -> Block:
        full = options.pop("full") or options["top"] is not None
        table, lines = evals.evals_asked(self._targets, self.model.settings, **options)
        if not lines:
            raise EvalpressError(f"no eval of {table.benchmark} is among the {options['only']}. Leave out --only.")
        return Block("tables", [block_tables.evals_table(table, lines, full=full)])

    def _show(self, options: _Options) -> Block:
        full, step, name = options.pop("full"), options.pop("step"), options["name"]
        kinds = [kind for kind in ARTIFACT_FLAGS if options.pop(kind)]
        if name and show.names_an_attempt(name, self._targets):
            attempt = self.attempt(name, options["experiments"], options["evals"])
            return Block("attempt", attempt_card(attempt, kinds, Evidence(self.model), full=full))
        if kinds:
            raise EvalpressError(f"{ARTIFACT_FLAGS[kinds[0]]} needs an attempt, as in: show @1x7f3q9k")
        shown = show.shown_asked(self._targets, self.model.settings, **options)
        if shown.field or shown.is_counted:
            tables = list(block_tables.breakdown_tables(shown, step, Evidence(self.model, shown.wanted), full=full))
            if not tables:
                raise EvalpressError("nothing was graded or scored here, so there is nothing to break down.")
            return Block("tables", tables)
        _, benchmark = show.target_or_benchmark(name, self._targets, self.model.settings)
        options.pop("by")
        return self._board(options | {"step": step} | ({"name": None, "columns": [benchmark]} if benchmark else {}))


def _figure_style(options: _Options) -> FigureStyle:
    return FigureStyle(options.pop("percent", False), options.pop("decimals", None), options.pop("error", None))


def _parsed(text: str) -> tuple[str, _Options]:
    """A command's name and options, less those that would reach beyond the site."""
    lexer = shlex.shlex(text.replace("\\\n", " "), posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    lexer.whitespace += "\N{NO-BREAK SPACE}"  # As pasted from a web page.
    try:
        words = list(lexer)
    except ValueError as error:
        raise EvalpressError(f"the command cannot be read ({str(error).lower()}). Check its quotes.") from error
    name, *arguments = words[words[:1] == ["evalpress"] :] or [""]
    if name not in _COMMANDS:
        near = get_close_matches(name, _COMMANDS, 1)
        advice = f"Did you mean {near[0]}?" if near else f"It takes {wording.some(list(_COMMANDS))}."
        raise EvalpressError(f'a block has no command "{name}". {advice}')
    try:
        context = _COMMANDS[name].make_context(name, arguments, help_option_names=[])
    except click.ClickException as error:
        raise EvalpressError(error.format_message()) from error
    for option in (each for each in _COMMANDS[name].params if each.name in _REACHING_OUT):
        if context.get_parameter_source(option.name or "") is ParameterSource.COMMANDLINE:
            flags = "/".join((*option.opts, *option.secondary_opts))
            raise EvalpressError(f"a block reads only the site's own masked results. Leave out {flags}.")
    return name, {key: value for key, value in context.params.items() if key not in _REACHING_OUT}
