"""The keys that a settings file may hold, and what each one accepts."""

import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

from evalpress.errors import EvalpressError
from evalpress.format.artifact_kinds import ARTIFACT_KINDS
from evalpress.settings.defaults import HOSTS

Key = tuple[str, ...]

NAMED_TABLES = ("experiments", "groups", "measures", "models", "prices", "suites")
"""Tables whose second part is a name of the user's, written `*` in `RULES`."""
INPUTS = "inputs"
"""A list of tables, which `config set` does not edit."""
MAX_QUOTA = 100_000
MAX_PRICE = 1_000_000
BACKSLASH_ADVICE = "Between double quotes a backslash starts an escape: put a pattern or a path in 'single quotes'."


class KeyRule(NamedTuple):
    expected: str
    """Completes "must be ..."."""
    types: tuple[type, ...]
    allows: Callable[[Any], object] = lambda value: True
    many: bool = False
    is_path: bool = False
    may_be_one: bool = False
    """A list of one needs no brackets."""

    def _items(self, value: Any) -> Any:
        return value if self.many and (isinstance(value, list) or not self.may_be_one) else [value]

    def accepts(self, value: Any) -> bool:
        items = self._items(value)
        return isinstance(items, list) and all(type(item) in self.types and self.allows(item) for item in items)

    def convert(self, value: Any, folder: Path) -> Any:
        items = self._items(value)
        if self.is_path:
            items = [folder / (Path(item).expanduser() if item[:2] in ("~", "~/") else item) for item in items]
        return tuple(items) if self.many else items[0]


def _matching(pattern: str) -> Callable[[str], object]:
    return lambda text: re.fullmatch(pattern, text)


def _one_of(*choices: str) -> KeyRule:
    return KeyRule(" or ".join(choices), (str,), choices.__contains__)


def _is_age(text: str) -> bool:
    from evalpress.format.times import parse_age

    try:
        parse_age(text)
    except EvalpressError:
        return False
    return True


def _is_pattern(text: str) -> bool:
    try:
        return "\b" not in text and re.fullmatch(text, "") is None  # "\b" in TOML is a backspace: it never matches.
    except (re.error, OverflowError, RecursionError):
        return False


def _is_subfolder(text: str) -> bool:
    return not re.search(r"^/|[\\:\0]|(^|/)(\.\.|\.git)(/|$)", text, re.IGNORECASE)


_ONE_LINE = _matching(r"(?!\s*$)[^\0-\x1f]+")
_TEXT = KeyRule("text", (str,))
_SWITCH = KeyRule("true or false", (bool,))
_PATH = KeyRule("a path", (str,), _ONE_LINE, is_path=True)
_BRANCH = KeyRule("a git branch's name", (str,), _matching(r"(?![-/.])(?!.*(\.\.|//|@\{))[^\0- ~^:?*\[\\]+(?<![/.])"))
_PRICE = KeyRule(f"a number of US dollars from 0 to {MAX_PRICE}", (int, float), lambda price: 0 <= price <= MAX_PRICE)
_QUOTA = KeyRule(f"a whole number from 1 to {MAX_QUOTA}", (int,), lambda count: 1 <= count <= MAX_QUOTA)

