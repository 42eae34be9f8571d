"""A run's labels, which say what it is a run of, and where each of them came from."""

import hashlib
import json
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import NamedTuple

from evalpress import jsonio
from evalpress.errors import EvalpressError
from evalpress.fields import Fields, Json, as_text, mapping, mappings, present, text
from evalpress.format.checkpoints import step_in
from evalpress.format.times import parse_time

Labels = Mapping[str, str]

MEANINGS = ("benchmark", "model", "agent", "series", "shots", "step", "date", "repeat", "experiment")
"""A label of any other name tells experiments apart."""
VARIANT = "variant"
DIGEST_START = "hidden-"
"""With six hex digits, what is stored in place of a secret setting. It tells runs apart, so it is not masked."""
LONGEST_VALUE = 200
_NAME = re.compile(r"[^\W\d][\w.-]{0,59}")
_NUMBER = re.compile(r"\d{1,12}(\.\d+)?", re.ASCII)


class LabelError(EvalpressError):
    """A label's name or value that cannot be used."""


class LabelDecision(NamedTuple):
    """One thing that the user said of a label. Copies of a run merge these by their ids."""

    id: str
    name: str
    value: str | None
    """None takes back what they said before. Empty text hides what the other sources say."""


@dataclass(frozen=True)
class Labelling:
    """Each source wins over those above it."""

    usual_id: str
    """The experiment's id by the input alone."""
    guesses: Labels = field(default_factory=dict)
    """What `usual_id` was made with, though the input does not vouch for it, such as a file's name."""
    folders: Labels = field(default_factory=dict)
    """An empty value says that the folders were compared, and suggest none."""
    settings: Labels | None = None
    """Those that change what a score means. None if they are not known."""
    file: Labels = field(default_factory=dict)
    pattern: Labels = field(default_factory=dict)
    pattern_source: str | None = None
    """`settings` or `flag`."""
    is_pinned: bool = False
    """A pattern took labels from its path, so the rest of that path suggests no variant."""
    decisions: tuple[LabelDecision, ...] = ()

    @cached_property
    def given(self) -> Labels:
        latest = {each.name: each.value for each in self.decisions}
        return {name: value for name, value in latest.items() if value is not None}

    @cached_property
    def own(self) -> Labels:
        """Those that `usual_id` stands for."""
        return {**self.guesses, **self.file}

    @cached_property
    def suggested(self) -> Labels:
        stated = {*self.file, *self.pattern, *self.given}
        return {name: value for name, value in self.folders.items() if value and name not in stated}

    @cached_property
    def changed(self) -> Labels:
        """What other sources than the input say differently. An empty value hides a label."""
        others = {**self.suggested, **self.pattern, **self.given}
        own = {**(self.settings or {}), **self.own}
        return {name: value for name, value in others.items() if value != own.get(name, "")}

    @cached_property
    def labels(self) -> Labels:
        settings = {name: value for name, value in (self.settings or {}).items() if name not in MEANINGS}
        return {name: value for name, value in {**settings, **self.own, **self.changed}.items() if value}

    @cached_property
    def telling(self) -> Labels:
        """Those that tell it from the runs whose ids would otherwise be the same."""
        if is_whole_id(self.labels.get("experiment")):
            found = {**self.pattern, **self.given}
            return {name: value for name, value in found.items() if value and name not in MEANINGS}
        # A setting may be called `model` too, and then tells runs apart unless the user has named the model.
        settings = {name: value for name, value in (self.settings or {}).items() if name not in self.changed}
        series = {"series": self.file["series"]} if "series" in self.file.keys() - self.changed.keys() else {}
        return settings | series | {name: value for name, value in self.labels.items() if name not in MEANINGS}

    def deciding(self, labels: Mapping[str, str | None], change_id: str | None = None) -> "Labelling":
        """With the user's word, where it is news. Without a change's id, the same words give the same ids anywhere."""
        decisions = list(self.decisions)
        for name, value in labels.items():
            if value != self.given.get(name):
                start = change_id or mark(decisions[-1].id if decisions else "", name, value)
                decisions.append(LabelDecision(f"{start}.{name}", name, value))
        return replace(self, decisions=tuple(decisions))

    def without_changes(self, change_ids: Collection[str]) -> "Labelling":
        kept = (each for each in self.decisions if each.id.partition(".")[0] not in change_ids)
        return replace(self, decisions=tuple(kept))

    def updated_by(self, newer: "Labelling") -> "Labelling":
        """`newer` is of the same run. A copy that has not heard of a decision does not take it back."""
        known = {each.id for each in self.decisions}
        unheard = tuple(each for each in newer.decisions if each.id not in known)
        guesses = {**newer.guesses, **present(date=self.guesses.get("date"))}  # Its start before a label moved it.
        folders = {**self.folders, **newer.folders}
        return replace(newer, guesses=guesses, folders=folders, decisions=self.decisions + unheard)

    def as_stored(self) -> Json:
        layers = {name: dict(getattr(self, name)) or None for name in ("guesses", "folders", "file", "pattern")}
        return present(
            usualId=self.usual_id,
            **layers,
            settings=None if self.settings is None else dict(self.settings),
            patternSource=self.pattern_source,
            isPinned=self.is_pinned or None,
            decisions=[present(id=each.id, label=each.name, value=each.value) for each in self.decisions] or None,
        )

    @classmethod
    def from_stored(cls, stored: Fields) -> "Labelling":
        return cls(
            text(stored.get("usualId")),
            guesses=labels_in(stored.get("guesses")),
            folders=labels_in(stored.get("folders")),
            settings=labels_in(stored["settings"]) if "settings" in stored else None,
            file=labels_in(stored.get("file")),
            pattern=labels_in(stored.get("pattern")),
            pattern_source=text(stored.get("patternSource")) or None,
            is_pinned=stored.get("isPinned") is True,
            decisions=tuple(
                LabelDecision(text(each.get("id")), text(each.get("label")), labels_in(each).get("value"))
                for each in mappings(stored.get("decisions"))
            ),
        )


