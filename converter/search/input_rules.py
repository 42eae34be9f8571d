"""What `[[inputs]]` and the flags `--pattern` and `--exclude` say of each path."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from converter.authoring.options import OptionError, Options
from converter.authoring.timestamps import time_in_name
from converter.inputs.input_error import InputError
from converter.inputs.path_patterns import PathPattern, PatternError
from converter.inputs.remote import is_remote
from converter.search.input_options import options_in
from converter.search.input_paths import InputPath
from evalpress.format.runs.labels import LabelError, checked_label
from evalpress.format.times import format_time
from evalpress.settings import Settings


@dataclass(eq=False)
class _Rule:
    pattern: PathPattern
    base: Path
    place: str
    source: str = "flag"
    skip: bool = False
    labels: Mapping[str, str] = field(default_factory=dict)
    options: Mapping[str, Any] = field(default_factory=dict)
    starts_inside: bool = False
    """It starts with a label and one folder was named, whose own name would tell nothing."""

    def take(self, path: InputPath) -> dict[str, str] | None:
        text = self.pattern.text
        if path.anchor is None or os.path.isabs(text):
            spellings = [path.whole, path.relative]
        else:
            spellings = [path.relative] * (self.source == "flag" or text.startswith("**"))
            with suppress(ValueError):  # Another drive.
                own = Path(os.path.relpath(path.whole, self.base)).as_posix()
                spellings[:0] = [own] * (text.startswith("..") or not own.startswith("../"))
        if self.source == "flag" and path.inner:
            spellings.insert(0 if self.starts_inside else len(spellings), path.inner)
        return next((found for each in spellings if (found := self.pattern.take(each)) is not None), None)


class Instructions(NamedTuple):
    """For one input."""

    options: Options
    labels: dict[str, str]
    source: str | None
    """`settings` or `flag`, if a rule gave labels."""
    is_pinned: bool
    """A pattern took labels from its path, and so says that the rest of the path tells no variant."""
    has_settings: bool
    """Whether it lies under a settings file, which then has the say on its labels."""


class InputRules:
    """A later rule wins over an earlier one, and a flag over the settings."""

    def __init__(self, settings: Settings, flags: Mapping[str, Any], inputs: Sequence[object]) -> None:
        self._flags, self._chosen = flags, Options(**flags)
        self._choices: dict[tuple[_Rule, ...], Options] = {(): self._chosen}
        self._rules: list[_Rule] = []
        here = Path.cwd()
        self._folder = settings.folder and Path(os.path.abspath(settings.folder))
        self._names_inputs = not inputs
        for each in settings.inputs:
            labels, options = options_in(each, self._folder or here)
            pattern = _pattern(os.path.expanduser(each.path), each.place)
            self._rules.append(_Rule(pattern, self._folder or here, each.place, "settings", each.skip, labels, options))
        given = [
            _Rule(_pattern(text, "--pattern"), here, "--pattern", starts_inside=len(inputs) == 1 and text[:1] == "{")
            for text in self._chosen.patterns
        ]
        self._naming = [] if inputs else given or [rule for rule in self._rules if not rule.skip]
        self._unmatched = {*given, *self._naming}
        self._rules += given
        for text in self._chosen.exclude:  # As in .gitignore, a bare name counts at any depth.
            anywhere = "" if re.search(r"[/\\].", text) else "**/"
            self._rules.append(_Rule(_pattern(anywhere + text, "--exclude"), here, "--exclude", skip=True))
        self._tried: dict[_Rule, str] = {}

    def __bool__(self) -> bool:
        return bool(self._rules)

    def starts(self) -> list[str]:
        """Where to search when no input is named."""
        found = (
            rule.pattern.start if is_remote(rule.pattern.text) else os.path.normpath(rule.base / rule.pattern.start)
            for rule in self._naming
        )
        here = os.path.join(os.getcwd(), "")
        starts = list(dict.fromkeys((each + os.sep).removeprefix(here)[:-1] or "." for each in found))
        if not starts:
            raise OptionError("Name what to convert: a file or a folder, a --pattern, or [[inputs]] in evalpress.toml.")
        return starts

    def skips(self, path: InputPath) -> bool:
        return any(rule.skip and rule.take(path) is not None for rule in self._rules)

    def names(self, paths: Iterable[InputPath]) -> bool:
        """Whether a run with these files is among the inputs."""
        for path in paths if self._naming else ():
            for rule in self._naming:
                if rule.take(path) is not None:
                    return True
                if path.whole.startswith(Path(os.path.abspath(rule.base / rule.pattern.start)).as_posix()):
                    self._tried.setdefault(rule, path.relative)
        return not self._naming

    def names_file(self, path: InputPath) -> bool:
        """As a shell's `*.csv` would, so that it must be a result."""
        return any(rule.pattern.names_files and rule.take(path) is not None for rule in self._naming)

    def options_at(self, paths: Sequence[InputPath]) -> Options:
        rules = tuple(rule for rule, _ in self._matching(paths) if rule.options)
        if rules not in self._choices:
            merged: dict[str, Any] = {}
            for given in (*(rule.options for rule in rules), self._flags):
                own = {**merged.get("format_options", {}), **given.get("format_options", {})}
                merged |= {name: value for name, value in given.items() if value not in (None, False, (), [])}
                merged["format_options"] = own
            self._choices[rules] = Options(**merged)
        return self._choices[rules]

    def instructions(self, paths: Sequence[InputPath]) -> Instructions:
        """`paths` are the input's own, and then those of its other files."""
        options, labels, source, is_pinned = self.options_at(paths), dict[str, str](), None, False
        matching = list(self._matching(paths))
        self._unmatched.difference_update(rule for rule, _ in matching)
        for rule in self._unmatched:
            self._tried.setdefault(rule, paths[0].relative)
        for rule, taken in matching:
            try:
                labels |= {**rule.labels, **{name: _checked(name, value, options) for name, value in taken.items()}}
            except LabelError as error:
                cause = f'The pattern "{rule.pattern.text}" ({rule.place}) does not fit it.'
                raise InputError(f"{paths[0].relative}: {cause} {error}") from None
            source, is_pinned = rule.source if rule.labels or taken else source, is_pinned or bool(taken)
        is_ours = self._folder is not None and (paths[0].anchor == self._folder or self._names_inputs)
        return Instructions(options, labels, source, is_pinned, is_ours)

    def misfits(self) -> Iterator[tuple[bool, str, str]]:
        """Each pattern that matched no run: whether it is a flag's, its text, and the error."""
        for rule in (rule for rule in self._rules if rule in self._unmatched):
            tried = self._tried.get(rule)
            example = f"It was tried on {tried}." if tried else f"There is no run under {rule.pattern.start}/."
            advice = "{name} and * stay within one part of a path, and ** spans any number."
            cause = f'the pattern "{rule.pattern.text}" matches no run.'
            yield rule.source == "flag", rule.pattern.text, f"{rule.place}: {cause} {example} {advice}"

    def _matching(self, paths: Sequence[InputPath]) -> Iterator[tuple[_Rule, dict[str, str]]]:
        for rule in (rule for rule in self._rules if not rule.skip):
            taken = next((found for path in paths if (found := rule.take(path)) is not None), None)
            if taken is not None:
                yield rule, taken


def _pattern(text: str, place: str) -> PathPattern:
    try:
        pattern = PathPattern(text)
        for name in pattern.names:
            checked_label(name, "2026-03-01" if name == "date" else "1")
    except (PatternError, LabelError) as error:
        raise OptionError(f"{place}: {error}") from None
    return pattern


def _checked(name: str, value: str, options: Options) -> str:
    moment = time_in_name(value) if name == "date" else None
    if moment and (moment.hour or moment.minute):
        return format_time(moment if moment.tzinfo else moment.replace(tzinfo=options.zone))
    return checked_label(name, moment.date().isoformat() if moment else value)
