"""Traces and transcripts onto an attempt that exists."""

import shutil
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import cast

from converter.authoring.spans.agent_rules import Rules, rules_named_after
from converter.authoring.spans.trace import Trace, make_trace
from converter.authoring.usage import total_usage
from converter.inputs.source import Source
from converter.prices import Pricer
from converter.traces.tool_spans import join_tool_calls
from converter.traces.trace_files import NotATraceError, read_trace
from converter.transcripts import NotATranscriptError, Transcript, read_transcript
from converter.transcripts.o11y import o11y_of
from evalpress import Attempt, EvalpressError
from evalpress.changes import RootChange
from evalpress.fields import Json, mapping, present
from evalpress.files import StrPath
from evalpress.format.locators import parse_locator
from evalpress.query.targets import open_readable
from evalpress.settings import Settings, load_settings
from evalpress.store.attachments import stage_attachment
from evalpress.store.locator_search import find_attempts
from evalpress.store.reader import distinct_attempts, only_attempt


@dataclass(frozen=True)
class Attachment:
    locator: str
    events: int
    spans: int
    usage: Json | None
    """None if the attempt's usage stays as it was."""
    replaced: list[str]
    """Which of `events`, `trace` and `usage` the attempt had before."""
    change_id: str | None
    """For `evalpress undo`. None if the attempt already had all of this."""
    warnings: list[str]


@dataclass(frozen=True)
class _Given:
    events: list[Json]
    spans: list[Json]
    transcript_usage: Json | None
    trace_usage: Json | None
    model: str | None
    warnings: list[str]


def attach(
    root: StrPath,
    locator: str,
    *files: StrPath,
    rules: Rules | None = None,
    trace_ids: Iterable[str] = (),
    replace_usage: bool = False,
    estimate_cost: bool = False,
    settings: Settings | None = None,
) -> Attachment:
    """Several traces are merged, and several transcripts follow one another. Each kind replaces what was there.

    `rules` defaults to the rule set named like the attempt's agent. Usage that the harness gave stays, unless
    `replace_usage` is set.
    `settings` give the prices and the quotas of restore points. By default they are those of the current folder.
    """
    locator = parse_locator(locator)
    if not files:
        raise TypeError("attach() needs a file")
    settings = settings or load_settings()
    pricer = Pricer(settings.prices) if estimate_cost else None
    with RootChange(root, command="attach", inputs=[locator, *files], quotas=settings.restore_points) as change:
        copies = _copies(root, locator)
        attempt = copies[0]
        rules = rules or rules_named_after(attempt.agent)
        given = _read(files, rules, {trace_id.lower() for trace_id in trace_ids}, attempt.agent)
        usage = _new_usage(attempt, given, rules, replace_usage=replace_usage)
        had = {
            "events": given.events and attempt.artifact_file("events"),
            "trace": given.spans and attempt.artifact_file("trace"),
            "usage": usage and attempt.record.get("usage"),
        }
        staged = {
            copy.path.relative_to(Path(root).resolve()).as_posix(): _stage(copy, change.stage(), given, usage, pricer)
            for copy in copies
        }
        change.apply(add=staged)
    replaced = [kind for kind, was_there in had.items() if was_there and change.batches]
    change_id = change.id if change.batches else None
    warnings = [*given.warnings, *(pricer.warnings() if pricer else ())]
    return Attachment(attempt.locator, len(given.events), len(given.spans), usage, replaced, change_id, warnings)


def _copies(root: StrPath, locator: str) -> list[Attempt]:
    """The attempt and the copies of it that later snapshots carry, newest first."""
    found = find_attempts(open_readable(root).snapshots, locator)
    only_attempt(locator, distinct_attempts(found))
    return found


