"""Slices as tables, Markdown and JSON."""

from collections.abc import Sequence
from itertools import chain, groupby

from evalpress import wording
from evalpress.fields import Json
from evalpress.query.finding.breakdowns import PairedBreakdown, Slice
from evalpress.query.finding.outcomes import ValueCount, attempts_of
from evalpress.query.measure_names import label_of
from evalpress.query.pairs import Count, Pair
from evalpress.reports.comparisons.comparison_words import DIFFERENCE_HEADINGS, difference_cells
from evalpress.reports.json_summaries import difference_summary, measure_summary, sides_summary
from evalpress.reports.markdown_text import code_span, markdown_table, table_code_span
from evalpress.reports.report_masking import ReportMasking
from evalpress.reports.tables import Column, more, short_name, table
from evalpress.reports.text import INDENT, line, section, wrapped

MOST_SLICES = 60
_NO_PAIRED_RATE = "It tells how attempts went, or differs between the runs, so it has counts, and no rate or test."
_Counted = tuple[str, str, Count]
"""A value, an experiment, and its attempts with that value."""


def slices_text(field: str, slices: Sequence[Slice], *, full: bool) -> str:
    lines = []
    for metric, group in groupby(slices, key=lambda each: each.metric):
        found = list(group)
        shown = found if full else found[:MOST_SLICES]
        heading = f"{metric.benchmark} by {field}" if metric.benchmark else f"By {field}"
        rows = table(*slice_columns(field, shown), label=int(len({each.experiment_id for each in shown}) > 1))
        lines += section(heading, [*rows, *more(len(found) - len(shown))])
    return "\n".join(lines[1:]) or "Nothing was graded or scored here, so there is nothing to break down."


def slices_summary(field: str, slices: Sequence[Slice]) -> Json:
    return {"field": field, "slices": list(map(_slice_summary, slices)), "counts": []}


def counted(experiments: Sequence[str], counts: Sequence[ValueCount]) -> list[_Counted]:
    return [(label, name, it) for label, each in counts for name, it in zip(experiments, each, strict=True) if it[0]]


def count_columns(field: str, shown: Sequence[_Counted], is_one: bool) -> list[Column]:
    return [
        Column(short_name(field), [short_name(label) for label, _, _ in shown], is_text=True),
        Column("Experiment", ["" if is_one else line(name) for _, name, _ in shown], is_text=True),
        Column("Attempts", [f"{count.attempts:,}" for _, _, count in shown]),
        Column("Failures", [f"{count.failures:,}" for _, _, count in shown]),
    ]


def counts_text(field: str, experiments: Sequence[str], counts: Sequence[ValueCount], *, full: bool) -> str:
    found, is_one = counted(experiments, counts), len(experiments) == 1
    shown = found if full else found[:MOST_SLICES]
    columns = table(*count_columns(field, shown, is_one), label=0 if is_one else 1)
    return "\n".join(section(f"By {field}", [*columns, *more(len(found) - len(shown))])[1:])


def counts_summary(field: str, experiments: Sequence[str], counts: Sequence[ValueCount]) -> Json:
    found = [{"value": label, "experiment": name, **it._asdict()} for label, name, it in counted(experiments, counts)]
    return {"field": field, "slices": [], "counts": found}


def paired_breakdown_text(field: str, breakdown: PairedBreakdown, *, full: bool) -> str:
    headings, rows = paired_rows(field, breakdown)
    shown, last = rows if full else rows[:MOST_SLICES], len(headings) - 1
    # The judgement comes early, since a narrow terminal gives up the last columns.
    texts = [0] if breakdown.counts else [0, 1, last]
    order = [*texts, *(at for at in range(last + 1) if at not in texts)]
    columns = (Column(headings[at], [short_name(row[at]) for row in shown], is_text=at in texts) for at in order)
    remark = wrapped(_NO_PAIRED_RATE, INDENT) if breakdown.counts else []
    return "\n".join(section(f"By {field}", [*remark, *table(*columns), *more(len(rows) - len(shown))]))


