"""Traces from files: OTLP protobuf, OTLP/JSON, a collector's JSON Lines and spool files."""

import base64
import re
from dataclasses import replace

from converter.authoring.spans.agent_rules import Rules
from converter.authoring.spans.trace import Trace, make_trace
from converter.inputs.source import Source
from converter.traces.otlp import Batch, decode_body, decode_json, decode_protobuf
from converter.transcripts.transcript_files import Readable, Records, as_source
from evalpress.errors import EvalpressError
from evalpress.fields import mapping, text
from evalpress.wording import plural

_CONTROL_BYTE = re.compile(rb"[\x00-\x08\x0e-\x1a]")
_REQUEST_KEYS = {"resourceSpans", "resourceMetrics", "resourceLogs"}


class NotATraceError(EvalpressError):
    """Data in none of the trace formats."""


def read_trace(file: Readable, rules: Rules = "generic") -> Trace:
    """From a path, a converter's `Source` or bytes, gzipped or not. The format is recognised by content."""
    with as_source(file) as source:
        records = Records(source)
        is_text = "\ufffd" not in source.head[:4]
        batches = _protobuf_batches(source) or (_json_batches(records) if is_text else [])
        if not batches:
            cause = "this is not a trace in OTLP protobuf, OTLP/JSON or a spool file."
            raise records.first_fault() or NotATraceError(f"{source.label}: {cause}")
    warnings = records.warnings()
    if rejected := sum(batch.rejected for batch in batches):
        warnings += (f"{source.label}: left out {plural(rejected, 'span')} without a valid trace id and span id.",)
    return replace(make_trace((span for batch in batches for span in batch.spans), rules), warnings=warnings)


def _protobuf_batches(source: Source) -> list[Batch]:
    """A request begins with the byte of a line feed, and so may JSON. Only protobuf has control bytes after it."""
    start = source.magic
    if not (start.startswith(b"\n") and start[1:2] != b"\0" and _CONTROL_BYTE.search(start)):
        return []
    with source.open() as file:
        try:
            return [decode_protobuf(file.read())]
        except ValueError as error:
            raise source.error(f"{error} Get the file again.") from None


def _json_batches(records: Records) -> list[Batch]:
    batches, strangers = [], []
    for line, value in records:
        for request in map(mapping, value if isinstance(value, list) else [value]):
            try:
                if request.keys() >= {"ct", "b"}:
                    batches.append(decode_body(text(request["ct"]), base64.b64decode(text(request["b"]))))
                elif request.keys() & _REQUEST_KEYS:
                    batches.append(decode_json(request))
                else:
                    strangers.append(line)
            except ValueError as error:
                records.unreadable[line] = str(error)
    if batches:
        records.unreadable |= dict.fromkeys(strangers, "this is not an OTLP request.")
    elif strangers:
        records.unreadable.clear()  # Some other kind of file, whose faults are not ours to name.
    return batches
