"""The templates and the style sheet: ours, with a user's in front."""

import base64
import hashlib
import re
import shlex
import traceback
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from importlib import resources
from operator import attrgetter
from pathlib import Path
from typing import Any

import jinja2
from jinja2.sandbox import ImmutableSandboxedEnvironment
from markupsafe import Markup

from evalpress import jsonio, wording
from evalpress.browser_json import to_json
from evalpress.cache_folders import own_folder
from evalpress.errors import EvalpressError
from evalpress.files import read_any_text
from evalpress.query.figures import Figures
from evalpress.query.measure_names import label_of
from site_builder import page_addresses
from site_builder.code_version import code_version, digest
from site_builder.packs.prose.markdown import render_markdown
from site_builder.pages.charts.point_labels import short_label
from site_builder.pages.shown_figures import estimate_figure

_PACKAGE = Path(str(resources.files("site_builder")))
TEMPLATES = next(folder / "templates" for folder in (_PACKAGE, _PACKAGE.parent) if (folder / "templates").is_dir())
"""Inside the package in a wheel, and beside it in a checkout."""
_ONLY_FOR_PEOPLE = re.compile(r"/\*.*?\*/|^\s+", re.DOTALL | re.MULTILINE)
"""The comments and indents of our style sheets, a tenth of what a browser would be sent."""
_FILTERS = ("percent", "percent_interval", "money", "quantity", "duration", "number", "moment", "plural")


def render(overrides: Path | None, name: str, /, **context: Any) -> bytes:
    try:
        return jsonio.well_formed(_environment(overrides).get_template(name).render(context)).encode()
    except jinja2.TemplateError as error:
        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if not frame.filename.endswith(".py")]
        place = f"{frames[-1].filename}, line {frames[-1].lineno}" if frames else name
        raise EvalpressError(f"{place}: {error.message}. Correct the template, or remove it.") from error


def forget_templates() -> None:
    """Jinja notices a changed template, but not a new one in front of ours."""
    _environment.cache_clear()


def templates_version() -> str:
    """Of our templates, and of the code that fills them."""
    files = sorted(file for pattern in ("*.*", "macros/*.*") for file in TEMPLATES.glob(pattern))
    return digest(code_version(), [file.read_bytes() for file in files])


@contextmanager
def compiled_templates() -> Iterator[None]:
    """Keeps ours from one build to the next, since compiling them takes longer than rendering a few pages."""
    with own_folder("templates", code_version()) as folder:
        _environment(None).bytecode_cache = jinja2.FileSystemBytecodeCache(str(folder))
        try:
            yield
        finally:
            _environment(None).bytecode_cache = None


def style_sheet(extra: Iterable[Path]) -> bytes:
    parts = [_ONLY_FOR_PEOPLE.sub("", file.read_text("utf-8")) for file in sorted((TEMPLATES / "css").glob("*.css"))]
    for file in extra:
        try:
            parts.append(read_any_text(file))
        except OSError as error:
            raise EvalpressError(f"{file}: {error.strerror}. Correct site.css in the settings.") from error
    return "\n".join(parts).encode()


@cache
def _environment(overrides: Path | None) -> jinja2.Environment:
    if overrides and not overrides.is_dir():
        raise EvalpressError(f"{overrides} is not a folder. Correct site.templates in the settings.")
    ours = jinja2.FileSystemLoader(TEMPLATES)
    theirs = [jinja2.FileSystemLoader(overrides, encoding="utf-8-sig")] if overrides else []
    # Under `default/`, an overriding template can still extend the one that it replaces.
    loader = jinja2.ChoiceLoader([*theirs, ours, jinja2.PrefixLoader({"default": ours})])
    # The sandbox keeps a user's template from changing its values, and from Python's internals behind them.
    environment = (ImmutableSandboxedEnvironment if overrides else jinja2.Environment)(
        loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {name: getattr(wording, name) for name in _FILTERS}
    environment.filters |= {
        "markdown": lambda text: Markup(render_markdown(text)),
        "script_json": _script_json,
        "figure": estimate_figure,
        "with_each_amount": _with_each_amount,
        "standings_after": lambda histories, key: [each.standings.get(key) for each in histories],
        "as_text": _as_text,
        "inline_script": lambda text: Markup(re.sub("(?i)<(?=/script|!--)", r"\\x3c", text)),
        "policy_hash": _policy_hash,
        "experiment_key": page_addresses.experiment_key,
        "experiment_file": page_addresses.experiment_file,
        "benchmark_file": page_addresses.benchmark_file,
        "measure_label": label_of,
        "short_label": short_label,
        "shell_word": shlex.quote,
        "snapshot_file": page_addresses.snapshot_file,
    }
    environment.globals["query"] = page_addresses.query
    environment.globals["icon"] = lambda: (TEMPLATES / "icon.svg").read_text("utf-8").strip()
    return environment


def _script_json(value: object) -> Markup:
    return Markup(to_json(value).decode().replace("<", "\\u003c"))


def _with_each_amount(rows: Sequence[Figures]) -> list[Figures]:
    """A few of a table's rows that tell which columns it has, so that no cell looks through them all."""
    firsts = (next(filter(attrgetter(amount), rows), None) for amount in ("cost_usd", "tokens", "duration_ms"))
    return [*rows[:1], *filter(None, firsts)]


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else jsonio.dumps(value).decode()


def _policy_hash(inline: str) -> Markup:
    return Markup(f"'sha256-{base64.b64encode(hashlib.sha256(inline.encode()).digest()).decode()}'")