def paired_breakdown_markdown(
    pair: Pair, field: str, breakdown: PairedBreakdown, masking: ReportMasking, *, full: bool
) -> str:
    headings, rows = paired_rows("Value", breakdown)
    if not (shown := rows if full else rows[:MOST_SLICES]):
        return ""
    labels, texts = (
        masking.values_of(field, [row[0] for row in shown], chain(*attempts_of(pair))),
        1 + bool(breakdown.slices),
    )
    cells = (
        [*map(table_code_span, (label, *map(masking.name, row[1:texts]))), *row[texts:]]
        for label, row in zip(labels, shown, strict=True)
    )
    rest = f"\nAnd {len(rows) - len(shown):,} more.\n" * (len(rows) > len(shown))
    title = f"{code_span(masking.name(pair.new.id))} by {code_span(masking.name(field))}"
    remark = f"{_NO_PAIRED_RATE}\n\n" * bool(breakdown.counts)
    return f"\n**{title}**\n\n{remark}{markdown_table(headings, cells, texts)}\n{rest}"


def paired_breakdown_summary(field: str, breakdown: PairedBreakdown) -> Json:
    return {
        "field": field,
        "slices": [{"value": each.label, **difference_summary(each.difference)} for each in breakdown.slices],
        "counts": [{"value": label, **sides_summary(counts)} for label, counts in breakdown.counts],
    }


def slice_columns(field: str, slices: Sequence[Slice]) -> list[Column]:
    metric, unit = slices[0].metric, slices[0].metric.unit
    is_one = len({each.experiment_id for each in slices}) == 1
    changes = [each.from_rest for each in slices]
    ends = [[end for end in (each.low, each.high) if end is not None] if each else [] for each in changes]
    return [
        Column(short_name(field), [short_name(each.label) for each in slices], is_text=True),
        Column("Experiment", ["" if is_one else line(each.experiment_id) for each in slices], is_text=True),
        Column("Evals", [f"{each.evals:,}" for each in slices]),
        Column(
            short_name(label_of(metric.name)),
            [wording.figure(each.measure.value if each.measure else None, unit) for each in slices],
        ),
        Column(
            "95% interval",
            [wording.figure_range(each.measure.interval() if each.measure else None, unit) for each in slices],
        ),
        Column("Against the rest", [wording.change(each.mean, unit) if each else "" for each in changes]),
        Column("95% interval", [" to ".join(wording.change(end, unit) for end in each) for each in ends]),
    ]


def _slice_summary(each: Slice) -> Json:
    rest = each.from_rest
    return {
        "value": each.label,
        "experiment": each.experiment_id,
        "benchmark": each.metric.benchmark,
        "evals": each.evals,
        "attempts": each.attempts,
        "measure": each.measure and measure_summary(each.measure, each.measure.interval()),
        "difference": rest and {"mean": rest.mean, "low": rest.low, "high": rest.high},
    }


def paired_rows(heading: str, breakdown: PairedBreakdown) -> tuple[list[str], list[list[str]]]:
    if breakdown.counts:
        has_others = any(count.attempts > count.failures for _, counts in breakdown.counts for count in counts)
        headings = ["Base failures", "New failures", *["Base attempts", "New attempts"] * has_others]
        numbers = ((label, (was[1], now[1], was[0], now[0])) for label, (was, now) in breakdown.counts)
        return [heading, *headings], [[label, *(f"{it:,}" for it in each[: len(headings)])] for label, each in numbers]
    rows = [
        [
            label,
            difference.metric.benchmark,
            f"{difference.estimate.n:,}" if difference.is_paired else "unpaired",
            *difference_cells(difference),
            difference.judgement or "not judged",
        ]
        for label, _, difference in breakdown.slices
    ]
    return [heading, "Benchmark", "Evals", *DIFFERENCE_HEADINGS[2:]], rows
