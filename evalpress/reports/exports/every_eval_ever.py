"""An experiment as Every Eval Ever's aggregate and samples files, in that project's layout of folders."""

import hashlib
import re
import time
import uuid
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from evalpress import jsonio
from evalpress.fields import Json, as_text, mapping, present, text
from evalpress.query.measure_names import PASS_RATE
from evalpress.query.measures.measure import Measure
from evalpress.query.selection import SelectedExperiment
from evalpress.reports.exports.every_eval_ever_rows import sample_row
from evalpress.reports.report_masking import ReportMasking

SCHEMA_VERSION = "0.3.0"
_UNKNOWN = "unknown"
_HAS_VERDICT = ("passed", "failed", "errored")


class Submitter(NamedTuple):
    organization: str = _UNKNOWN
    relationship: str = "other"


class Written(NamedTuple):
    aggregate: Path
    rows: int
    left_out: int
    """Ungraded and skipped attempts, for which the format has no place."""
    lacks_developer: str | None
    """The model, if its developer is not known."""


def write_every_eval_ever(
    experiment: SelectedExperiment, folder: Path, submitter: Submitter, masking: ReportMasking
) -> Written:
    """The same run always gets the same file names, so exporting again replaces them."""
    run = experiment.newest
    model = masking.name(run.model or experiment.id.rpartition("/")[2])
    developer, name = _developer_of(model, submitter), model.rpartition("/")[2]
    family = re.split(r"[\W_\d]", name)[0].lower() or name
    digest = hashlib.sha256(f"{masking.name(experiment.id)}\n{run.started_at}".encode()).digest()
    parts = [_folder_name(part) for part in (masking.name(experiment.group), developer or family, name)]
    stem = "/".join(["data", *parts, str(uuid.UUID(bytes=digest[:16], version=4))])
    evaluation_id = f"{parts[0]}/{_folder_name(model)}/{run.start.timestamp()}"
    aggregate, samples = folder / f"{stem}.json", folder / f"{stem}_samples.jsonl"
    aggregate.parent.mkdir(parents=True, exist_ok=True)
    shared = {"schema_version": SCHEMA_VERSION, "evaluation_id": evaluation_id}
    rows, checksum = _write_samples(_samples(experiment, masking), samples, shared | {"model_id": model})
    source, producer = masking.value([mapping(run.extras.get("source")), run.producer])
    details = {"format": "jsonl", "file_path": f"{stem}_samples.jsonl", "hash_algorithm": "sha256"}
    document = shared | present(
        evaluation_timestamp=str(run.start.timestamp()),
        retrieved_timestamp=str(time.time()),
        source_metadata={
            "source_type": "evaluation_run",
            "source_organization_name": submitter.organization,
            "evaluator_relationship": submitter.relationship,
            "additional_details": {"evalpress": as_text(_own_fields(experiment, masking))},
        },
        eval_library={
            "name": text(source.get("format")) or text(producer.get("name")) or _UNKNOWN,
            "version": text(source.get("harnessVersion")) or _UNKNOWN,
        },
        model_info=present(
            name=model,
            id=model,
            developer=developer,
            additional_details={"deployment_type": _UNKNOWN, "model_availability": _UNKNOWN},
        ),
        evaluation_results=list(_results(experiment, masking)),
        detailed_evaluation_results=details | {"checksum": checksum, "total_rows": rows} if rows else None,
    )
    aggregate.write_bytes(jsonio.dumps(document, indent=True))
    return Written(aggregate, rows, len(experiment.rows) - rows, None if developer else model)


def _developer_of(model: str, submitter: Submitter) -> str | None:
    """The part before the name, as in `hf/acme/heron-1`; else the maker that the catalogue of prices knows."""
    from genai_prices.data_snapshot import get_snapshot

    *owners, name = model.split("/")
    if owners and owners[0] not in ("", ".", "..", "~"):
        return owners[-1]
    with suppress(LookupError):
        return get_snapshot().find_provider(name.lower().rpartition(":")[2], None, None).id
    is_own = submitter.relationship == "first_party" and submitter.organization != _UNKNOWN
    return submitter.organization if is_own else None


