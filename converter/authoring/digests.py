"""The digests by which a run's content is known again.

Roots hold sums of these digests, so the lists here are part of the stored format, and do not follow the classes.
They are version 2 of it. With another list, each stored run would be written anew when it is next converted.
"""

import hashlib
from collections.abc import Iterable
from typing import Any

import orjson

from converter.authoring.ids import short_hash
from converter.authoring.scores import Score
from converter.authoring.spool import Pending
from evalpress import jsonio
from evalpress.fields import present
from evalpress.format.models import Record

_HEADER_FIELDS = (
    "agent", "model", "run_id", "started_at", "completed_at", "interrupted", "known_eval_ids", "known_eval_count",
    "name", "experiment", "reported", "reported_note", "expected_attempts", "harness_version",
)  # fmt: skip
_SCORE_FIELDS = (
    "name", "value", "passed", "threshold", "detail", "evidence", "group", "right_or_wrong", "higher_is_better",
    "is_fraction", "gate",
)  # fmt: skip
_MODEL_FIELDS = {
    "Location": "file line column",
    "AssertionExtras": "score_not_measured",
    "Assertion": "name severity score passed threshold detail evidence group loc evalpress",
    "Usage": "input_tokens output_tokens cache_read_tokens cache_write_tokens requests cost_usd",
    "Phase": "name duration_ms failed",
    "ResultExtras": "ungraded duration_not_measured scores input target answer metadata aliases attached source_key",
    "EventExtras": "role label images plain parent_call_id",
    "Event": "type evalpress",
    "Message": "type evalpress role text loc",
    "Thinking": "type evalpress text",
    "ActionCalled": "type evalpress call_id name input tool",
    "ActionResult": "type evalpress call_id output status",
    "SubagentCalled": "type evalpress call_id name remote_url",
    "SubagentCompleted": "type evalpress call_id output status",
    "SkillLoaded": "type evalpress skill call_id",
    "InputRequested": "type evalpress request",
    "Compaction": "type evalpress reason",
    "ErrorEvent": "type evalpress message",
    "SpanExtras": "service status_message events links",
    "Span": "trace_id span_id parent_span_id name start_ms end_ms status kind attributes evalpress",
    "ShellCommand": "command exit_code success",
    "WebFetch": "url status success",
    "O11y": """total_turns tool_calls total_tool_calls files_read files_modified shell_commands web_fetches
        errors thinking_blocks compactions duration_ms usage estimated_cost_usd""",
    "AgentSetup": "skills native_plugins mcp_servers python_plugins",
    "DiffExtras": "patch",
    "Diff": "generated_files deleted_files evalpress",
    "SourceFile": "path content",
}


def content_of(declared: Any, attempts: Iterable[int]) -> tuple[str, str]:
    """Of a declared run's header, and of its attempts in any order."""
    header = {name: getattr(declared, name) for name in _HEADER_FIELDS}
    if not declared.reported:  # Otherwise that holds the same figures.
        totals = declared.totals and [dict(total) for total in declared.totals]
        header |= present(totals=totals, series=declared.series, step=declared.step)
    return short_hash(header), f"{sum(attempts) % 2**64:016x}"


def attempt_digest(pending: Pending) -> int:
    """Of what the input says, so that no option and no file name changes it."""
    scores = [
        {name: getattr(score, name) for name in _SCORE_FIELDS} | present(compared=score.compared)
        for score in pending.scores
    ]
    try:
        data = orjson.dumps((pending.record, scores, pending.artifacts), default=_plain, option=orjson.OPT_NON_STR_KEYS)
    except TypeError:
        data = jsonio.dumps((pending.record, list(map(_spelled, pending.scores)), pending.artifacts))
    return int.from_bytes(hashlib.sha256(data).digest()[:8])


def _plain(value: Any) -> dict[str, Any]:
    """Of a model or a mapping. For anything else the TypeError leads to the thorough way."""
    listed = _MODEL_FIELDS.get(type(value).__name__) if isinstance(value, Record) else None
    if listed is None:
        return dict(value)
    return {name: getattr(value, name) for name in listed.split()} | (value.model_extra or {})


def _spelled(score: Score) -> str:
    return f"Score({', '.join(f'{name}={getattr(score, name)!r}' for name in _SCORE_FIELDS)})"
