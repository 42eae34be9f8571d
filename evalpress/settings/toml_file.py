"""One settings file: its text, its checked values, and the line that each stands on."""

import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import Any

from evalpress.files import NOT_UNICODE, encoding_of
from evalpress.settings.defaults import InputSettings, SettingsError
from evalpress.settings.keys import BACKSLASH_ADVICE, INPUTS, Key, is_table, rule_for, unknown_key, wrong_value

OWN_FILE = "evalpress.toml"
PYPROJECT = "pyproject.toml"
OUR_NAME = re.compile(r"evals?[-_]?pres+", re.IGNORECASE)
"""Also as it is mistyped."""
# Slips that are hard to see, and that the parser's message does not name.
_SLIPS = {
    r"\r(?!$)": "Save the file with LF or CRLF line ends.",
    r"^[^\"'#]*[^\S \t\r]": "It holds a no-break or other special space. Type a plain one.",
    r"^[^\"'#]*[“”‘’]": "Use straight quotes.",
    r'"[^"]*\\': BACKSLASH_ADVICE,
}


@dataclass(frozen=True)
class SettingsFile:
    path: Path
    text: str = ""
    encoding: str = "utf-8"

    @classmethod
    def read(cls, path: Path) -> "SettingsFile":
        data = path.read_bytes()
        encoding = "utf-8" if (found := encoding_of(data)) in ("ascii", NOT_UNICODE) else found
        try:
            return cls(path, data.decode(encoding), encoding)
        except UnicodeDecodeError as error:
            line = data.count(b"\n", 0, error.start) + 1
            raise SettingsError(f"{path}, line {line}: this is not UTF-8 text. Save the file as UTF-8.") from None

    def encoded(self) -> bytes:
        return self.text.encode(self.encoding)

    @property
    def prefix(self) -> Key:
        return ("tool", "evalpress") if self.path.name == PYPROJECT else ()

    def holds(self, key: Key = ()) -> bool:
        table: Any = self._parse()
        for part in self.prefix + key:
            if not isinstance(table, dict) or part not in table:
                return False
            table = table[part]
        return True

    def refuse_near_miss(self) -> None:
        """A pyproject.toml whose table is misspelt would otherwise count as having no settings."""
        for key in _all_keys((), self._parse()):
            if key[:-1] in ((), ("tool",)) and key != self.prefix and OUR_NAME.fullmatch(key[-1]):
                place = f"{self.path}, line {self._lines.get(key, 1)}"
                raise SettingsError(f"{place}: [{'.'.join(key)}] is not read. The nearest is [tool.evalpress].")

    def values(self) -> dict[Key, Any]:
        """Raises `SettingsError` at the first fault."""
        return dict(self._checked((), {name: value for name, value in self._own_table().items() if name != INPUTS}))

    def inputs(self) -> list[InputSettings]:
        tables = self._own_table().get(INPUTS, [])
        if not (isinstance(tables, list) and all(isinstance(each, dict) for each in tables)):
            raise SettingsError(f"{self.place_of((INPUTS,))}: start each input with [[inputs]], in double brackets.")
        header = re.compile(rf"\s*\[\[[^\]]*\b{INPUTS}\s*\]\]")
        lines = [number for number, line in enumerate(self.text.split("\n"), 1) if header.match(line)]
        found = []
        for position, table in enumerate(tables):
            place = f"{self.path}, line {lines[position]}" if len(lines) == len(tables) else self.place_of((INPUTS,))
            path, labels, skip = table.pop("path", None), table.pop("labels", {}), table.pop("skip", False)
            if not (isinstance(path, str) and path.strip() and path.isprintable()):
                raise SettingsError(f'{place}: this input needs a path, as in path = "logs/{{model}}/**".')
            if not isinstance(labels, dict) or any(isinstance(each, dict | list) for each in labels.values()):
                raise SettingsError(f'{place}: labels must be a table of texts, as in labels = {{ engine = "v2" }}.')
            if not isinstance(skip, bool):
                raise SettingsError(f"{place}: skip must be true or false.")
            spelled = {name: each.isoformat() if isinstance(each, date) else each for name, each in labels.items()}
            found.append(InputSettings(path, spelled, skip, table, place))
        return found

    def _own_table(self) -> dict[str, Any]:
        table = self._parse()
        for part in self.prefix:
            table = table.get(part, {})
        if not isinstance(table, dict):
            raise SettingsError(f"{self.place_of(())}: tool.evalpress must be a table.")
        return table

    def place_of(self, key: Key) -> str:
        line = self._lines.get(self.prefix + key)
        return f"{self.path}, line {line}" if line else str(self.path)

    @cached_property
    def _lines(self) -> dict[Key, int]:
        """Where each key first stands. TOML parsers keep no positions, so each statement is parsed on its own."""
        found: dict[Key, int] = {}
        header, statement, first = "", "", 1
        for number, line in enumerate(self.text.split("\n"), 1):
            statement += line + "\n"
            is_header = statement.lstrip().startswith("[")
            try:
                table = tomllib.loads(statement if is_header else header + statement)
            except tomllib.TOMLDecodeError:
                continue  # Inside a value of several lines.
            for key in _all_keys((), table):
                found.setdefault(key, first)
            header, statement, first = statement if is_header else header, "", number + 1
        return found

    def _parse(self) -> dict[str, Any]:
        try:
            return tomllib.loads(self.text)
        except RecursionError:
            raise SettingsError(f"{self.path}: the TOML is nested too deeply. Mend the file.") from None
        except ValueError as error:
            cause, _, position = str(error).partition(" (at ")
            lines = self.text.rstrip().split("\n")
            number = int(match[1]) if (match := re.match(r"line (\d+)", position)) else len(lines)
            line = "".join(lines[number - 1 : number])
            advice = next((advice for slip, advice in _SLIPS.items() if re.search(slip, line)), "Mend it.")
            raise SettingsError(f"{self.path}, line {number}: this is not valid TOML ({cause}). {advice}") from None

    def _checked(self, parent: Key, table: dict[str, Any]) -> Iterator[tuple[Key, Any]]:
        for name, value in table.items():
            key = (*parent, name)
            rule = rule_for(key)
            if rule and rule.accepts(value):
                yield key, value
            elif is_table(key) and isinstance(value, dict):
                yield from self._checked(key, value)
            elif rule or is_table(key):
                raise SettingsError(f"{self.place_of(key)}: {wrong_value(key, value)}")
            else:
                raise SettingsError(f"{self.place_of(key)}: {unknown_key(_first_leaf(key, value))}")


def _all_keys(parent: Key, table: dict[str, Any]) -> Iterator[Key]:
    for name, value in table.items():
        yield (*parent, name)
        if isinstance(value, dict):
            yield from _all_keys((*parent, name), value)


def _first_leaf(key: Key, value: Any) -> Key:
    while isinstance(value, dict) and value:
        name, value = next(iter(value.items()))
        key = (*key, name)
    return key