def _folder_name(name: str) -> str:
    return re.sub(r"[^\w.+=,@-]+", "_", name)[:80].strip(".") or "default"


def _samples(experiment: SelectedExperiment, masking: ReportMasking) -> Iterator[Json]:
    benchmarks = {row.id: name for name, rows in experiment.benchmark_rows.items() for row in rows}
    names = {name: masking.name(name) for name in experiment.benchmark_rows}
    graded = (attempt for attempt in experiment.attempts() if attempt.row.outcome in _HAS_VERDICT)
    for eval_id, tries in groupby(graded, key=lambda attempt: attempt.id):
        benchmark = benchmarks[eval_id]
        short_id = eval_id.removeprefix("" if benchmark == experiment.group else f"{benchmark}/")
        sample_id, attempts = masking.tries(list(tries), short_id)
        link = {
            "evaluation_name": names[benchmark] or _UNKNOWN,
            "evaluation_result_id": _result_id(names[benchmark], PASS_RATE, "attempts"),
            "sample_id": sample_id,
        }
        yield from (link | sample_row(attempt) for attempt in attempts)


def _write_samples(samples: Iterable[Json], file: Path, shared: Json) -> tuple[int, str]:
    count, checksum = 0, hashlib.sha256()
    with file.open("wb") as output:
        for sample in samples:
            line = jsonio.dumps(shared | sample) + b"\n"
            output.write(line)
            checksum.update(line)
            count += 1
    if not count:
        file.unlink()
    return count, checksum.hexdigest()


def _own_fields(experiment: SelectedExperiment, masking: ReportMasking) -> Json:
    """What the format has no field for, and reading it back needs."""
    run = experiment.newest
    series, step = run.checkpoint or (None, None)
    return present(
        experiment=masking.name(experiment.id),
        agent=masking.value(run.agent) or None,
        model=run.model and masking.name(run.model),
        completedAt=masking.value(run.completed_at),
        knownEvalCount=experiment.known_evals or None,
        settings=masking.value(run.experiment) or None,
        series=series and masking.name(series),
        step=step,
    )


def _results(experiment: SelectedExperiment, masking: ReportMasking) -> Iterator[Json]:
    """Our figures are marked as computed where the rows give them again, and else stand as totals."""
    measures = experiment.plain_measures
    reported = {each.benchmark for each in measures.all if each.source == "reported"} | {experiment.group}
    for benchmark in measures:
        is_whole = all(row.outcome != "ungraded" for row in experiment.benchmark_rows.get(benchmark, ()))
        own = list(measures.on(benchmark))
        for each in sorted(own if is_whole else measures[benchmark].values(), key=lambda each: each.name != PASS_RATE):
            named = each._replace(benchmark=masking.name(each.benchmark), name=masking.name(each.name))
            yield _result(named, is_computed=is_whole and each.source == "attempts" and benchmark in reported)


def _result_id(benchmark: str, measure: str, source: str) -> str:
    return f"{benchmark}#{measure}#{source}".replace(":", "_")


def _result(measure: Measure, *, is_computed: bool) -> Json:
    name = measure.benchmark or _UNKNOWN
    notes = present(evalpress="computed" if is_computed else None, polarity=None if measure.direction else _UNKNOWN)
    scale = {"score_type": "continuous", "min_score": 0, "max_score": 1} if measure.bounds else {}
    stderr = None if measure.stderr is None else {"value": measure.stderr}
    return {
        "evaluation_result_id": _result_id(measure.benchmark, measure.name, measure.source),
        "evaluation_name": name,
        "source_data": {"dataset_name": name, "source_type": "other"},
        "metric_config": {"metric_name": measure.name, "lower_is_better": measure.direction == "lower", **scale}
        | present(additional_details=notes or None),
        "score_details": {"score": measure.value}
        | present(uncertainty=present(standard_error=stderr, num_samples=measure.n) or None),
    }
