"""Comparisons as Markdown, for a pull request or a job's summary.

Users' text goes in code spans, where it can neither be markup nor mention anyone.
"""

from collections.abc import Iterator, Sequence
from urllib.parse import quote

from evalpress.format.links import attempt_url
from evalpress.format.rows import Row
from evalpress.query.pairs import Pair
from evalpress.reports.comparisons.comparison_words import (
    DIFFERENCE_HEADINGS,
    ChangedEval,
    difference_rows,
    explanation,
    figure_rows,
    findings,
    headline,
    score_rows,
    sides_of,
)
from evalpress.reports.experiment_report import ran
from evalpress.reports.markdown_text import code_span, markdown_table, table_code_span
from evalpress.reports.report_masking import ReportMasking
from evalpress.reports.tables import MOST_LISTED

SUMMARY_BYTES = 1 << 20
COMMENT_BYTES = 65_000
"""GitHub takes 65,536 characters, and a workflow adds a line of its own."""


def comparisons_markdown(
    pairs: Sequence[Pair],
    base_url: str | None,
    masking: ReportMasking | None = None,
    *,
    full: bool = False,
    failed_gates: Sequence[str] = (),
) -> str:
    """Results that are masked already need no `masking`. It does not apply to `failed_gates`."""
    failures = "\n".join(f"- {code_span(failure)}" for failure in failed_gates)
    head = [f"## ❌ {'A gate' if len(failed_gates) == 1 else 'Gates'} failed", failures] if failures else []
    pairs = sorted(pairs, key=lambda pair: pair.judgement != "worse")  # The end may be cut.
    blocks = (block for pair in pairs for block in _blocks(pair, base_url, masking or ReportMasking(), full))
    return "\n\n".join([*head, *filter(None, blocks)]) + "\n"


def fitted(markdown: str, most_bytes: int) -> str:
    """Cut between lines, so that no code span is left open."""
    data, ending = markdown.encode(errors="replace"), "\n\n*The rest is left out, to fit GitHub's limit.*\n"
    if len(data) <= most_bytes:
        return markdown
    return data[: max(0, most_bytes - len(ending))].rpartition(b"\n")[0].decode() + ending * (most_bytes >= len(ending))


def _blocks(pair: Pair, base_url: str | None, masking: ReportMasking, full: bool) -> Iterator[str]:
    sides, most = sides_of(pair), None if full else MOST_LISTED
    yield f"### {headline(pair)}: {code_span(masking.name(pair.new.id))}"
    yield " ".join(explanation(pair, lambda name: code_span(masking.name(name))))
    yield "\n".join(f"- {name}: {code_span(masking.name(side.id))}, {ran(side)}" for name, side in sides.items())
    if commits := pair.commits:
        is_linked = commits.url and masking.value(commits.url) == commits.url
        yield f"Commits: [{commits.label}]({commits.url})" if is_linked else f"Commits: `{commits.label}`"
    if rows := difference_rows(pair):
        listed = [[*(table_code_span(masking.name(name)) for name in row[:2]), *row[2:]] for row in rows[:most]]
        yield markdown_table(DIFFERENCE_HEADINGS, listed, 2)
        yield f"And {len(rows) - len(listed):,} more." * (len(rows) > len(listed))
    yield "" if pair.counts else _table(pair, masking)
    if settings := list(_settings(pair, masking)):
        yield "**Settings that differ**"
        yield "\n".join(settings)
    lists = list(findings(pair))
    masked = masking.rows(sides.values(), [each.row for _, found in lists for each in found[:most]])
    for heading, found in lists:
        shown = [each._replace(row=masked[each.row]) for each in found[:most]]
        rest = [f"- and {len(found) - len(shown):,} more"] if len(found) > len(shown) else []
        yield f"**{heading}**"
        yield "\n".join([*(_item(each, base_url) for each in shown), *rest])
    if base_url:
        yield f"[All results]({_url(base_url)})"


def _settings(pair: Pair, masking: ReportMasking) -> Iterator[str]:
    for name, (was, now) in pair.settings.items():
        if {name: was} != masking.value({name: now}):  # Else the earlier run was stored masked, and may not differ.
            both = ("not set" if each is None else code_span(each) for each in masking.values_of(name, [was, now]))
            yield f"- {code_span(masking.name(name))}: {' → '.join(both)}"


def _table(pair: Pair, masking: ReportMasking) -> str:
    sides = sides_of(pair)
    figures, scores = figure_rows(list(sides.values())), score_rows(list(sides.values()))
    # A tilde marks an estimate, and two of them would strike out what lies between.
    rows = [[name, *(cell.replace("~", "≈") for cell in cells)] for name, cells in figures.items()]
    rows += [[table_code_span(masking.name(name)), *cells] for name, cells in scores.items()]
    return markdown_table(["", *sides], rows) if rows else ""


def _item(finding: ChangedEval, base_url: str | None) -> str:
    row = finding.row
    attempts = [_attempt(each, base_url) for each in (finding.before, row) if each]
    shares = f" ({finding.shares})" if finding.shares else ""
    reason = f": {code_span(row.reason)}" if row.reason else ""
    return f"- {code_span(row.id)} {' → '.join(attempts)}{shares}{reason}"


def _attempt(row: Row, base_url: str | None) -> str:
    if base_url:
        return f"[{row.outcome}]({_url(attempt_url(base_url, row.locator))})"
    return f"{row.outcome} `{row.locator}`"


def _url(url: str) -> str:
    return quote(url, safe=":/#@%~+")
