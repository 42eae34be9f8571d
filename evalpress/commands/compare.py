import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from evalpress.commands.compared import compared_asked
from evalpress.commands.output_file import opened_output
from evalpress.commands.redact_option import masker_for, redact_option
from evalpress.commands.selection_options import (
    Command,
    base_url_option,
    by_option,
    selection_options,
    where_option,
)
from evalpress.errors import EvalpressError
from evalpress.query.gates import Limit
from evalpress.query.targets import Targets
from evalpress.reports.breakdown_report import (
    paired_breakdown_markdown,
    paired_breakdown_summary,
    paired_breakdown_text,
)
from evalpress.reports.comparisons.comparison_markdown import COMMENT_BYTES, SUMMARY_BYTES, comparisons_markdown, fitted
from evalpress.reports.comparisons.comparison_report import comparison_report
from evalpress.reports.comparisons.comparison_words import pooled_sentence
from evalpress.reports.json_summaries import difference_summary, pair_summary
from evalpress.reports.markdown_text import code_span
from evalpress.reports.report_masking import ReportMasking
from evalpress.reports.text import INDENT, dim, section, wrapped
from evalpress.settings import find_root, load_settings
from evalpress.terminal import print_json, warn


def _rate(_context: click.Context, _option: click.Parameter, text: str | None) -> float | None:
    if text is None:
        return None
    try:
        rate = float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except ValueError:
        rate = -1
    if not 0 <= rate <= 1:
        raise click.BadParameter(f'"{text}" is not a rate. Give it as in 0.8 or 80%.')
    return rate


def _limits(_context: click.Context, _option: click.Parameter, texts: tuple[str, ...]) -> tuple[Limit, ...]:
    limits = []
    for text in texts:
        name, _, amount = text.rpartition("=")
        try:
            value = float(amount[:-1]) / 100 if amount.endswith("%") else float(amount)
        except ValueError:
            value = math.nan
        if not (name and math.isfinite(value)):
            raise click.BadParameter(f'"{text}" is not NAME=NUMBER, as in f1=0.8, piqa:acc=60% or cost=0.05.')
        limits.append(Limit(name, value, amount.endswith("%"), text))
    return tuple(limits)


def _limit_option(flag: str, help: str) -> Callable[[Command], Command]:
    return click.option(flag, multiple=True, callback=_limits, metavar="NAME=VALUE", help=f"{help} Repeatable.")


@click.command("compare")
@click.argument("names", metavar="[BASE] [NEW]", nargs=-1)
@selection_options
@where_option
@by_option
@click.option(
    "--history",
    type=click.Path(path_type=Path),
    metavar="ROOT",
    help="Look for the previous run in this root too. It need not exist yet.",
)
@click.option("--history-branch", metavar="NAME", help="The same, in a results branch that is read from git.")
@click.option(
    "--format",
    "style",
    type=click.Choice(["table", "markdown", "json"]),
    default="table",
    show_default=True,
    help="Markdown suits a pull request or a job's summary.",
)
@click.option("--json", "as_json", is_flag=True, help="The same as --format json.")
@click.option("--full", is_flag=True, help="Do not shorten long lists.")
@base_url_option
@redact_option
@click.option("--metric", metavar="NAME", help="Judge this measure, and not each benchmark's headline.")
@click.option("--benchmark", "benchmarks", multiple=True, metavar="NAME", help="Judge only this one. Repeatable.")
@click.option("--same-benchmark", is_flag=True, help="Pair the evals of two groups by their ids.")
@click.option("--fail-on-regression", is_flag=True, help="Exit with 1 if the test says worse.")
@click.option("--max-broken", type=click.IntRange(min=0), metavar="N", help="Exit with 1 if more than N evals broke.")
@click.option("--min-pass-rate", callback=_rate, metavar="RATE", help="Exit with 1 if NEW passes less: 0.8 or 80%.")
@_limit_option("--min-score", "Exit with 1 if NEW's measure is below this.")
@_limit_option("--max-score", "Exit with 1 if NEW's measure is above this.")
@_limit_option("--max-drop", "Exit with 1 if the measure got worse by more than this.")
def command(
    root: Path | None, style: str, as_json: bool, full: bool, base_url: str | None, redact: bool | None, **asked: Any
) -> None:
    """Compare two experiments or runs on the evals that both have, and gate CI on the result.

    \b
    evalpress compare quiz/small quiz/large              two experiments
    evalpress compare quiz/small@2026-03-02 quiz/small~0 two runs; paths work too
    evalpress compare main-results pr-results            two roots, experiment by experiment
    evalpress compare engine=main engine=fixes           the experiments that agree on every other label
    evalpress compare quiz/small                         its newest run, against the standing before it
    evalpress compare                                    the same for each experiment
    """
    settings, style = load_settings(), "json" if as_json else style
    masker = masker_for(style, redact, settings)
    found = compared_asked(Targets(find_root(root, settings)), settings, **asked)
    pairs, slices, field, wanted, effects, gates = found[:6]
    masking = ReportMasking(masker, found.runs)
    failures = list(map(masking.sentence, found.failures))
    base_url = settings.base_url if base_url is None else base_url  # An empty one asks for no links.
    if style == "json":
        summaries = [{**pair_summary(pair), "failedGates": found.unjudged + gates.failures(pair)} for pair in pairs]
        for summary, own in zip(summaries, slices, strict=True):
            summary |= {"by": paired_breakdown_summary(field, own)} if field else {}
            summary |= {"pooledEffect": list(map(difference_summary, effects))} if found.is_factor else {}
        print_json(summaries[0] if found.is_single else summaries)
    elif style == "markdown":
        parts = [
            f"Only the evals with {code_span(masking.value(str(wanted)))}.\n\n" * bool(wanted),
            *(
                f"**{found.pooled_title}**, {pooled_sentence(each, lambda name: code_span(masking.name(name)))}\n\n"
                for each in effects
            ),
            comparisons_markdown(pairs, base_url, masking, full=full, failed_gates=failures),
            *(
                paired_breakdown_markdown(pair, field, own, masking, full=full)
                for pair, own in zip(pairs, slices, strict=True)
            ),
        ]
        with opened_output(None) as file:
            file.write(fitted("".join(parts), SUMMARY_BYTES if full else COMMENT_BYTES))
    else:
        reports = [dim(f"Only the evals with {wanted}.")] * bool(wanted)
        for pair, own in zip(pairs, slices, strict=True):
            breakdown = paired_breakdown_text(field, own, full=full)
            reports.append("\n".join(filter(None, (comparison_report(pair, base_url, full=full), breakdown))))
        pooled = [line for each in effects for line in wrapped(_capitalized(pooled_sentence(each)), INDENT)]
        click.echo("\n\n".join(filter(None, [*reports, "\n".join(section(found.pooled_title, pooled)[1:])])))
    for doubt in (doubt for pair in pairs for doubt in gates.doubts(pair)):
        warn(masking.sentence(doubt))
    if failures:
        raise EvalpressError("\n       ".join(failures))


def _capitalized(text: str) -> str:
    return text[:1].upper() + text[1:]
