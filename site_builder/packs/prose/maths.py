"""Maths as MathML. A dollar or a bracket also stands in prices, shell lines and patterns, which stay as written."""

import re
from collections.abc import Callable
from functools import cache, lru_cache
from html import escape
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from math_core import LatexToMathML

MATHS = re.compile(
    r"(?<![\\$])\$\$(?P<display>[^$]{1,4000})\$\$(?![$\w])"
    r"|(?<!\\)\\\[(?P<brackets>(?:(?!\\\[).){1,4000}?)(?<!\\)\\\]"
    r"|(?<!\\)\\\((?P<parentheses>(?:(?!\\\().){1,1000}?)(?<!\\)\\\)"
    r"|(?<![A-Za-z0-9_\\$])\$(?![\s$])(?P<inline>(?:[^$\\\n]|\\.){1,1000})(?<!\s)\$(?![A-Za-z0-9_${(])",
    re.DOTALL,
)
_ALWAYS_FITS = 20
_OPENINGS = ("$", "\\(", "\\[")
_START_OF_A_STYLE = re.compile(r"[$\\`*\[]")

_TEXT = re.compile(r"\\(?:text\w*|mathrm|mathbf|mathit|operatorname\*?|mbox|begin|end)\s*\{[^{}]*\}")
_COMMAND = re.compile(r"\\[A-Za-z]{2,}")
# A comment, a definition or something unseen would be dropped. One letter after a backslash is a pattern's class.
_LOSES_TEXT = re.compile(
    r"(?<!\\)[%#]|\\[A-Za-z](?![A-Za-z])|\\(?:[hv]?phantom|label|(?:re)?newcommand|[egx]?def|let|href|url|(?:eq)?ref)\b"
)
_NO_MATHS = re.compile(
    r"""["`@;?~]|^\s*[)\]}|,/*^_=.:]|[-+*/(\[{,:=^_]\s*$|\.[*+]|(?<![A-Za-z])(?!sin|cos|tan|log|mod|max|min|gcd|lim)[a-z]{3,}"""
    r"|[A-Z]{5,}|\d[kKMB]? +[A-Za-z]{2}|^\s*\{[^{}]*\}\s*$"
)
# What is maths though it looks like none: a word or a sign as a script, a script without a base, as of an isotope or
# in a chemical formula, a sum that goes on, a unit tied to its number, and a modulus.
_SURE_SIGNS = re.compile(
    r"[_^]\{[\w ,.+*()/-]{1,24}\}|(?<=[A-Za-z])[_^][*+-]|^\s*\^\d{1,3}(?=[A-Z])|^_\d$|^= (?=\d)|(?<=\d)~(?=[A-Za-z])"
    r"|^\|(?=\w[^|]*[|>])"
)
_STYLE = re.compile(r' style="(?:[^"]*text-align: ?(\w+))?[^"]*"')


def typeset(match: re.Match[str]) -> str | None:
    """A match of MATHS as MathML. None if it is no maths, or cannot be typeset."""
    return _typeset(match[match.lastgroup or 0], match.lastgroup or "")


def render_maths(text: str) -> str | None:
    """Plain text with its maths typeset. None if it has none."""
    html = with_styles(text, MATHS, typeset) if any(map(text.__contains__, _OPENINGS)) else ""
    return html if "<" in html else None


def with_styles(text: str, pattern: re.Pattern[str], style: Callable[[re.Match[str]], str | None]) -> str:
    """The text, escaped, with HTML for the matches that `style` takes. A refused one may hide another.

    A match must open with one of `_START_OF_A_STYLE`, since trying the pattern everywhere takes ten times as long.
    """
    pieces, done, position = [], 0, 0
    while start := _START_OF_A_STYLE.search(text, position):
        position = start.end()
        if (match := pattern.match(text, start.start())) and (html := style(match)):
            position = match.end()
            pieces += [escape(text[done : match.start()]), html]
            done = position
    return "".join([*pieces, escape(text[done:])])


@lru_cache(maxsize=8192)
def _typeset(source: str, delimiter: str) -> str | None:
    return mathml(source, is_display=delimiter in ("display", "brackets")) if _is_maths(source, delimiter) else None


def mathml(source: str, *, is_display: bool) -> str | None:
    """None if it cannot be typeset."""
    from math_core import LatexError

    try:
        html = _converter().convert_with_local_state(source, displaystyle=is_display)
    except (LatexError, UnicodeError):
        return None
    # The page's policy blocks style attributes, and only a table's alignment matters among them.
    html = _STYLE.sub(lambda style: f' class="align-{style[1]}"' if style[1] else "", html)
    length = " data-long" if len(source) > _ALWAYS_FITS else ""
    return f'<span class="maths"{length} title="{escape(source.strip())}">{html}</span>'


def _is_maths(source: str, delimiter: str) -> bool:
    if not source.strip() or _LOSES_TEXT.search(source):
        return False
    if _COMMAND.search(source):
        return delimiter != "inline" or not re.search(
            r"[a-z]{3,} +[a-z]{3,}", _COMMAND.sub("\\\\", _TEXT.sub("", source))
        )
    if _NO_MATHS.search(_SURE_SIGNS.sub("·", re.sub(r"\\[;,:!$%]", " ", source))):
        return False
    # Escaped brackets are common in patterns and in Markdown, as in \[1\] and \[a-z\].
    return delimiter != "brackets" or source[0].isspace() or "=" in source or "^" in source


@cache
def _converter() -> "LatexToMathML":
    from math_core import LatexToMathML

    return LatexToMathML(fancy_error=False, unicode_substitution="never")
