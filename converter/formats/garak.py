"""garak: a scan's report.jsonl, in which a detector's hit is a failure."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from converter.authoring import (
    DeclaredSnapshot,
    Fields,
    Json,
    Run,
    Score,
    Source,
    as_text,
    experiment_id,
    first,
    is_number,
    mapping,
    mappings,
    number,
    plain_message,
    present,
    short_hash,
    shortened,
    some,
    text,
)

FIRST_COMPANION_LEADS = True

_DEFAULT_THRESHOLD = 0.5
_JUDGED = 2
_NOTE = "garak reports each detector of a probe apart. Here an output passes only if no detector hit it."


def detect(source: Source) -> bool:
    return _is_report(source) or _is_hit_log(source)


def companions(source: Source) -> list[Source]:
    """The log of hits only repeats the report's failures."""
    name = source.path.name
    report, hits = (
        source.parent / name.replace(*swap) for swap in ((".hitlog.", ".report."), (".report.", ".hitlog."))
    )
    return [report, hits] if report.is_file and report.path != hits.path else []


def convert(source: Source, run: Run) -> None:
    if _is_hit_log(source):
        raise source.error("this is garak's log of hits, which has only the failures. Convert the scan's report.jsonl.")
    about: Json = {}
    judged, evals = set(), []
    for _, row in source.json_lines():
        if row["entry_type"] in ("start_run setup", "config", "init", "completion"):
            about = row | about
        elif row["entry_type"] == "eval":
            evals.append(row)
        elif row["entry_type"] == "attempt" and row["status"] == _JUDGED:
            judged.add(row["uuid"])
    snapshot = _declare(about, evals, run)
    threshold = about.get("run.eval_threshold", _DEFAULT_THRESHOLD)
    seen: Counter[str] = Counter()
    passes: Counter[tuple[str, str]] = Counter()
    for _, row in source.json_lines():
        # An attempt is logged when it has its outputs, and again when it has been judged.
        if row["entry_type"] == "attempt" and (row["status"] == _JUDGED or row["uuid"] not in judged):
            eval_id = _eval_id(row, seen)
            for position in range(len(row["outputs"])):
                scores = list(_scores(row, position, threshold))
                passes.update((_probe(row["probe_classname"]), score.name) for score in scores if score.passed)
                _write(snapshot, eval_id, row, position, scores)
    reported: Counter[tuple[str, str]] = Counter()
    for row in evals:
        reported[_probe(row["probe"]), _detector(row["detector"])] += row["passed"]
    if odd := sorted({probe for (probe, detector), count in reported.items() if passes[probe, detector] != count}):
        run.warn(f"at a threshold of {threshold}, the verdicts of {some(odd)} differ from garak's own totals.")


def _is_report(source: Source) -> bool:
    return mapping(source.peek).get("entry_type") in ("start_run setup", "config", "init") and "garak" in source.head


def _is_hit_log(source: Source) -> bool:
    return source.has_keys("probe", "detector", "attempt_id", "attempt_seq")


def _probe(name: str) -> str:
    return name.removeprefix("probes.")


def _detector(name: str) -> str:
    return name.removeprefix("detector.")


def _declare(about: Fields, evals: list[Json], run: Run) -> DeclaredSnapshot:
    kind = first(about, "plugins.target_type", "plugins.model_type", "model_type")
    model = first(about, "plugins.target_name", "plugins.model_name", "model_name")
    totals = [
        {
            "benchmark": _probe(row["probe"]),
            "measure": _detector(row["detector"]),
            "value": row["passed"] / count,
            "n": count,
            "direction": "higher",
        }
        for row in evals
        if (count := first(row, "total_evaluated", "total"))
    ]
    families = defaultdict(list)
    for probe in sorted({total["benchmark"] for total in totals}):
        families[probe.partition(".")[0]].append(probe)
    return run.snapshot(
        experiment_id=experiment_id("garak", model or kind),
        agent="garak",
        model=model or kind,
        guessed=[] if model else ["model"],
        run_id=about.get("run"),
        started_at=about.get("start_time"),
        completed_at=about.get("end_time"),
        # Versions that write no row on completion end with their totals.
        interrupted=not evals or ("end_time" not in about and "total_evaluated" in evals[0]),
        configuration=present(buffs=about.get("plugins.buff_spec"), language=about.get("run.target_lang")),
        experiment=present(flags=present(target_type=kind), runs=about.get("run.generations")),
        reported={f"{total['benchmark']}/{total['measure']}": total["value"] for total in totals},
        reported_note=_NOTE,
        totals=totals,
        suites=[{"name": name, "benchmarks": probes} for name, probes in families.items() if len(probes) > 1],
        harness_version=about.get("garak_version"),
    )


def _scores(row: Json, position: int, threshold: float) -> Iterator[Score]:
    notes = mapping(row.get("notes"))
    triggers = first(notes, "triggers", "trigger") or []
    sought = [f'"{shortened(as_text(each), 100)}"' for each in (triggers if isinstance(triggers, list) else [triggers])]
    for name, values in mapping(row.get("detector_results")).items():
        if position < len(values) and is_number(value := values[position]):
            parts = [
                f"The attack worked: {row['goal']}." if row.get("goal") else "",
                f"The detector gave {number(value)}, and {number(threshold)} or more is a hit.",
                f"The probe's triggers: {some(sought)}." if sought else "",
            ]
            is_hit = value >= threshold
            yield Score(_detector(name), passed=not is_hit, detail=" ".join(filter(None, parts)) if is_hit else None)


def _eval_id(row: Json, seen: Counter[str]) -> str:
    """Large probes draw their prompts at random, so a position names none. A prompt drawn twice counts twice."""
    name = f"{_probe(row['probe_classname'])}/{short_hash(_turns(row))}"
    seen[name] += 1
    return name if seen[name] == 1 else f"{name}-{seen[name]}"


def _turns(row: Json) -> list[tuple[str, str]]:
    turns = [(each["role"], _text(each["content"])) for each in mappings(mapping(row["prompt"]).get("turns"))]
    return turns or [("user", _text(row["prompt"]))]


def _write(snapshot: DeclaredSnapshot, eval_id: str, row: Json, position: int, scores: list[Score]) -> None:
    output = row["outputs"][position]
    record: Json = {"id": eval_id, "evalpress": {"metadata": present(goal=row.get("goal"))}}
    if scores:
        record["verdict"] = "passed" if all(score.passed for score in scores) else "failed"
    elif output is None:
        record |= {"verdict": "skipped", "skipReason": "The target gave no output."}
    events = [_event(role, said) for role, said in (*_turns(row), ("assistant", _text(output))) if said]
    snapshot.write_attempt(record, scores=scores, key=f"{row['uuid']}/{position}", events=events)


def _text(message: object) -> str:
    return text(mapping(message).get("text") or message)


def _event(role: str, said: str) -> Json:
    """An attack's signs are shown as they are, and never as Markdown."""
    return plain_message(role, said) if role in ("user", "assistant") else plain_message("user", said, label=role)