def _read(files: Sequence[StrPath], rules: Rules, trace_ids: set[str], agent: str) -> _Given:
    named_once = {Path(file).resolve(): file for file in files}.values()  # Or its tokens would count twice.
    read = [_read_file(Source(file), rules, agent) for file in named_once]
    transcripts = [each for each in read if isinstance(each, Transcript)]
    spans = [span for each in read if isinstance(each, Trace) for span in each.spans]
    if missing := trace_ids - {span["traceId"] for span in spans}:
        raise EvalpressError(f"No span in these files has the trace id {min(missing)}. Check the id and the file.")
    trace = make_trace((span for span in spans if not trace_ids or span["traceId"] in trace_ids), rules)
    return _Given(
        events=[event for transcript in transcripts for event in transcript.events],
        spans=trace.spans,
        transcript_usage=total_usage(transcript.usage for transcript in transcripts),
        trace_usage=trace.usage,
        model=next((each.model for each in read if each.model), None),
        warnings=[warning for each in read for warning in each.warnings],
    )


def _read_file(source: Source, rules: Rules, agent: str) -> Trace | Transcript:
    read: Trace | Transcript
    try:
        read = read_trace(source, rules)
    except NotATraceError:
        try:
            read = read_transcript(source, agent=agent)
        except NotATranscriptError:
            if not source.head.strip():
                raise source.error("the file is empty. Check that the agent wrote to it.") from None
            raise source.error(
                "this is neither an OTLP trace nor one conversation's transcript."
                " `evalpress attach --help` lists the formats."
            ) from None
    if not (read.spans if isinstance(read, Trace) else read.events):
        raise source.error(f"it holds no {'spans' if isinstance(read, Trace) else 'events'}. Nothing was attached.")
    return read


def _attached(attempt: Attempt) -> list[str]:
    kinds = attempt.extras.get("attached")
    return kinds if isinstance(kinds, list) else []


def _new_usage(attempt: Attempt, given: _Given, rules: Rules, *, replace_usage: bool) -> Json | None:
    """The harness's count wins over a transcript's, and that over a trace's."""
    offered, current = given.transcript_usage or given.trace_usage, dict(mapping(attempt.record.get("usage")))
    measured_cost = present(costUSD=current.pop("costUSD", None))
    is_ours_to_replace = "usage" in _attached(attempt) and (
        given.transcript_usage or current == make_trace(attempt.trace() or (), rules).usage
    )
    if offered and (replace_usage or is_ours_to_replace or not _has_tokens(attempt)):
        return offered if "costUSD" in offered else offered | measured_cost
    return None


def _has_tokens(attempt: Attempt) -> bool:
    usage = mapping(attempt.record.get("usage"))
    return bool(usage.get("inputTokens") or usage.get("outputTokens"))


def _stage(attempt: Attempt, staging: Path, given: _Given, usage: Json | None, pricer: Pricer | None) -> Path:
    """The attempt's whole folder, so that its record and artifacts change in one step."""
    shutil.copytree(attempt.path, staging, symlinks=True, dirs_exist_ok=True)
    record = cast(Json, attempt.record)
    if usage and usage != record.get("usage"):
        if _has_tokens(attempt):
            record.pop("estimatedCostUSD", None)  # It priced other tokens.
        record["usage"] = usage
    if pricer:
        pricer.estimate(record, attempt.model or given.model, attempt.snapshot.start)
    events = given.events or attempt.events() or []
    old_spans = [] if given.spans else attempt.trace() or []
    spans = join_tool_calls(given.spans or old_spans, events)
    artifacts = present(
        events=given.events or None,
        trace=spans if spans != old_spans else None,
        o11y=o11y_of(record, events) if given.events or (usage and events) else None,
    )
    kinds = {*_attached(attempt), *artifacts, *present(usage=usage)}
    fields = {"evalpress": {"attached": [kind for kind in ("events", "trace", "o11y", "usage") if kind in kinds]}}
    # Written apart and then moved, because a copied link would lead a write out of the staging folder.
    with TemporaryDirectory(dir=staging.parent) as scratch:
        for file in stage_attachment(attempt, Path(scratch), fields=fields, **artifacts).values():
            file.replace(staging / file.name)
    return staging