RULES: dict[str, KeyRule] = {
    "root": _PATH,
    "title": _TEXT,
    "notes": _TEXT,
    "locale": KeyRule("a language tag, such as en or zh-CN", (str,), _matching(r"[A-Za-z]{2,3}(-[A-Za-z0-9]{1,8})*")),
    "base_url": KeyRule("an http or https URL without ? or #", (str,), _matching(r"https?://[^\s/?#]+[^\s?#]*")),
    "site.output": _PATH,
    "site.css": _PATH._replace(expected="a list of paths", many=True),
    "site.templates": _PATH,
    "site.reports": _PATH._replace(expected="a path or a list of paths", many=True, may_be_one=True),
    "site.front": _PATH,
    "site.share_pages": _SWITCH,
    "site.search_index": _SWITCH,
    "site.encrypt": _SWITCH,
    "site.artifacts": KeyRule(f"a list out of {', '.join(ARTIFACT_KINDS)}", (str,), ARTIFACT_KINDS.__contains__, True),
    "site.keep_artifacts": KeyRule("an age: a number and h, d, w or y, as in 90d", (str,), _is_age),
    "site.experiments": KeyRule("a list of experiment ids or groups", (str,), bool, many=True),
    "experiments.*.title": _TEXT,
    "experiments.*.notes": _TEXT,
    "groups.*.title": _TEXT,
    "groups.*.notes": _TEXT,
    "groups.*.measure": KeyRule("a measure's name", (str,), _ONE_LINE),
    "groups.*.direction": _one_of("higher", "lower"),
    "groups.*.columns": KeyRule("a list of measures' names", (str,), _ONE_LINE, many=True),
    "groups.*.rank_by": _one_of("mean", "first_try", "within_tries"),
    "suites.*.benchmarks": KeyRule("a list of benchmarks' names", (str,), _ONE_LINE, many=True),
    "suites.*.weight": _one_of("evals", "equal"),
    "models.*.title": _TEXT,
    "models.*.aliases": KeyRule("a list of the model's other names", (str,), _ONE_LINE, many=True),
    "measures.*.title": _TEXT,
    "masking.enabled": _SWITCH,
    "masking.patterns": KeyRule(
        "a list of regular expressions that do not match empty text", (str,), _is_pattern, True
    ),
    "masking.fail_on_secret": _SWITCH,
    "publish.remote": KeyRule("a git remote's name or URL", (str,), lambda text: _ONE_LINE(text) and text[0] != "-"),
    "publish.branch": _BRANCH,
    "publish.prefix": KeyRule("a folder inside the branch, such as pr/12", (str,), _is_subfolder),
    "publish.results_branch": _BRANCH,
    "publish.results_remote": KeyRule(
        "a git remote's name or URL", (str,), lambda text: _ONE_LINE(text) and text[0] != "-"
    ),
    "publish.private_repository": _SWITCH,
    "publish.host": _one_of(*HOSTS),
    "prices.*.input": _PRICE,
    "prices.*.output": _PRICE,
    "prices.*.cache_read": _PRICE,
    "prices.*.cache_write": _PRICE,
    "restore_points.ordinary": _QUOTA,
    "restore_points.protective": _QUOTA,
}
_RULES_BY_KEY = {tuple(name.split(".")): rule for name, rule in RULES.items()}
_TABLES = {key[:length] for key in _RULES_BY_KEY for length in range(1, len(key))}


def _general(key: Key) -> Key:
    return (key[0], "*", *key[2:]) if len(key) > 1 and key[0] in NAMED_TABLES else key


def rule_for(key: Key) -> KeyRule | None:
    return _RULES_BY_KEY.get(_general(key))


def is_table(key: Key) -> bool:
    return _general(key) in _TABLES


def spell(key: Key) -> str:
    """The key as TOML writes it."""
    return ".".join(part if re.fullmatch(r"[\w-]+", part, re.ASCII) else literal(part) for part in key)


def literal(value: object) -> str:
    import json

    return json.dumps(value, ensure_ascii=False, default=str)


def wrong_value(key: Key, value: Any) -> str:
    rule = rule_for(key)
    if rule and rule.many and isinstance(value, list):
        misfit = next(item for item in value if not rule.accepts([item]))
        return f"{spell(key)} must be {rule.expected}, and {literal(misfit)} does not fit.{_advice(misfit)}"
    return f"{spell(key)} must be {rule.expected if rule else 'a table'}, not {literal(value)}.{_advice(value)}"


def _advice(value: Any) -> str:
    return f" {BACKSLASH_ADVICE}" if isinstance(value, str) and re.search(r"[\0-\x1f]", value) else ""


def unknown_key(key: Key) -> str:
    if key[0] in (INPUTS, "input"):
        return "Each input is a table of its own in the settings file. Write [[inputs]] there, and its path below."
    name = key[1] if len(key) > 2 and key[0] in NAMED_TABLES else "NAME"
    known = [tuple(name if part == "*" else part for part in each) for each in (*_RULES_BY_KEY, *sorted(_TABLES))]
    if len(key) > 3 and rule_for(quoted := (key[0], ".".join(key[1:-1]), key[-1])):
        known = [quoted]  # A name such as gpt-4.1, without its quotes.
    return f"{spell(key)} is not a setting. The nearest is {spell(_nearest(key, known))}; `evalpress config` lists all."


def _nearest(key: Key, known: Iterable[Key]) -> Key:
    from difflib import SequenceMatcher

    def likeness(other: Key) -> float:
        # The last part counts apart, so that a right key in a wrong table is found.
        pairs = ((".".join(key), ".".join(other)), (key[-1], other[-1]))
        return sum(SequenceMatcher(None, ours.lower(), theirs.lower()).ratio() for ours, theirs in pairs)

    return max(known, key=likeness)
