"""A report's Markdown as HTML, with its blocks, values, locators, images and links filled in."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from html import escape
from itertools import count, pairwise
from typing import Any, NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup
from mdit_py_plugins.dollarmath import dollarmath_plugin
from mdit_py_plugins.footnote import footnote_plugin
from mdit_py_plugins.texmath import texmath_plugin

from evalpress.errors import EvalpressError
from site_builder.packs.prose.markdown import aligned_cell, highlighted
from site_builder.packs.prose.maths import mathml
from site_builder.pages.reports.report_files import ReportError, ReportText

_LOCATOR = re.compile(r"(?<![\w@/.])(@1[0-9a-z]{7})(?![\w@-]|\.\w)")
_VALUE = re.compile(r"evalpress\s.*--format[\s=]+value\b", re.DOTALL)
_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)
_IDS_OF_THE_PAGE = ("page", "view", "search", "theme", "site-data", "board", "benchmarks", "attempt-list", "moved")
_LONGEST_DESCRIPTION = 280


class Heading(NamedTuple):
    level: int
    anchor: str
    text: str


class Article(NamedTuple):
    title: str
    description: str
    headings: Sequence[Heading]
    html: Markup


@dataclass(frozen=True)
class Filling:
    """Each may raise `EvalpressError`, which then gets its place."""

    block: Callable[[str], str]
    """A command, as HTML."""
    value: Callable[[str], tuple[str, str]]
    """A command, as a figure and its address."""
    attempt: Callable[[str], str]
    """A locator, as an address."""
    image: Callable[[str], str]
    link: Callable[[str], str]
    masked: Callable[[str], str]
    """Markdown's escapes can hide a secret until it is parsed."""


def article_of(report: ReportText, filling: Filling) -> Article:
    env: dict[str, Any] = {}
    tokens, line = _parser().parse(report.markdown, env), 1
    for token in tokens:
        line = token.map[0] + 1 if token.map else line
        if token.type == "fence" and token.info.strip().lower() == "evalpress":
            with _at(report, line + 1):
                token.type, token.content = "html_block", filling.block(token.content)
        elif token.type == "html_block":
            shown = _COMMENT.sub("", token.content).strip()
            token.content = f"<p>{escape(shown)}</p>\n" if shown else ""
        elif token.children:
            token.children = list(_filled(report, token.children, line, filling))
    title = report.title
    if not title and tokens and tokens[0].tag == "h1":
        title, tokens = _text_of(tokens[1]), tokens[3:]
    headings = _with_anchors(tokens)
    paragraphs = (each for before, each in pairwise(tokens) if before.type == "paragraph_open")
    start = next(filter(None, map(_text_of, paragraphs)), "")
    start = start if len(start) <= _LONGEST_DESCRIPTION else start[:_LONGEST_DESCRIPTION].rpartition(" ")[0] + "…"
    html = Markup(_parser().renderer.render(tokens, _parser().options, env))
    return Article(title or filling.masked(report.file.stem), report.description or start, headings, html)


@contextmanager
def _at(report: ReportText, line: int) -> Iterator[None]:
    try:
        yield
    except EvalpressError as error:
        raise ReportError(report.file, line, str(error)) from error


def _filled(report: ReportText, tokens: Sequence[Token], line: int, filling: Filling) -> Iterator[Token]:
    is_in_link = False
    for token in tokens:
        line += token.type in ("softbreak", "hardbreak")
        is_in_link = (is_in_link or token.type == "link_open") and token.type != "link_close"
        with _at(report, line):
            if token.type == "html_inline":
                token.type, token.content = "text", _COMMENT.sub("", token.content)
            if token.type == "text":
                parts = [filling.masked(token.content)]
                for place, part in enumerate(parts if is_in_link else _LOCATOR.split(parts[0])):
                    yield from _linked(part, filling.attempt(part), "locator") if place % 2 else [_text(part)]
            elif token.type == "code_inline" and _VALUE.match(token.content):
                value, address = filling.value(token.content)
                yield from [_text(value)] if is_in_link else _linked(value, address, "value")
            else:
                if token.type == "image":
                    token.attrSet("src", filling.image(str(token.attrs["src"])))
                    token.children = [_text(filling.masked(_text_of(token)))]
                elif token.type == "link_open":
                    token.attrSet("href", filling.link(str(token.attrs["href"])))
                if title := token.attrs.get("title"):
                    token.attrSet("title", filling.masked(str(title)))
                yield token


def _text(text: str) -> Token:
    return Token("text", "", 0, content=text)


def _linked(text: str, address: str, kind: str) -> list[Token]:
    return [Token("link_open", "a", 1, {"class": kind, "href": address}), _text(text), Token("link_close", "a", -1)]


def _text_of(inline: Token) -> str:
    kinds = ("text", "code_inline", "math_inline")
    parts = (
        each.content if each.type in kinds else " " * each.type.endswith("break") for each in inline.children or ()
    )
    return "".join(parts).strip()


def _with_anchors(tokens: Sequence[Token]) -> list[Heading]:
    """The page's title is its only `h1`."""
    marks = [each for each in tokens if each.type in ("heading_open", "heading_close")]
    shift = 2 - min((int(each.tag[1]) for each in marks), default=2)
    for mark in marks:
        mark.tag = f"h{min(6, int(mark.tag[1]) + shift)}"
    headings, taken = [], set(_IDS_OF_THE_PAGE)
    for mark, inline in pairwise(tokens):
        if mark.type == "heading_open":
            text = _text_of(inline)
            stem = re.sub(r"\s+", "-", re.sub(r"[^\w\s-]", "", text.lower()).strip()) or "section"
            anchor = next(each for n in count() if (each := f"{stem}-{n}" if n else stem) not in taken)
            taken.add(anchor)
            mark.attrSet("id", anchor)
            link = f' <a class="anchor" href="#{escape(anchor)}" aria-label="Link to this section">#</a>'
            inline.children = [*(inline.children or ()), Token("html_inline", "", 0, content=link)]
            headings.append(Heading(int(mark.tag[1]), anchor, text))
    return headings


def _maths(_renderer: Any, tokens: Sequence[Token], index: int, _options: Any, _env: Any) -> str:
    """What cannot be typeset stays as written."""
    token = tokens[index]
    html = mathml(token.content, is_display=token.type != "math_inline") or f"<code>{escape(token.content)}</code>"
    return f"<p>{html}</p>\n" if token.block else html


@cache
def _parser() -> MarkdownIt:
    """HTML is parsed only so that comments stay unseen. The rest of it becomes text."""
    parser = MarkdownIt("js-default", {"html": True, "highlight": highlighted})
    parser.use(footnote_plugin).use(texmath_plugin, delimiters="brackets")
    parser.use(dollarmath_plugin, allow_labels=False, allow_space=False, allow_digits=False, double_inline=True)
    for rule in ("math_inline", "math_inline_double", "math_block", "math_block_eqno"):
        parser.add_render_rule(rule, _maths)
    for rule in ("th_open", "td_open"):
        parser.add_render_rule(rule, aligned_cell)
    parser.add_render_rule("table_open", lambda *_: '<div class="scroller whole" tabindex="0"><table>\n')
    parser.add_render_rule("table_close", lambda *_: "</table></div>\n")
    return parser
