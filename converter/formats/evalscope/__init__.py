"""EvalScope: a model's reports, reviews and predictions in a run's folder."""

from converter.authoring import (
    Json,
    Run,
    Source,
    experiment_id,
    integer,
    mapping,
    plural,
    shots_of_tasks,
    some,
)
from converter.formats.evalscope.reports import subsets_of, totals_of
from converter.formats.evalscope.run_files import files_of, is_prediction, is_report, is_review
from converter.formats.evalscope.samples import right_or_wrong_in, write_subset
from converter.formats.evalscope.task_config import config_of, configuration_of, flags_of, shots_in

FIRST_COMPANION_LEADS = True

_HARNESS = "evalscope"


def detect(source: Source) -> bool:
    return is_report(source) or is_review(source) or is_prediction(source)


def companions(source: Source) -> list[Source]:
    files = files_of(source)
    return [*files.reports, *files.reviews.values(), *files.predictions.values(), *files.configs]


def convert(source: Source, run: Run) -> None:
    files = files_of(source)
    reports = [file.json() for file in files.reports]
    model = next((report["model_name"] for report in reports), files.model)
    config = config_of(files.configs, model, run)

    totals = [total for report in reports for total in totals_of(report)]
    repeats = integer(config.get("repeats")) or 1
    snapshot = run.snapshot(
        experiment_id=experiment_id(_HARNESS, model),
        agent=_HARNESS,
        model=model,
        started_at=run.time_in_name(files.folder_name),
        experiment={"flags": flags_of(config)} | ({"runs": repeats} if repeats > 1 else {}),
        reported={f"{total['benchmark']}/{total['measure']}": total["value"] for total in totals},
        totals=totals,
        shots=shots_of_tasks(shots_in(config)),
        configuration=configuration_of(config) if config else None,
        harness_version=config.get("evalscope_version"),
    )
    subsets = {f"{dataset}_{subset}": (dataset, subset) for report in reports for dataset, subset in subsets_of(report)}
    datasets = [*(report["dataset_name"] for report in reports), *(config.get("datasets") or ())]
    names = sorted({*files.reviews, *files.predictions})
    places = {name: subsets.get(name) or _split(name, datasets) for name in names}
    binary = {
        dataset: right_or_wrong_in(file for name, file in files.reviews.items() if places[name][0] == dataset)
        for dataset in {dataset for dataset, _ in places.values()}
    }
    for name, (dataset, subset) in places.items():
        write_subset(snapshot, dataset, subset, files.reviews.get(name), files.predictions.get(name), binary[dataset])
    _tell_of_gaps(reports, [name for name in subsets if name not in names], run, has_rows=bool(names))
    if unreviewed := [name for name in names if name not in files.reviews]:
        run.warn(f"there are no reviews for {some(unreviewed)}, so those attempts are ungraded.")


def _split(name: str, datasets: list[str]) -> tuple[str, str | None]:
    """Both names can hold `_`, so only a known data set can be told from its subset."""
    dataset = max((each for each in datasets if name.startswith(f"{each}_")), key=len, default=None)
    return (dataset, name[len(dataset) + 1 :]) if dataset else (name, None)


def _tell_of_gaps(reports: list[Json], missing: list[str], run: Run, *, has_rows: bool) -> None:
    if not reports:
        run.warn("its report was not found, so the totals are missing. Keep reports/ beside reviews/.")
    elif not has_rows:
        run.note("no reviews were found for it, so only its totals are kept.")
    elif missing:
        run.warn(f"there are no reviews for {some(missing)}, so only the totals are kept for that.")
    for report in reports:
        if errored := integer(mapping(report.get("execution_summary")).get("errored")):
            requests = plural(errored, "request")
            run.warn(f"{requests} of {report['dataset_name']} failed and left no row. All figures are over the rest.")
