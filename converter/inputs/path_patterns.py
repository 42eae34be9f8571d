"""Patterns for paths, as in `logs/*/{series}_{step}/**`."""

import re
from itertools import takewhile

from evalpress.errors import EvalpressError

_TOKEN = re.compile(r"(\*+|\{[^{}/]*\})")
# A date is tried first, so that `{date}-{engine}` parts `2026-03-01-my-engine` after the day.
_DATE = r"(?:20\d\d[-_.]?\d\d[-_.]?\d\d(?:[T_ -]\d\d(?:[-_:.]?\d\d){1,2}(?:\.\d+)?Z?)?|[^/]+)"
_LIKELY = {"{date}": _DATE, "{step}": r"(?:\d+k?(?![\d])|[^/]+)"}
_MOST_WILDCARDS = 24


class PatternError(EvalpressError):
    """A pattern that cannot be read."""


class PathPattern:
    """`{name}` takes text within one part of a path. `*` drops such text, and `**` any number of parts.

    What matches a folder matches all that is in it.
    """

    def __init__(self, text: str) -> None:
        self.text = text
        parts = re.sub(r"(?<!:)/+", "/", text.replace("\\", "/")).removeprefix("./").rstrip("/").split("/")
        self._parts = [] if parts == ["."] else parts
        self.names = list(dict.fromkeys(re.findall(r"\{([^{}/]*)\}", text)))
        if re.search("[{}]", _TOKEN.sub("", text)):
            raise PatternError(f'The pattern "{text}" has a brace without its partner. Write a label as {{name}}.')
        if len(_TOKEN.findall(text)) > _MOST_WILDCARDS:
            raise PatternError(f'The pattern "{text}" has more than {_MOST_WILDCARDS} wildcards. Use ** for some.')
        seen: set[str] = set()
        spelled = ("(?:[^/]*/)*?" if part == "**" else f"{self._spelled(part, seen)}/" for part in self._parts)
        self._expression = re.compile("".join(spelled))

    def _spelled(self, part: str, seen: set[str]) -> str:
        pieces = []
        for position, piece in enumerate(_TOKEN.split(part)):
            if position % 2 == 0:
                pieces.append(re.escape(piece))
            elif piece[0] == "*":
                pieces.append("[^/]*")
            else:
                group = f"n{self.names.index(piece[1:-1])}"
                taken = _LIKELY.get(piece, "[^/]+")
                pieces.append(f"(?P={group})" if group in seen else f"(?P<{group}>{taken})")
                seen.add(group)
        return "".join(pieces)

    def take(self, path: str) -> dict[str, str] | None:
        """What its names take from a path, or None if it does not match."""
        found = self._expression.match(f"{path}/") or self._expression.match(f"{path.removesuffix('.gz')}/")
        return found and {name: found[f"n{number}"] for number, name in enumerate(self.names)}

    @property
    def start(self) -> str:
        """Its parts up to the first wildcard."""
        return "/".join(takewhile(lambda part: not _TOKEN.search(part), self._parts)) or "."

    @property
    def names_files(self) -> bool:
        """Whether it ends in a suffix, as `*.csv` does."""
        return bool(self._parts) and re.search(r"\.\w+$", self._parts[-1]) is not None
