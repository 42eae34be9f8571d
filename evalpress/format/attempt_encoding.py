"""An attempt as the bytes of its files. All checking happens here, before anything is written."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from evalpress import jsonio
from evalpress.errors import RecordError
from evalpress.format import layout
from evalpress.format.locators import compute_locator, is_locator
from evalpress.format.models import AgentSetup, Diff, Event, O11y, Record, ResultRecord, SourceFile, Span
from evalpress.format.rows import CONTEST_SHARES, contest_words
from evalpress.format.validation import RecordLike, Stored, checked, checked_list, respelled, validated

_LIST_MODELS: dict[str, type[Record]] = {"events": Event, "trace": Span, "sources": SourceFile}
_OBJECT_MODELS: dict[str, type[Record]] = {"o11y": O11y, "agentSetup": AgentSetup, "diff": Diff}
_KINDS = {"agent_setup" if kind == "agentSetup" else kind: kind for kind in layout.ARTIFACT_FILES}
_PLAIN_FIELDS = frozenset({"input", "target", "answer", "scores", "metadata", "opponent", "contest", "ungraded"})
_NOT_STORED = ("experimentId", "experiment_id", "agent", "model", "experiment", "rawTranscript", "raw_transcript")


@dataclass
class EncodedArtifacts:
    files: dict[str, bytes] = field(default_factory=dict)
    """By their names in the attempt's folder."""
    blobs: dict[str, bytes] = field(default_factory=dict)
    """Sources, by their hashes."""

    def flags(self) -> dict[str, bool]:
        return {flag: layout.ARTIFACT_FILES[kind] in self.files for kind, flag in layout.ARTIFACT_FLAGS.items()}


class EncodedAttempt(NamedTuple):
    eval_id: str
    attempt: int
    locator: str
    result: bytes
    artifacts: EncodedArtifacts
    artifact_base: str | None


def encode_attempt(
    experiment_id: str, started_at: str, record: RecordLike, extra: Mapping[str, Any] | None = None, **given: Any
) -> EncodedAttempt:
    """`given` are its artifacts, by the writer's keywords."""
    result, artifacts = checked_result(record)
    artifacts.update((kind, given[name]) for name, kind in _KINDS.items() if given.get(name) is not None)
    eval_id, attempt = result["id"], result["attempt"]
    place = f'Result "{eval_id}"'
    locator: str = result.get("locator") or compute_locator(experiment_id, started_at, eval_id, attempt)
    if "artifactBase" in result:
        encoded = EncodedArtifacts()
        result["locator"] = locator
    else:
        encoded = encode_artifacts(artifacts, place)
        for name, value in {"locator": locator, **encoded.flags()}.items():
            result.pop(name, None)
            result[name] = value
    if extra:
        encoded.files[layout.EXTRA_FILE] = encode(extra, f"{place}, extra")
    return EncodedAttempt(
        eval_id, attempt, locator, encode(result, place, indent=True), encoded, result.get("artifactBase")
    )


def with_plain_fields_stored(given: Any) -> Any:
    """The record with its question, scores and so on under `evalpress`, where the format has room for them."""
    fields = given if type(given) is dict else dict(given) if isinstance(given, Mapping | Record) else {}
    is_ungraded = fields.get("verdict") == "ungraded" or fields.get("ungraded") is True
    if not is_ungraded and _PLAIN_FIELDS.isdisjoint(fields):
        return given
    record = {name: value for name, value in fields.items() if name not in _PLAIN_FIELDS}
    plain = {name: value for name, value in fields.items() if name in _PLAIN_FIELDS and value is not None}
    for name in ("scores", "metadata"):  # Another producer's field of that name stays where it is.
        record |= {name: plain.pop(name)} if not isinstance(plain.get(name, {}), Mapping) else {}
    if "scores" in plain:
        scores = ((name, it) for name, it in plain["scores"].items() if it is not None)
        plain["scores"] = {
            name: it if isinstance(it, Mapping) else {"value": int(it) if isinstance(it, bool) else it}
            for name, it in scores
        }
    if plain.get("contest") in [*CONTEST_SHARES] and record.get("verdict") in (None, "ungraded"):
        is_ungraded = True
        if not (record.get("skipReason") or record.get("skip_reason")):
            record.pop("skip_reason", None)
            record["skipReason"] = contest_words(plain["contest"], plain.get("opponent"))
    if is_ungraded:
        if record.get("verdict") not in (None, "ungraded", "skipped"):
            raise RecordError(f'Result "{record.get("id")}": it is both {record["verdict"]} and ungraded. Give one.')
        record["verdict"], plain["ungraded"] = "skipped", True
    own = {name: value for name, value in dict(record.get("evalpress") or {}).items() if value is not None}
    extras = {name: value for name, value in plain.items() if value is not False or name != "ungraded"} | own
    return record | {"evalpress": extras} if extras else record


