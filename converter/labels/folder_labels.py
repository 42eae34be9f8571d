"""What folders suggest, for runs that would otherwise share an experiment."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from pathlib import PurePosixPath

from converter.authoring.questions import Questions
from converter.labels.path_words import PathWords, distinctive, says_nothing, shared_words, stem_of
from evalpress.format.checkpoints import step_in, without_step
from evalpress.format.runs.labels import LONGEST_VALUE, VARIANT, Labelling, is_whole_id, step_text
from evalpress.format.runs.names import names_of

_NEAREST_PARTS = 4


@dataclass(eq=False)
class Located:
    labelling: Labelling
    format: str
    path: str
    is_file: bool
    questions: Questions
    tasks: frozenset[str]
    is_new: bool
    """Whether it is of this conversion."""
    above: frozenset[str] = frozenset()
    """The names of the folders above `path`, where they are known."""
    prefix: str = ""
    """What a pattern in the settings would have before `path`."""
    suggested: dict[str, str] = field(default_factory=dict)

    @property
    def stated(self) -> set[str]:
        return {*self.labelling.file, *self.labelling.pattern, *self.labelling.given}

    @property
    def is_named_by_user(self) -> bool:
        return is_whole_id(self.labelling.labels.get("experiment"))

    @property
    def now(self) -> Labelling:
        return replace(self.labelling, folders=self.suggested)


def step_in_path(labelling: Labelling, path: str) -> dict[str, str]:
    """The one suggestion that needs no neighbour."""
    labels = labelling.labels
    step = step_in("/".join((*PurePosixPath(path).parts[-_NEAREST_PARTS:-1], stem_of(path))))
    if step is None or "step" in labelling.file or (is_whole_id(labels.get("experiment")) and "series" not in labels):
        return {}
    group = labelling.guesses.get("benchmark", "")
    return {"step": step_text(step)} | ({"benchmark": without_step(group) or "evals"} if step_in(group) == step else {})


def suggest(runs: Sequence[Located]) -> set[Located]:
    """Fills in `suggested`. Returns the runs of this conversion, and the stored ones that were compared with them."""
    concerned = {run for run in runs if run.is_new}
    for run in runs:
        run.suggested = step_in_path(run.labelling, run.path)
    for members in _grouped(runs, lambda run: run.now.labels.get("benchmark")):
        if _are_no_series(steps := [run for run in members if "step" in run.suggested]):
            concerned.update(steps if any(run.is_new for run in steps) else ())
            for run in steps:
                run.suggested = {}
    named_after_files = (run for run in runs if "benchmark" in run.labelling.guesses.keys() - run.stated)
    renamed = set().union(*map(_join_benchmarks, _grouped(named_after_files, lambda run: run.format)))
    ids = dict(zip(runs, (name.id for name in names_of([_without_step(run) for run in runs])), strict=True))
    for members in _grouped((run for run in runs if not run.is_named_by_user), ids.get):
        # A stored run that names its model takes part only if its folders have told it apart before.
        compared = [
            run
            for run in members
            if run.is_new
            or run in renamed
            or "model" not in run.stated
            or run.labelling.folders.keys() & {VARIANT, "repeat"}
        ]
        for named in _grouped(compared, lambda run: "model" in run.stated):
            _tell_apart(named, renamed)
            concerned.update(named if any(run.is_new for run in named) else ())
    benchmarks = {run.suggested["benchmark"] for run in renamed if run.is_new}
    return concerned | {run for run in renamed if run.suggested["benchmark"] in benchmarks}


def _without_step(run: Located) -> Labelling:
    return replace(run.labelling, folders={name: it for name, it in run.suggested.items() if name != "step"})


def _grouped(runs: Iterable[Located], key: Callable[[Located], Hashable]) -> Iterable[list[Located]]:
    groups: dict[Hashable, list[Located]] = defaultdict(list)
    for run in runs:
        groups[key(run)].append(run)
    return groups.values()


def _are_no_series(runs: list[Located]) -> bool:
    """Files with different questions are not checkpoints of one series."""
    samples = {(run.suggested["step"], str(run.questions)): run.questions for run in runs if run.questions}
    verdicts = (a.are_those_of(b) for (one, a), (other, b) in combinations(samples.items(), 2) if one[0] != other[0])
    return next(verdicts, None) is False and not any(verdicts)


def _join_benchmarks(runs: list[Located]) -> set[Located]:
    """Files with the same questions are one benchmark. Returns the runs whose files' names then say something else."""
    groups: list[list[Located]] = []
    for members in _grouped((run for run in runs if run.questions), lambda run: str(run.questions)):
        group = next((each for each in groups if each[0].questions.are_those_of(members[0].questions)), None)
        if group is None:
            groups.append(members)
        else:
            group += members
    renamed = set()
    for group in groups:
        names = sorted({run.now.labels["benchmark"] for run in group})
        if len(names) > 1:
            folders = {PurePosixPath(run.path).parent.name for run in group}
            name = shared_words(names) or (len(folders) == 1 and folders.pop()) or "evals"
            for run in group:
                run.suggested["benchmark"] = name
            renamed.update(group)
    return renamed


def _tell_apart(runs: list[Located], renamed: set[Located]) -> None:
    label = VARIANT if "model" in runs[0].stated else "model"
    words = {}
    for run in runs:
        parts = list(PurePosixPath(run.path).parts)
        if run.is_file:
            stem = stem_of(run.path)
            parts[-1:] = [stem] * ((label == "model" or run in renamed) and not says_nothing(stem))
        said = {*run.tasks, *(run.now.labels.get(name, "") for name in ("model", "benchmark"))}
        words[run] = PathWords(
            parts, said, run.now.labels.get("model", "") * (label == VARIANT), has_step="step" in run.now.labels
        )
    if len({each.repeat for each in words.values()}) > 1:
        for run in runs:
            run.suggested |= {"repeat": repeat} if (repeat := words[run].repeat) else {}
    if label == VARIANT:
        words = {run: each for run, each in words.items() if not run.labelling.is_pinned}
    steps = {run: run.now.labels.get("step") for run in words}
    by_path = _grouped(words, lambda run: tuple(words[run].parts))
    # A folder that holds several checkpoints names their series. Otherwise each step is an experiment by itself.
    is_of_series = any(len({steps[run] for run in each}) > 1 for each in by_path)
    for rivals in _grouped(words, lambda run: is_of_series or steps[run]):
        shared = set.intersection(*({*words[run].parts, *run.above} for run in rivals))
        left = [[part for part in words[run].parts if part not in shared] for run in rivals]
        # A harness's own folders, such as results/ and details/, tell nothing apart.
        if len({tuple(part for part in each if not says_nothing(part)) for each in left}) > 1:
            is_from_names = label == "model" or not renamed.isdisjoint(rivals)
            for run, parts in zip(rivals, distinctive(left) if is_from_names else left, strict=True):
                run.suggested[label] = "/".join(parts)[-LONGEST_VALUE:]