def is_whole_id(experiment: str | None) -> bool:
    """`GROUP/` names only the group."""
    return bool(experiment and not experiment.endswith("/"))


def labels_in(stored: object) -> dict[str, str]:
    return {name: value for name, value in mapping(stored).items() if isinstance(value, str)}


def mark(*values: object) -> str:
    """A digest that can be stored and compared where the values could not, since they may get masked."""
    return hashlib.sha256(jsonio.dumps(values)).hexdigest()[:16]


def setting_digest(value: object) -> str:
    """Stands for a setting that may be a secret. It is slow to compute, and so short that many values share it."""
    return _slow_digest(json.dumps(value, sort_keys=True, separators=(",", ":"), default=str).replace("\\r\\n", "\\n"))


@cache
def _slow_digest(text: str) -> str:
    quick = hashlib.sha256(text.encode()).hexdigest()[:10]
    return DIGEST_START + hashlib.pbkdf2_hmac("sha256", quick.encode(), b"evalpress setting", 100_000).hex()[:6]


def settings_as_labels(settings: Fields) -> dict[str, str]:
    return {name: _short(as_text(value)) for name, value in sorted(settings.items())}


def _short(value: str) -> str:
    """Cut between words, because masking finds a secret only while it is whole."""
    value = value.replace("\r\n", "\n")
    if len(value) <= LONGEST_VALUE:
        return value
    return " ".join([*value[:60].split()[:-1], f"…{mark(value)[:6]}"])


def step_text(step: float) -> str:
    return f"{step:.15g}"


def checked_label(name: str, value: object) -> str:
    """The value as it is stored."""
    if not _NAME.fullmatch(name):
        raise LabelError(f'"{name}" is not a label\'s name: a letter, then up to 59 letters, digits, "_", "-" or ".".')
    spelled = as_text(value).strip()
    if not (0 < len(spelled) <= LONGEST_VALUE and spelled.isprintable()):
        raise LabelError(f"The label {name} needs a value: one line of 1 to {LONGEST_VALUE} characters.")
    if name in ("experiment", "benchmark") and not all(map(str.strip, spelled.removesuffix("/").split("/"))):
        raise LabelError(f'The {name} "{spelled}" has an empty part. Put a name on each side of a "/".')
    if name == "step":
        step = float(spelled) if _NUMBER.fullmatch(spelled) else step_in(spelled) or step_in(f"step{spelled}")
        if step is None or not re.fullmatch(r"\D*[\d.]+k?(-tokens\w+)?", spelled, re.IGNORECASE):
            raise LabelError(f'The step "{spelled}" is no number, such as 500, 2k or checkpoint-500.')
        return step_text(step)
    if name == "date":
        try:
            parse_time(spelled)
        except ValueError:
            raise LabelError(f'The date "{spelled}" is not a time such as 2026-03-01 or 2026-03-01T08:00Z.') from None
    return spelled.removesuffix("/") if name == "benchmark" else spelled


def parse_label(word: str) -> tuple[str, str]:
    name, equals, value = word.partition("=")
    if not equals:
        raise LabelError(f'"{word}" is not a label. Write it as NAME=VALUE.')
    return name.strip(), checked_label(name.strip(), value)