def checked_result(given: RecordLike) -> tuple[Stored, dict[str, Any]]:
    """The record as it is stored, and the artifacts that it held inline."""
    record = respelled(ResultRecord, with_plain_fields_stored(given))
    if not isinstance(record, dict):
        raise RecordError(f"A result should be a dict or a Result, not a {type(given).__name__}.")
    place = f'Result "{record["id"]}"' if isinstance(record.get("id"), str) else "Result"
    for key in _NOT_STORED:
        record.pop(key, None)
    if "agent_setup" in record:
        record["agentSetup"] = record.pop("agent_setup")
    inline = {kind: record.pop(kind) for kind in layout.ARTIFACT_FILES if kind in record}
    validated(ResultRecord, record, place)
    if not record["id"]:
        raise RecordError("Result: id is empty. Give the eval a name.")
    if "locator" in record and not is_locator(record["locator"]):
        raise RecordError(f"{place}: locator {record['locator']!r} is malformed. Leave it out to have it computed.")
    if "attempt" not in record and dict(given).get("attempt") is not None:
        # NaN or a huge number. A measurement could be left out, but this would pass for the first try.
        raise RecordError(f"{place}: attempt should be a whole number below 2^63. Correct it and write again.")
    record.setdefault("attempt", 0)
    if "durationMs" not in record:
        record["durationMs"] = 0
        record["evalpress"] = {**record.get("evalpress", {}), "durationNotMeasured": True}
    record.setdefault("assertions", [])
    if "artifactBase" in record and isinstance(given, Mapping) and isinstance(given.get("startedAt"), str):
        record["startedAt"] = given["startedAt"]  # Part of a carried attempt's identity, so kept to the letter.
    return record, inline


def encode_artifacts(artifacts: Mapping[str, Any], place: str) -> EncodedArtifacts:
    """Empty artifacts get no file."""
    encoded = EncodedArtifacts()
    for kind, given in artifacts.items():
        if given is None:
            continue
        value = _checked_artifact(kind, given, f"{place}, {kind}")
        if kind == "sources":
            value = [_source_reference(source, encoded.blobs) for source in value]
        if value:
            encoded.files[layout.ARTIFACT_FILES[kind]] = encode(value, f"{place}, {kind}")
    return encoded


def encode(value: object, place: str, *, indent: bool = False) -> bytes:
    try:
        return jsonio.dumps(value, indent=indent)
    except RecordError as error:
        raise RecordError(f"{place}: {error}") from None


def _checked_artifact(kind: str, given: object, place: str) -> Any:
    if kind in _LIST_MODELS:
        return checked_list(_LIST_MODELS[kind], given, place)
    value = checked(_OBJECT_MODELS[kind], given, place)
    if kind == "diff":
        return {"generatedFiles": {}, "deletedFiles": [], **value} if any(value.values()) else None
    return {"skills": [], **value} if kind == "agentSetup" and value else value


def _source_reference(source: Stored, blobs: dict[str, bytes]) -> Stored:
    content = source.pop("content")
    digest = layout.source_hash(content)
    if digest not in blobs:
        blobs[digest] = jsonio.dumps({"content": content})
    return {**source, "sha256": digest}
