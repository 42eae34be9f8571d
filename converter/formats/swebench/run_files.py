"""Finding the files of one run. They lie wherever their owner put them, so names and content have to agree.

A report leads its logs, logs lead their predictions, and predictions lead their trajectories.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice

from converter.authoring import NEVER_RESULTS, Fields, Source, mapping, read_text
from converter.formats.swebench.pieces import (
    TRAJECTORY_ENDINGS,
    Kind,
    holds_outcomes,
    instance_folders,
    is_instance_log,
    is_leaderboard_result,
    is_report,
    kind_of,
    metadata_of,
)
from converter.formats.swebench.predictions import Outline, outline_of, patch_mark

LOG_ROOTS = ("run_evaluation", "run_instance_logs")
_MAX_FOLDERS = 500
_PATCHES_COMPARED = 20
_INSTANCE_LOGS = ("patch.diff", "test_output.txt", "run_instance.log", "eval.sh")


@dataclass
class RunFiles:
    lead: Source
    report: Source | None = None
    submission: Source | None = None
    """A leaderboard's folder."""
    leaderboard: Source | None = None
    outcomes: Source | None = None
    log_folder: Source | None = None
    logs: dict[str, Source] = field(default_factory=dict)
    """By instance."""
    predictions: list[Source] = field(default_factory=list)
    """The file, and its copies."""
    trajectories: dict[str, Source] = field(default_factory=dict)
    others: list[Source] = field(default_factory=list)
    """What belongs to the run, but has no part above."""

    def sources(self) -> list[Source]:
        single = filter(None, (self.report, self.leaderboard, self.outcomes, self.log_folder))
        return [*single, *self.logs.values(), *self.predictions, *self.trajectories.values(), *self.others]

    @property
    def run_folder(self) -> Source | None:
        """Named for the run's id, if the logs lie where the harness put them."""
        parent = self.log_folder.parent if self.log_folder else None
        is_in_place = parent and (parent.parent.name in LOG_ROOTS or (parent / "run.json").has_keys("dataset", "split"))
        return parent if is_in_place else None


def gather(source: Source) -> RunFiles:
    files, kind = RunFiles(source), kind_of(source)
    base = source.parent
    if kind == "report":
        files.report = source
        _add_logs(files, _logs_of_report(source))
    elif kind == "leaderboard" or (kind == "outcomes" and source.name != "report.json"):
        base = base.parent if base.name == "results" else base
        _add_submission(files, base, kind)
    elif kind == "outcomes":
        files.outcomes = source
        files.others = [base / name for name in _INSTANCE_LOGS]
        return files
    elif kind == "logs":
        _add_logs(files, source)
        above = files.run_folder.parent.parent if files.run_folder else base
        base = above.parent if above.name == "logs" else above
    elif kind == "trajectory":
        base = base.parent if base.name == _instance_of(source) else base
    if kind != "trajectory":
        files.predictions = _with_copies(source) if kind == "predictions" else _find_predictions(files, base)
    _add_trajectories(files, files.predictions[0].parent if files.predictions else base)
    return files


def _add_logs(files: RunFiles, folder: Source | None) -> None:
    files.log_folder = folder
    files.logs = {child.name: child for child in instance_folders(folder)} if folder else {}
    files.others += [files.run_folder / "run.json"] if files.run_folder else []


def _add_submission(files: RunFiles, folder: Source, kind: Kind | None) -> None:
    results, details = folder / "results/results.json", folder / "per_instance_details.json"
    setattr(files, str(kind), files.lead)
    if files.lead.path not in (results.path, details.path):
        return
    files.submission = folder
    files.leaderboard = results if is_leaderboard_result(results) else None
    files.outcomes = details if holds_outcomes(details) else None
    files.others += [metadata_of(folder), *(folder / "results").children("resolved_by_*.json")]
    _add_logs(files, folder / "logs")


def ids_in(report: Fields, *lists: str) -> set[str]:
    return {str(instance) for name in lists if isinstance(report.get(name), list) for instance in report[name]}


def _logs_of_report(report: Source) -> Source | None:
    base = report.parent
    roots = [each / path for each in (base, base.parent) for name in LOG_ROOTS for path in (f"logs/{name}", name)]
    runs = [*(folder for root in roots for folder in root.children()), *(base / "logs").children(), base, base.parent]
    folders = {model.path: model for run in runs if run.is_dir for model in run.children() if model.is_dir}
    for folder in folders.values():
        if report.stem == f"{folder.name}.{folder.parent.name}":
            return folder
    # The report was renamed, or its logs moved.
    named_by_others = {file.stem for file in base.children("*.json")}
    near = [each for each in folders.values() if each.path.is_relative_to(base.path)]
    free = [each for each in near if f"{each.name}.{each.parent.name}" not in named_by_others]
    agreeing = [folder for folder in (base, *free) if _logs_agree(folder, report.peek)]
    return agreeing[0] if len(agreeing) == 1 else None


def _logs_agree(folder: Source, report: Fields) -> bool:
    logs = {child.name: child for child in instance_folders(folder)}
    resolved, graded = ids_in(report, "resolved_ids"), ids_in(report, "resolved_ids", "unresolved_ids")
    if not graded or not graded <= logs.keys() or not is_instance_log(logs[min(graded)]):
        return False
    outcomes = (mapping(mapping((logs[name] / "report.json").peek).get(name)) for name in sorted(graded))
    return all(each.get("resolved") == (name in resolved) for name, each in zip(sorted(graded), outcomes, strict=True))


