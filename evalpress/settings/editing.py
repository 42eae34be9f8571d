"""`config`: listing each setting with its source, and changing one in place."""

import stat
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, NamedTuple

import tomlkit
from tomlkit.items import InlineTable

from evalpress.files import write_atomically
from evalpress.settings.defaults import SettingsError
from evalpress.settings.keys import (
    INPUTS,
    NAMED_TABLES,
    Key,
    KeyRule,
    is_table,
    rule_for,
    spell,
    unknown_key,
    wrong_value,
)
from evalpress.settings.loading import find_files, settings_from
from evalpress.settings.toml_file import OWN_FILE, SettingsFile


class Setting(NamedTuple):
    key: str
    value: Any
    source: str
    """`default`, a flag, or a file and line."""


def list_settings(root: Path | None = None) -> list[Setting]:
    files = find_files()
    settings = settings_from(files)
    sources = {key: file.place_of(key) for file in files for key in file.values()}
    if root is not None:
        settings, sources["root",] = replace(settings, root=root), "--root"
    values = {name: value for name, value in asdict(settings).items() if name not in (INPUTS, "folder")}
    found = [Setting(spell(key), value, sources.get(key, "default")) for key, value in _flatten((), values)]
    for number, each in enumerate(settings.inputs, 1):
        table = {"path": each.path, "labels": each.labels or None, "skip": each.skip or None, **each.options}
        found += [Setting(f"{INPUTS}.{number}.{name}", it, each.place) for name, it in table.items() if it is not None]
    return found


def parse_key(text: str) -> Key:
    """Takes a name with dots, as in prices.gpt-4.1.input, with or without its quotes."""
    first, *rest = text.split(".")
    key = (first, *rest)
    if first in NAMED_TABLES and len(rest) > 1:
        name = ".".join(rest[:-1])
        key = (first, name[1:-1] if name[:1] in ("'", '"') and name[-1] == name[0] else name, rest[-1])
    if not rule_for(key):
        hint = f"{text} is a table. Name one of its keys; `evalpress config` lists them."
        raise SettingsError(hint if is_table(key) else unknown_key(key))
    return key


def set_value(key: Key, words: tuple[str, ...]) -> tuple[Path, Any]:
    """Checks the value, then writes it to the settings file in force, or to a new one. Returns the file and value."""
    rule = rule_for(key)
    assert rule
    value = _parse_value(rule, words)
    if not rule.accepts(value):
        raise SettingsError(wrong_value(key, value))
    files = find_files()
    file = files[-1] if files else SettingsFile(Path(OWN_FILE))
    _rewrite(file, key, value)
    return file.path, value


def unset_value(key: Key) -> list[Path]:
    """Removes the key wherever it is set, and returns those files."""
    files = [file for file in find_files() if file.holds(key)]
    for file in files:
        _rewrite(file, key, None)
    return [file.path for file in files]


def _flatten(parent: Key, table: Mapping[str, Any]) -> Iterator[tuple[Key, Any]]:
    for name, value in table.items():
        if isinstance(value, Mapping):
            yield from _flatten((*parent, name), value)
        elif isinstance(value, tuple):
            yield (*parent, name), [str(item) for item in value]
        else:
            yield (*parent, name), str(value) if isinstance(value, Path) else value


def _parse_value(rule: KeyRule, words: tuple[str, ...]) -> Any:
    if len(words) > 1:
        return list(words)
    if str in rule.types and not rule.many:
        return words[0]
    with suppress(ValueError, RecursionError):
        value = tomllib.loads(f"value = {words[0] if rule.many else words[0].lower()}")["value"]
        if not rule.many or (isinstance(value, list) and all(isinstance(item, str) for item in value)):
            return value
    if not rule.many:
        return words[0]
    # A comma may belong to a pattern or a path, so it separates only where the whole does not fit.
    return list(words) if rule.accepts(list(words)) else [item.strip() for item in words[0].split(",")]


def _rewrite(file: SettingsFile, key: Key, value: Any) -> None:
    """Sets the key, or removes it for None."""
    file.holds()  # A broken file gets our error, with its line.
    document = tomlkit.parse(file.text.replace("\r\n", "\n"))
    *parents, name = file.prefix + key
    table: Any = document
    for depth, part in enumerate(parents, 1):
        if part not in table:
            inline = isinstance(table, InlineTable)
            table[part] = tomlkit.inline_table() if inline else tomlkit.table(is_super_table=depth < len(parents))
        table = table[part]
        if not isinstance(table, Mapping):
            file.values()  # Says what stands where a table should.
    if value is None:
        del table[name]
    else:
        table[name] = value
    text = tomlkit.dumps(document)
    edited = replace(file, text=text.replace("\n", "\r\n") if "\r\n" in file.text else text)
    if edited.values().get(key) != value:
        raise SettingsError(f"{file.path} is laid out so that {spell(key)} cannot be set safely. Edit it by hand.")
    try:
        data = edited.encoded()
    except UnicodeEncodeError:
        raise SettingsError(f"The value for {spell(key)} is not valid Unicode text.") from None
    target = file.path.resolve()
    mode = stat.S_IMODE(target.stat().st_mode) if target.exists() else None
    write_atomically(target, data)
    if mode is not None:
        target.chmod(mode)
