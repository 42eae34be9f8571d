"""OpenCompass: a run's folder of predictions, results and summaries."""

from converter.authoring import Json, Run, Source, experiment_id, is_number, mapping, present, some
from converter.formats.opencompass.groups import suites_of
from converter.formats.opencompass.items import write_items
from converter.formats.opencompass.run_files import Dataset, files_of, is_part_of_run
from converter.formats.opencompass.summary import Summary, read_summaries

FIRST_COMPANION_LEADS = True

_HARNESS = "opencompass"
_NOTE = "OpenCompass's scores run from 0 to 100."


def detect(source: Source) -> bool:
    return is_part_of_run(source)


def companions(source: Source) -> list[Source]:
    return files_of(source).every_file


def convert(source: Source, run: Run) -> None:
    files = files_of(source)
    summaries = read_summaries(files.summaries, run)
    for model in {**files.models, **summaries}:
        _convert_model(model, files.models.get(model, []), summaries.get(model, Summary()), files.stamp, run)


def _convert_model(model: str | None, datasets: list[Dataset], summary: Summary, stamp: str, run: Run) -> None:
    if model is None and not run.options.model:
        run.warn("it lies outside its run's folder, so its model and its grades are not known. Give --model.")
    snapshot = run.snapshot(
        experiment_id=experiment_id(_HARNESS, model),
        agent=_HARNESS,
        model=model,
        started_at=run.time_in_name(stamp),
        configuration=summary.settings or None,
        reported_note=_NOTE,
    )
    totals: dict[tuple[str, str], Json] = {}
    ungraded = []
    for dataset in datasets:
        results = mapping(dataset.results.json()) if dataset.results else {}
        size, is_graded = write_items(snapshot, dataset, results)
        ungraded += [dataset.name] if size and not is_graded else []
        for name, value in results.items():
            if is_number(value):
                totals[dataset.name, name] = present(value=value, n=size or None)
    for key, value in summary.figures.items():  # They are rounded, but include the groups.
        totals.setdefault(key, {"value": value})
    # G-Pass is there twice, once with the data set's name in front.
    totals = {(d, n): total for (d, n), total in totals.items() if (d, n.partition(f"{d}/")[2]) not in totals}
    snapshot.totals = stored = [
        {"benchmark": dataset, "measure": name, **total} for (dataset, name), total in totals.items()
    ]
    snapshot.suites = list(suites_of(sorted(summary.groups), stored))
    snapshot.reported = {f"{dataset}/{name}": total["value"] for (dataset, name), total in totals.items()}
    if ungraded:
        run.note(f"its results do not say which items of {some(ungraded)} are right, so those are ungraded.")
