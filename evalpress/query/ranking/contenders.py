"""Which experiments are one row of a board: one model in one configuration, across benchmarks and checkpoints."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from evalpress.format.checkpoints import without_step
from evalpress.format.runs.labels import MEANINGS, VARIANT
from evalpress.format.runs.names import DEFAULT_CONFIGURATION, flatten
from evalpress.query.ranking.titles import told_apart, without_shared_namespace
from evalpress.query.selection import SelectedExperiment
from evalpress.settings.defaults import ModelSettings, Settings
from evalpress.store.snapshots import Snapshot

# Only those who serve a model. An owner's name, as in alice/llama-ft, tells two models apart.
_PROVIDER = re.compile(
    r"(?:(?:openai|anthropic|google|gemini|vertex(?:_ai|ai)?|azure(?:ai|_ai)?|bedrock|mistral|cohere|groq|together(?:_ai|ai)?"
    r"|fireworks(?:_ai)?|openrouter|deepseek|xai|grok|perplexity|ollama|vllm|hosted_vllm|sglang|hf|huggingface|litellm"
    r"|openai-api)[/:](?:(?:chat|responses|messages|completion):)?)+(?=.)",
    re.IGNORECASE,
)


class Contender(NamedTuple):
    """Who an experiment stands for."""

    key: tuple[str, str]
    """Equal for the experiments of one row."""
    title: str
    experiment_id: str
    model: str | None
    series: str | None
    step: float | None
    model_title: str
    """Without its configuration. The same for all spellings of a model."""


def model_key(model: str) -> str:
    return _bare(model).lower()


def contenders_of(experiments: Iterable[SelectedExperiment], settings: Settings) -> dict[str, Contender]:
    """By experiment id."""
    known = {model_key(alias): name for name, model in settings.models.items() for alias in (*model.aliases, name)}
    by_id = {each.id: each for each in sorted(experiments, key=lambda each: each.id)}
    named = {name: _named(each.newest) for name, each in by_id.items()}
    found = {name: _contender(each, named[name].stem, known, settings.models) for name, each in by_id.items()}
    found = {name: _with_labels(found[name], labels) for name, labels in _telling_labels(found, named).items()}
    for rivals in _sharing_a_cell(found, by_id):
        names = [name.rpartition("/")[2] for name in rivals]
        for name, short in zip(rivals, names, strict=True):
            label = without_step(short if len(set(names)) == len(names) else name)
            found[name] = found[name]._replace(key=("", label), title=label)
    titles = _titles(found, settings)
    spellings = {each.model_title.lower(): each.model_title for each in reversed(list(found.values()))}
    return {
        name: each._replace(title=titles[each.key], model_title=spellings[each.model_title.lower()])
        for name, each in found.items()
    }


def _titles(found: Mapping[str, Contender], settings: Settings) -> dict[tuple[str, str], str]:
    rows = {each.key: each for each in reversed(list(found.values()))}
    short = without_shared_namespace(each.title for each in rows.values())
    titles = {key: short[each.title] for key, each in rows.items()}
    given = {name: title for name, each in settings.experiments.items() if name in found and (title := each.title)}
    steps: defaultdict[object, set[float | None]] = defaultdict(set)
    titled: defaultdict[object, set[float | None]] = defaultdict(set)
    for name, each in found.items():
        steps[each.key].add(each.step)
        titled[each.key, given.get(name)].add(each.step)
    for name in sorted(given, reverse=True):
        # One checkpoint's title is not its series'.
        if titled[found[name].key, given[name]] == steps[found[name].key]:
            titles[found[name].key] = given[name]
    return told_apart(titles, lambda key: rows[key].model, lambda key: rows[key].experiment_id)


class _Named(NamedTuple):
    """An experiment's name, taken apart."""

    stem: str
    """Without the labels that it spells."""
    labels: Mapping[str, str]
    spelled: set[str]
    owners: set[str]
    """The labels that are no settings. Settings often differ between benchmarks, without making another row."""


