"""All that says which run a snapshot is: its key, its labels and its links. They are kept in its header."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from evalpress.fields import Fields, Json, mapping, present, text
from evalpress.format.checkpoints import checkpoint_in, without_step
from evalpress.format.locators import compute_locator
from evalpress.format.runs.labels import Labelling, labels_in, step_text
from evalpress.format.runs.names import RunName
from evalpress.format.runs.released_runs import migrated
from evalpress.format.runs.run_keys import RunKey
from evalpress.format.times import parse_time

_KEYS = ("series", "step", "labels", "formerIds", "linkedAs", "alsoLinkedAs", "labelSources", "knownBy", "source")


class Linking(NamedTuple):
    """The experiment and the start from which a run's locators are computed."""

    experiment_id: str
    started_at: str

    def locator(self, eval_id: str, attempt: int) -> str:
        return compute_locator(*self, eval_id, attempt)


@dataclass(frozen=True)
class Identity:
    key: RunKey
    labelling: Labelling
    linking: Linking
    """As the run was first stored."""
    other_linkings: tuple[Linking, ...] = ()
    """Each gives every attempt an alias."""
    ids: frozenset[str] = frozenset()
    """All that its experiment has had."""
    source: Json = field(default_factory=dict)
    """How it was converted, and from what."""

    def also_linked_as(self, *linkings: Linking) -> "Identity":
        others = (each for each in dict.fromkeys((*self.other_linkings, *linkings)) if each != self.linking)
        return replace(self, other_linkings=tuple(others))

    def into_extras(self, extras: Fields, name: RunName, started_at: str) -> Json:
        """A header's `evalpress`, for the run under this name and start."""
        labelling = self.labelling
        hidden = {"experiment", "date", *({"agent"} - labelling.changed.keys())}
        labels = {key: value for key, value in labelling.labels.items() if key not in hidden}
        return {key: value for key, value in extras.items() if key not in _KEYS} | present(
            **(name.checkpoint._asdict() if name.checkpoint else {}),
            labels=labels | {"benchmark": name.id.rpartition("/")[0]},
            formerIds=sorted(self.ids - {name.id}) or None,
            linkedAs=None if self.linking == (name.id, started_at) else list(self.linking),
            alsoLinkedAs=[list(each) for each in self.other_linkings] or None,
            labelSources=labelling.as_stored(),
            knownBy=self.key.as_stored(),
            source=self.source or None,
        )


def identity_of(header: Fields) -> Identity:
    extras = mapping(header.get("evalpress"))
    if text(mapping(extras.get("labelSources")).get("usualId")):
        key, labelling = (
            RunKey.from_stored(mapping(extras.get("knownBy"))),
            Labelling.from_stored(extras["labelSources"]),
        )
        source = dict(mapping(extras.get("source")))
    else:
        plain = _labelling_of_finished(header)
        key, labelling, source = migrated(header, plain) or (
            RunKey(finished=True),
            plain,
            dict(mapping(extras.get("source"))),
        )
    ids = frozenset({header["experimentId"], *former_ids_in(extras)})
    return Identity(key, labelling, linking_of(header), linkings_in(extras.get("alsoLinkedAs")), ids, source)


def linking_of(header: Fields) -> Linking:
    stored = linkings_in([mapping(header.get("evalpress")).get("linkedAs")])
    return stored[0] if stored else Linking(header["experimentId"], header["startedAt"])


def linkings_in(stored: object) -> tuple[Linking, ...]:
    found = []
    for each in stored if isinstance(stored, list | tuple) else ():
        with suppress(AttributeError, TypeError, ValueError):
            name, start = each
            found += [Linking(name, start)] if isinstance(name, str) and parse_time(start) else []
    return tuple(found)


def former_ids_in(extras: Fields) -> list[str]:
    ids = extras.get("formerIds")
    return [each for each in ids if isinstance(each, str) and each] if isinstance(ids, list | tuple) else []


def _labelling_of_finished(header: Fields) -> Labelling:
    """Of a run whose writer chose its id."""
    extras = mapping(header.get("evalpress"))
    group, _, name = header["experimentId"].rpartition("/")
    file = {"benchmark": group, "agent": text(header.get("agent")), "model": text(header.get("model"))}
    if checkpoint := checkpoint_in(header["experimentId"], extras):
        is_chosen = checkpoint.series not in (without_step(name), "training")
        file |= {"step": step_text(checkpoint.step), "series": checkpoint.series if is_chosen else ""}
    labels = labels_in(extras.get("labels")) | {key: value for key, value in file.items() if value}
    return Labelling(header["experimentId"], file=labels)
