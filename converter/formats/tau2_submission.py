"""tau2-bench's leaderboard: a submission.json, with totals for each domain."""

import re

from converter.authoring import Json, Run, Source, experiment_id, is_number, mapping, present

_CORE_DOMAINS = ("airline", "retail", "telecom")
_PASS_K = re.compile(r"pass_(\d+)")


def detect(source: Source) -> bool:
    return source.has_keys("model_name", "submitting_organization", "results")


def convert(source: Source, run: Run) -> None:
    document = source.json()
    method = mapping(document.get("methodology"))
    group = "tau2-voice" if document.get("modality") == "voice" else "tau2"
    domains = {f"{group}-{name}": result for name, result in document["results"].items() if result}
    totals = [total for benchmark, result in domains.items() for total in _totals(source, benchmark, result)]
    if not totals:
        raise source.error("no domain has a result. Fill in results.DOMAIN.pass_1.")
    core = [f"{group}-{name}" for name in _CORE_DOMAINS]
    has_core = set(core) <= {total["benchmark"] for total in totals}
    run.snapshot(
        experiment_id=experiment_id(group, document["model_name"]),
        agent="tau2",
        model=document["model_name"],
        started_at=method.get("evaluation_date") or document.get("submission_date"),
        configuration=present(
            reasoning_effort=document.get("reasoning_effort"),
            user_model=method.get("user_simulator"),
            submission_type=document.get("submission_type") or "standard",
            **{f"{benchmark}/retrieval": result.get("retrieval_config") for benchmark, result in domains.items()},
        ),
        experiment={"flags": present(submitted_by=document["submitting_organization"])},
        reported={f"{total['benchmark']}/{total['measure']}": total["value"] for total in totals},
        reported_note=method.get("notes"),
        totals=totals,
        suites=[{"name": f"{group}-overall", "benchmarks": core, "weight": "equal"}] * has_core,
        harness_version=method.get("tau2_bench_version"),
    )


def _totals(source: Source, benchmark: str, result: Json) -> list[Json]:
    """Named and scaled as the totals of a run of tau2 itself are."""
    totals = []
    for name, value in result.items():
        if (k := _PASS_K.fullmatch(name)) and value is not None:
            if not (is_number(value) and 0 <= value <= 100):
                raise source.error(f"{name} of {benchmark} is not a number from 0 to 100. Give a percentage, or null.")
            share = round(value / 100, 10)
            totals.append(present(measure=f"pass^{k[1]}", value=share, direction="higher", main=k[1] == "1" or None))
        elif name == "cost" and is_number(value):
            totals.append({"measure": "cost", "value": value, "direction": "lower"})
    return [{"benchmark": benchmark, **total} for total in totals]