def _named(run: Snapshot) -> _Named:
    stem = run.checkpoint.series if run.checkpoint else run.experiment_id.rpartition("/")[2] or run.experiment_id
    labels = {name: value for name, value in run.labels.items() if name not in MEANINGS}
    spelled = set()
    for name in sorted(labels, key=lambda name: (name != VARIANT, name), reverse=True):
        if (words := _in_words(name, labels[name])) == stem:
            spelled.add(name)
            stem = DEFAULT_CONFIGURATION
        elif stem.endswith((f"-{words}", f",{words}")):
            spelled.add(name)
            stem = stem[: -len(words) - 1]
    settings = run.identity.labelling.settings if labels else None
    return _Named(stem, labels, spelled, labels.keys() - (settings or {}).keys())


def _in_words(name: str, value: str) -> str:
    return flatten(value) if name == VARIANT else f"{flatten(name)}={flatten(value)}"


def _telling_labels(found: Mapping[str, Contender], named: Mapping[str, _Named]) -> dict[str, dict[str, str]]:
    """Each experiment's labels that tell it from others of its model, on whichever benchmark those are."""
    kin: defaultdict[object, list[str]] = defaultdict(list)
    for name, contender in found.items():
        kin[contender.key].append(name)
    telling = {}
    for names in kin.values():
        candidates = {label for name in names for label in (*named[name].spelled, *named[name].owners)}
        differing = [each for each in candidates if len({named[name].labels.get(each) for name in names}) > 1]
        for name in names:
            telling[name] = {each: named[name].labels[each] for each in differing if each in named[name].labels}
    return {name: telling[name] for name in found}


def _with_labels(contender: Contender, labels: Mapping[str, str]) -> Contender:
    names = sorted(labels, key=lambda name: (name != VARIANT, name))
    if not (words := ", ".join(_in_words(name, labels[name]) for name in names)):
        return contender
    model, configuration = contender.key
    title = words if contender.title == DEFAULT_CONFIGURATION else f"{contender.title} · {words}"
    return contender._replace(key=(model, f"{configuration} {words}"), title=title)


def _contender(
    experiment: SelectedExperiment, name: str, known: Mapping[str, str], models: Mapping[str, ModelSettings]
) -> Contender:
    newest, checkpoint = experiment.newest, experiment.newest.checkpoint
    model = without_step(newest.model or "") if checkpoint else newest.model or ""
    usual = known.get(model_key(model)) or known.get(model_key(name))
    configuration = "" if model and name == DEFAULT_CONFIGURATION else _without(name, model)
    shown = (models[usual].title or usual) if usual else _bare(model)
    if configuration is None:  # Its name says nothing of its model, so the name is all that the reader knows it by.
        is_alias = model_key(name) in known
        key, title = (model_key(usual or model), "" if is_alias else name.lower()), shown if is_alias else name
    else:
        key, title = (
            (model_key(usual or model), configuration.lower()),
            " · ".join(filter(None, (shown, configuration))),
        )
    series, step = checkpoint or (None, None)
    return Contender(key, title, experiment.id, newest.model, series, step, shown or name)


def _bare(model: str) -> str:
    provider = _PROVIDER.match(model)
    return model[provider.end() :] if provider else model


def _without(name: str, model: str) -> str | None:
    """What an experiment's name says besides its model. None if it does not name the model."""
    for spelling in filter(None, (model, _bare(model), re.split(r"[/\\]", model)[-1])):
        pattern = r"[-_/\\: ]+".join(map(re.escape, re.split(r"[-_/\\: ]+", spelling.strip("/\\"))))
        if match := re.search(rf"(?:^|[-_]+){pattern}(?:[-_]+|$)", name, re.IGNORECASE):
            return "-".join(filter(None, (name[: match.start()], name[match.end() :])))
    return None


def _sharing_a_cell(found: Mapping[str, Contender], experiments: Mapping[str, SelectedExperiment]) -> list[list[str]]:
    """Two experiments on one benchmark are two rows, however alike their names."""
    rows: defaultdict[object, list[str]] = defaultdict(list)
    for name, contender in found.items():
        rows[contender.key, contender.step].append(name)
    cells: defaultdict[object, list[str]] = defaultdict(list)
    for row, names in rows.items():
        for name in names if len(names) > 1 else ():
            for benchmark in experiments[name].measures:
                cells[row, benchmark].append(name)
    return [names for names in cells.values() if len(names) > 1]