def _near(base: Source) -> Iterator[Source]:
    """JSON files that may hold predictions: any close by, and further off those whose path says so."""
    level = [base, *(folder for folder in base.parent.children("pred*") if folder.is_dir)]
    yield from (file for file in base.parent.children("*pred*.json*") if file.is_file)
    for depth in range(5):
        children = [child for folder in level[:_MAX_FOLDERS] for child in folder.children("[!.]*")]
        for child in children:
            is_json = child.suffix in (".json", ".jsonl") and not child.name.endswith(TRAJECTORY_ENDINGS)
            if is_json and child.is_file and (depth < 2 or "pred" in f"{child.parent.name}/{child.name}"):
                yield child
        passed_over = NEVER_RESULTS | {*LOG_ROOTS, "build_images", "site-packages"}
        level = [child for child in children if child.is_dir and child.name not in passed_over]


def _find_predictions(files: RunFiles, base: Source) -> list[Source]:
    if files.submission:
        found = (file for file in base.children("*pred*.json*") if file.is_file and outline_of(file))
        return next(map(_with_copies, found), [])
    if files.leaderboard:  # SWE-agent's old script wrote it beside the predictions.
        ran = ids_in(files.leaderboard.json(), "generated", "no_generation")
        beside = [pair for pair in _predictions_in(files.lead.parent) if ran and pair[1].patches.keys() == ran]
        return _with_copies(beside[0][0]) if beside and all(each == beside[0][1] for _, each in beside) else []
    if not files.report and not files.log_folder:
        return []
    logged = ((name, read_text(folder, "patch.diff")) for name, folder in files.logs.items())
    marks = {name: patch_mark(patch) for name, patch in islice(filter(lambda pair: pair[1], logged), _PATCHES_COMPARED)}
    outlines = [(file, outline) for file in _near(base) if (outline := outline_of(file))]
    fitting = [(file, outline) for file, outline in outlines if _fits(outline, files, marks)]
    fitting = fitting or [(file, outline) for file, outline in outlines if _is_part(outline, files, marks)]
    if files.run_folder or files.report:
        name = files.run_folder.name if files.run_folder else files.lead.stem.rpartition(".")[2]
        fitting = [pair for pair in fitting if name in (pair[0].stem, pair[0].parent.name)] or fitting
    fitting = [pair for pair in fitting if pair[0].path.parent == base.path] or fitting
    if not fitting or any(outline != fitting[0][1] for _, outline in fitting):
        return []
    return list({copy.path: copy for file, _ in fitting for copy in _with_copies(file)}.values())


def _fits(outline: Outline, files: RunFiles, marks: dict[str, int]) -> bool:
    if any(outline.patches.get(name) != mark for name, mark in marks.items()):
        return False
    if not files.report:
        return bool(marks) or outline.model == files.lead.name
    report = files.report.peek
    empty = ids_in(report, "empty_patch_ids")
    graded = ids_in(report, "resolved_ids", "unresolved_ids")
    if any(outline.patches.get(name) != 0 for name in empty) or not all(map(outline.patches.get, graded)):
        return False
    if marks or (outline.model and files.report.stem.startswith(f"{outline.model}.")):
        return True
    is_renamed = "." not in files.report.stem and len(_reports_in(files.report.parent)) == 1
    return is_renamed and outline.patches.keys() == ids_in(report, "submitted_ids")


def _is_part(outline: Outline, files: RunFiles, marks: dict[str, int]) -> bool:
    """Predictions that were cut short: of the same model, and with the logs' own patches as far as they go."""
    shared = marks.keys() & outline.patches.keys()
    is_same_model = files.log_folder is not None and outline.model == files.log_folder.name
    return is_same_model and bool(shared) and all(outline.patches[name] == marks[name] for name in shared)


def _reports_in(folder: Source) -> list[Source]:
    return [file for file in folder.children("*.json") if is_report(file)]


def _predictions_in(folder: Source) -> list[tuple[Source, Outline]]:
    files = (file for file in folder.children("*.json*") if file.is_file and not file.name.endswith(TRAJECTORY_ENDINGS))
    return [(file, outline) for file in files if (outline := outline_of(file))]


def _with_copies(file: Source) -> list[Source]:
    """SWE-agent writes the same predictions as JSON and as JSON Lines."""
    own = outline_of(file)
    twins = (other for other, outline in _predictions_in(file.parent) if outline == own and other.suffix != file.suffix)
    return [file, *twins]


def _instance_of(trajectory: Source) -> str:
    return trajectory.name.removesuffix(".json").removesuffix(".traj")


def _add_trajectories(files: RunFiles, base: Source) -> None:
    """Nothing in a trajectory names its run, so it is only taken from a folder that holds no other run."""
    if kind_of(files.lead) != "trajectory":
        own = outline_of(files.predictions[0]) if files.predictions else None
        has_other_predictions = any(own is None or each.model != own.model for _, each in _predictions_in(base))
        if has_other_predictions or (own is None and len(_reports_in(base)) > 1):
            return
    for folder in (base, base / "trajs", base / "trajectories"):
        for place in (folder, *instance_folders(folder)):
            for file in place.children("*.traj*"):
                is_in_place = place is folder or place.name == _instance_of(file)
                if file.is_file and file.name.endswith(TRAJECTORY_ENDINGS) and is_in_place:
                    files.trajectories.setdefault(_instance_of(file), file)
                    files.others += [] if place is folder else place.children("*.pred")
    if kind_of(files.lead) == "trajectory":
        files.trajectories[_instance_of(files.lead)] = files.lead
    files.others += [base / "patches"] if files.trajectories and files.predictions else []
