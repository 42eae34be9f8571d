"""Which files are reports, and all that is read from disk for one."""

import base64
import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from difflib import get_close_matches
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from evalpress import wording
from evalpress.errors import EvalpressError
from evalpress.files import read_any_text
from evalpress.format.times import parse_time
from evalpress.masking.redactor import Redactor
from evalpress.settings.defaults import SiteSettings
from site_builder.page_addresses import report_name

_LONGEST_REPORT, _LARGEST_IMAGE = 2_000_000, 10_000_000
_FRONT_MATTER = re.compile(r"---[ \t]*\n(.*?\n)?---[ \t]*(?:\n|\Z)", re.DOTALL)
_KEYS = ("title", "description", "author", "date", "as_of")
_IMAGE_TYPES = {"png": "png", "jpg": "jpeg", "jpeg": "jpeg", "gif": "gif", "webp": "webp", "svg": "svg+xml"}


class ReportError(EvalpressError):
    def __init__(self, file: Path, line: int | None, cause: str) -> None:
        super().__init__(f"{file}{f', line {line}' if line else ''}: {cause}")


@dataclass(frozen=True)
class ReportText:
    """All of it is masked."""

    file: Path
    name: str
    markdown: str
    """With blank lines for its front matter, so that the others keep their numbers."""
    title: str
    description: str
    author: str
    date: str
    as_of: datetime | None


def report_files(site: SiteSettings) -> tuple[dict[str, Path], str | None]:
    """By name, and the name of the front page's. A folder gives the Markdown files that lie directly in it."""
    found: dict[str, Path] = {}
    for file in (file for path in site.reports for file in _files_at(path)):
        _add(found, file)
    if site.front and (site.front.is_file() or site.front.name not in found):
        if not site.front.is_file():
            raise ReportError(site.front, None, "there is no such file. Correct site.front in the settings.")
        return found, _add(found, site.front)
    return found, site.front.name if site.front else None


def read_report(file: Path, name: str, redactor: Redactor) -> ReportText:
    if file.stat().st_size > _LONGEST_REPORT:
        raise ReportError(file, None, f"a report may have up to {wording.size(_LONGEST_REPORT)}. Split it in two.")
    text = re.sub(r"\r\n?", "\n", read_any_text(file))
    text = redactor.mask(text, f"report {name}", "text")[0]
    front = _FRONT_MATTER.match(text)
    values = redactor.uncounted(_front_matter(file, front[1] or "")) if front else {}
    markdown = "\n" * front[0].count("\n") + text[front.end() :] if front else text
    title, description, author, day, as_of = (values.get(key, "") for key in _KEYS)
    return ReportText(file, name, markdown, title, description, author, day, _end_of(file, text, as_of))


def image_in(report: ReportText, address: str, redactor: Redactor) -> tuple[Path, str]:
    """The file, and its content as an address, which also serves a site that is encrypted or one file."""
    if re.match(r"[a-z][a-z0-9+.-]+:|//", address, re.IGNORECASE):
        raise EvalpressError("a site loads no image from elsewhere. Save it beside the report, and give its path.")
    folder, name = report.file.resolve().parent, unquote(address)
    file = (folder / name.replace("\\", "/").replace("\0", "")).resolve()
    if not file.is_relative_to(folder):
        raise EvalpressError(f'the image "{name}" is outside the report\'s folder. Copy it into {report.file.parent}.')
    if not (kind := _IMAGE_TYPES.get(file.suffix[1:].lower())):
        raise EvalpressError(f'"{name}" is no image. Give a file that ends in {wording.some(list(_IMAGE_TYPES), 9)}.')
    if not file.is_file():
        near = get_close_matches(file.name, [each.name for each in file.parent.glob("*")], 1)
        advice = f"Did you mean {near[0]}?" if near else "Give its path from the report's folder."
        raise EvalpressError(f'there is no image "{name}". {advice}')
    if file.stat().st_size > _LARGEST_IMAGE:
        raise EvalpressError(f'the image "{name}" has over {wording.size(_LARGEST_IMAGE)}. Save a smaller one.')
    is_text = kind == "svg+xml"
    data = redactor.mask(read_any_text(file), f"report {report.name}", "image")[0].encode() if is_text else None
    return file, f"data:image/{kind};base64,{base64.b64encode(data or file.read_bytes()).decode()}"


def _files_at(path: Path) -> Iterable[Path]:
    if not path.exists():
        raise ReportError(path, None, "there is no such file or folder. Correct site.reports, or --report.")
    if not path.is_dir():
        return [path]
    files = [each for each in sorted(path.iterdir()) if each.suffix.lower() == ".md" and each.name[0] not in ".~#"]
    for link in (each for each in files if not each.resolve().is_relative_to(path.resolve())):
        raise ReportError(link, None, "it is a link to a file outside the folder. Name that in site.reports itself.")
    return filter(Path.is_file, files)


def _add(found: dict[str, Path], file: Path) -> str:
    if not found.setdefault(name := report_name(file), file).samefile(file):
        raise ReportError(file, None, f"it would have the same address as {found[name]}. Rename one of them.")
    return name


def _front_matter(file: Path, text: str) -> dict[str, str]:
    import yaml

    try:
        values: Any = yaml.load(text, yaml.BaseLoader) or {}  # It makes only text, lists and tables.
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        cause = f"the front matter is no YAML ({getattr(error, 'problem', error)}). Put a value with a colon in quotes."
        raise ReportError(file, mark.line + 2 if mark else 1, cause) from error
    if not isinstance(values, dict):
        raise ReportError(file, 2, "the front matter should have lines such as `title: My finding`.")
    for key, value in values.items():
        if key not in _KEYS:
            near = get_close_matches(key, _KEYS, 1, 0.5)
            advice = f"Did you mean {near[0]}?" if near else f"It takes {wording.some(_KEYS)}."
            raise ReportError(file, _line_of(key, text) + 1, f'the front matter has no key "{key}". {advice}')
        values[key] = ", ".join(value) if isinstance(value, list) and {*map(type, value)} <= {str} else value
        if not isinstance(values[key], str):
            raise ReportError(file, _line_of(key, text) + 1, f"{key} should be text.")
    return values


def _end_of(file: Path, text: str, as_of: str) -> datetime | None:
    """A day counts to its end."""
    try:
        if re.fullmatch(r"\d{4}-\d\d-\d\d", as_of):
            return datetime.combine(date.fromisoformat(as_of), time.max, UTC)
        return parse_time(as_of) if as_of else None
    except ValueError:
        cause = f'as_of is "{as_of}". Give a day such as 2026-03-16, or a time such as 2026-03-16T12:00Z.'
        raise ReportError(file, _line_of("as_of", text), cause) from None


def _line_of(key: str, text: str) -> int:
    found = re.search(rf"^{re.escape(key)}\s*:", text, re.MULTILINE)
    return text.count("\n", 0, found.start() if found else 0) + 1
