"""One task's file, in today's layout and in the one before MTEB 1.11."""

from collections.abc import Collection
from statistics import fmean
from typing import Any

from converter.authoring import Fields, Json, Source, first, is_number, mapping, unquoted

_JUDGED_ON_DEV = "MSMARCO"
# The old layout often leaves the main score to the task's type, which shows in the metrics that it has.
_OLD_MAIN_SCORES = ("main_score", "ndcg_at_10", "v_measure", "map", "max.ap", "cos_sim.spearman")


def is_task_result(source: Source) -> bool:
    if source.suffix == ".json" and not source.peek:  # A damaged one gets its error, and is not left out of its run.
        return '"dataset_revision"' in source.head and '"mteb_version"' in source.head
    return source.has_keys("mteb_dataset_name") or source.has_keys("task_name", "dataset_revision", "scores")


def task_name(document: Fields) -> str:
    return str(first(document, "task_name", "mteb_dataset_name"))


def main_scores(document: Json) -> dict[tuple[str, str], Any]:
    """By split and subset, of the split that the task is judged on."""
    splits = document.get("scores") or {name: each for name, each in document.items() if isinstance(each, dict)}
    judged = "dev" if task_name(document) == _JUDGED_ON_DEV else "test"
    return {
        (split, subset): unquoted(value)
        for split in ([judged] if splits.get(judged) else splits)
        for subset, value in _by_subset(splits[split]).items()
    }


def mean_of(values: Collection[Any]) -> float | None:
    return fmean(values) if values and all(map(is_number, values)) else None


def _by_subset(split: list[Json] | Json) -> Json:
    if isinstance(split, list):
        return {each["hf_subset"]: each.get("main_score") for each in split}
    if (score := _old_main_score(split)) is not None:
        return {"default": score}
    return {name: _old_main_score(each) for name, each in split.items() if isinstance(each, dict)}


def _old_main_score(metrics: Fields) -> Any:
    paths = (path.partition(".") for path in _OLD_MAIN_SCORES)
    found = (mapping(metrics.get(name)).get(inner) if inner else metrics.get(name) for name, _, inner in paths)
    return next((value for value in found if value is not None), None)
