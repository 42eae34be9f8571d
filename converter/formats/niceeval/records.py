"""Snapshots' and results' records of any version as those of version 5, and the fields that are left over."""

import math
from collections.abc import Iterable
from functools import cache
from typing import Any

from converter.authoring import models, shortened

Json = dict[str, Any]

_NOT_MEASURED = math.nan  # The writer stores 0, and marks it.
_SUMMARY_ONLY = (
    "results", "snapshots", "passed", "failed", "skipped", "errored", "scored", "durationMs", "usage",
    "estimatedCostUSD", "outputDir",
)  # fmt: skip
_SAID_ELSEWHERE = (
    "experimentId", "experiment", "agent", "model", "outcome", "artifactsDir", "attemptRef", "artifactAbsBase",
    "artifacts",
)  # fmt: skip


@cache
def _fields(model: type[models.Record]) -> frozenset[str]:
    return frozenset(info.alias or name for name, info in model.model_fields.items())


def split(record: Json, model: type[models.Record]) -> tuple[Json, Json]:
    """The fields that version 5 has, and the rest."""
    fields = _fields(model)
    known = {key: value for key, value in record.items() if key in fields}
    return known, {key: value for key, value in record.items() if key not in fields}


def put(extra: Json, key: str, rest: Any) -> None:
    if rest:
        extra[key] = rest


def split_each(pairs: Iterable[tuple[Json, Json]], extra: Json, key: str) -> list[Json]:
    """The known parts of a list's items. What is left of them goes into `extra`, by position."""
    pairs = list(pairs)
    put(extra, key, {str(position): rest for position, (_, rest) in enumerate(pairs) if rest})
    return [known for known, _ in pairs]


def split_location(known: Json, rest: Json) -> None:
    if isinstance(known.get("loc"), dict):
        known["loc"], more = split(known["loc"], models.Location)
        put(rest, "loc", more)


def snapshot_of(header: Json, version: int) -> tuple[Json, Json, Json]:
    """The known fields, those that stay in the record although we do not know them, and those that do not stay."""
    known, rest = split(header, models.SnapshotRecord)
    staying = {"evalpress": known["evalpress"]} if isinstance(known.get("evalpress"), dict) else {}
    if version == 5:
        return known, rest | staying, {}
    if version < 4:
        rest = {key: value for key, value in rest.items() if key not in _SUMMARY_ONLY}
    experiment = dict(known.get("experiment") or {})
    known["knownEvalIds"] = [*(known.get("knownEvalIds") or ()), *(experiment.pop("selectedEvalIds", None) or ())]
    known["experiment"], more = _experiment(experiment)
    put(rest, "experiment", more)
    return known, staying, rest


def _experiment(experiment: Json) -> tuple[Json, Json]:
    renamed = {{"params": "flags", "attempts": "runs"}.get(key, key): value for key, value in experiment.items()}
    renamed.pop("id", None)
    known, rest = split(renamed, models.ExperimentConfig)
    if isinstance(known.get("sandbox"), dict):
        rest["sandbox"] = known.pop("sandbox")
    provider = _dig(rest, "sandbox", "provider") or _dig(rest, "sandboxLayer", "layer", "value", "provider")
    if isinstance(provider, str):
        known["sandbox"] = provider
    return known, rest


def _dig(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def result_of(result: Json, version: int) -> tuple[Json, Json]:
    """The record, and what is left over. Verdicts are never worked out again."""
    if version == 5:
        return {**result, "attempt": _attempt_number(result["attempt"]), "verdict": result["verdict"]}, {}
    record, extra = split(result, models.ResultRecord)
    extra = {key: value for key, value in extra.items() if key not in _SAID_ELSEWHERE}
    record["verdict"] = _verdict(result, version)
    record["attempt"] = _attempt_number(result.get("attempt", 0))
    record["assertions"] = split_each(map(_assertion, result.get("assertions") or ()), extra, "assertions")
    if "phases" in record:
        record["phases"] = split_each((split(phase, models.Phase) for phase in record["phases"] or ()), extra, "phases")
    record["usage"], more = _usage(result.get("usage") or {})
    put(extra, "usage", more)
    if isinstance(result.get("error"), dict):
        record["error"], extra["error"] = _error(result["error"]), result["error"]
    elif record["verdict"] == "errored" and not record.get("error"):
        record["error"] = _unavailable(result.get("assertions") or ())
    if version >= 9:
        kinds = result.get("artifacts") or ()
        record.update(hasEvents="events" in kinds, hasTrace="trace" in kinds, hasSources="sources" in kinds)
    return record, extra


def _attempt_number(value: Any) -> int:
    """Checked before the writer sees it, since locators are made from it. To JavaScript, 1.0 is 1."""
    if type(value) not in (int, float) or not float(value).is_integer():
        raise ValueError(f"attempt should be a whole number, not {shortened(repr(value), 60)}")
    return int(value)


def _verdict(result: Json, version: int) -> str:
    if "outcome" in result:
        return str(result["outcome"])
    if version == 0 and result["verdict"] == "failed" and result.get("error"):
        return "errored"
    return "passed" if result["verdict"] == "scored" else str(result["verdict"])


def _assertion(assertion: Json) -> tuple[Json, Json]:
    known, rest = split(assertion, models.Assertion)
    split_location(known, rest)
    outcome = rest.pop("outcome", None)
    if outcome is not None:
        known["passed"] = outcome == "passed"
    details = [known.get("detail")]
    if outcome == "unavailable":
        known["score"] = _NOT_MEASURED
        details.append(f"unavailable{' (optional)' if rest.get('optional') else ''}: {rest.pop('reason', 'no reason')}")
    details += [f"{key}: {rest.pop(key)}" for key in ("expected", "received") if key in rest]
    known["detail"] = "\n".join(filter(None, details)) or None
    if path := rest.pop("groupPath", None):
        known["group"] = " › ".join(path)
    return known, rest


def _usage(usage: Json) -> tuple[Json | None, Json]:
    renamed = {"cacheWriteTokens" if key == "cacheCreationTokens" else key: value for key, value in usage.items()}
    known, rest = split(renamed, models.Usage)
    return {"inputTokens": _NOT_MEASURED, "outputTokens": _NOT_MEASURED, **known} if known else None, rest


def _error(error: Json) -> str:
    phase = error.get("operation") or error.get("phase") or _dig(error, "origin", "phase")
    message, cause = str(error.get("message") or error.get("code") or "error"), _dig(error, "cause", "message")
    return (
        (f"{phase}: " if phase else "") + message + (f"\nCaused by: {cause}" if cause and cause not in message else "")
    )


def _unavailable(assertions: Iterable[Json]) -> str | None:
    needed = (each for each in assertions if each.get("outcome") == "unavailable" and not each.get("optional"))
    return "\n".join(f"{each['name']} is unavailable: {each.get('reason')}" for each in needed) or None
