"""MTEB: a folder with one file of scores for each task."""

from converter.authoring import Json, Run, Source, experiment_id, mapping, optional_json, present, some
from converter.formats.mteb.groups import english_members, suites_of, with_combined_tasks
from converter.formats.mteb.task_scores import is_task_result, main_scores, mean_of, task_name

FIRST_COMPANION_LEADS = True

_META = "model_meta"
_NOTE = "A task's figure is the mean main_score of the subsets that ran, on its test split if it has one."


def detect(source: Source) -> bool:
    return is_task_result(source)


def companions(source: Source) -> list[Source]:
    return [*source.parent.survey(_task_files), *source.parent.children(f"{_META}.json*")]


def convert(source: Source, run: Run) -> None:
    scores: dict[str, float] = {}
    unscored, versions, dates = [], set(), []
    for file in source.parent.survey(_task_files) or [source]:
        document = file.uncached().json()
        name, subsets = task_name(document), main_scores(document)
        if name in scores:
            run.warn(f"{file.name} has the task {name} again, and is left out. Keep each run in a folder of its own.")
        elif (mean := mean_of(subsets.values())) is None:
            unscored.append(name)
        else:
            scores |= {name: mean, **english_members(name, subsets)}
            versions.add(document.get("mteb_version"))
            dates += [run.time(document["date"])] if document.get("date") else []
    if not scores:
        raise source.error(f"{some(unscored)} has no main score. Check that the run finished.")
    if unscored:
        run.warn(f"{some(unscored)} lacks a main score for some subset, and is left out.")
    scores = with_combined_tasks(scores)
    meta = next((mapping(optional_json(file, run)) for file in source.parent.children(f"{_META}.json*")), {})
    named, revision = _in_path(source.parent)
    model = meta.get("name") or named or source.parent.name
    totals: list[Json] = [
        {"benchmark": name, "measure": "main_score", "value": value, "direction": "higher", "main": True}
        for name, value in scores.items()
    ]
    run.snapshot(
        experiment_id=experiment_id("mteb", model),
        agent="mteb",
        model=model,
        guessed=[] if meta.get("name") or named else ["model"],
        started_at=min(dates, default=None),
        configuration={
            **mapping(meta.get("experiment_kwargs")),
            **present(revision=_short(meta.get("revision") or revision)),
        },
        reported={f"{name}/main_score": value for name, value in scores.items()},
        reported_note=_NOTE,
        totals=totals,
        suites=suites_of(scores.keys()),
        harness_version=versions.pop() if len(versions) == 1 else None,
    )


def _task_files(folder: Source) -> list[Source]:
    return [file for file in folder.children("*.json*") if is_task_result(file.uncached())]


def _in_path(folder: Source) -> tuple[str | None, str | None]:
    """`ORG__MODEL/REVISION`, or in early versions only the model."""
    for name, revision in (folder.parent.name, folder.name), (folder.name, None):
        if "__" in name.strip("_"):
            return name.replace("__", "/"), revision
    return None, None


def _short(revision: str | None) -> str | None:
    return revision[:8] if revision and len(revision) == 40 else revision
