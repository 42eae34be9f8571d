"""Slices as tables, Markdown and JSON."""

from collections.abc import Sequence
from itertools import groupby

from evalpress import wording
from evalpress.fields import Json
from evalpress.query.finding.breakdowns import PairedSlice, Slice
from evalpress.query.finding.conditions import deciding_attempts
from evalpress.query.measure_names import label_of
from evalpress.query.pairs import Pair
from evalpress.reports.comparisons.comparison_words import DIFFERENCE_HEADINGS, difference_cells
from evalpress.reports.json_summaries import difference_summary, measure_summary
from evalpress.reports.markdown_text import code_span, markdown_table, table_code_span
from evalpress.reports.report_masking import ReportMasking
from evalpress.reports.tables import Column, more, short_name, table
from evalpress.reports.text import line, section

_MOST_SLICES = 60


def slices_text(field: str, slices: Sequence[Slice], *, full: bool) -> str:
    lines = []
    for metric, group in groupby(slices, key=lambda each: each.metric):
        found = list(group)
        shown = found if full else found[:_MOST_SLICES]
        heading = f"{metric.benchmark} by {field}" if metric.benchmark else f"By {field}"
        lines += section(heading, [*_slice_table(field, shown), *more(len(found) - len(shown))])
    return "\n".join(lines[1:]) or "Nothing was graded or scored here, so there is nothing to break down."


def slices_summary(field: str, slices: Sequence[Slice]) -> Json:
    return {"field": field, "slices": list(map(_slice_summary, slices))}


def paired_slices_text(field: str, slices: Sequence[PairedSlice], *, full: bool) -> str:
    shown = slices if full else slices[:_MOST_SLICES]
    headings, rows = _paired_rows(field, shown)
    # The judgement comes early, since a narrow terminal gives up the last columns.
    order = [0, 1, len(headings) - 1, *range(2, len(headings) - 1)]
    columns = (Column(headings[at], [short_name(row[at]) for row in rows], is_text=at in order[:3]) for at in order)
    return "\n".join(section(f"By {field}", [*table(*columns), *more(len(slices) - len(shown))]))


def paired_slices_markdown(
    pair: Pair, field: str, slices: Sequence[PairedSlice], masking: ReportMasking, *, full: bool
) -> str:
    shown = slices if full else slices[:_MOST_SLICES]
    if not shown:
        return ""
    headings, rows = _paired_rows("Value", shown)
    labels = masking.values_of(field, [row[0] for row in rows], deciding_attempts(pair))
    cells = (
        [table_code_span(label), table_code_span(masking.name(row[1])), *row[2:]]
        for label, row in zip(labels, rows, strict=True)
    )
    rest = f"\nAnd {len(slices) - len(shown):,} more.\n" * (len(slices) > len(shown))
    title = f"{code_span(masking.name(pair.new.id))} by {code_span(masking.name(field))}"
    return f"\n**{title}**\n\n{markdown_table(headings, cells, 2)}\n{rest}"


def paired_slices_summary(field: str, slices: Sequence[PairedSlice]) -> Json:
    return {"field": field, "slices": [{"value": each.label, **difference_summary(each.difference)} for each in slices]}


def _slice_table(field: str, slices: Sequence[Slice]) -> list[str]:
    metric, unit = slices[0].metric, slices[0].metric.unit
    is_one = len({each.experiment_id for each in slices}) == 1
    changes = [each.from_rest for each in slices]
    ends = [[end for end in (each.low, each.high) if end is not None] if each else [] for each in changes]
    return table(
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
        label=0 if is_one else 1,
    )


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


def _paired_rows(heading: str, slices: Sequence[PairedSlice]) -> tuple[list[str], list[list[str]]]:
    rows = [
        [
            label,
            difference.metric.benchmark,
            f"{difference.estimate.n:,}",
            *difference_cells(difference),
            difference.judgement or "not judged",
        ]
        for label, _, difference in slices
    ]
    return [heading, "Benchmark", "Evals", *DIFFERENCE_HEADINGS[2:]], rows
