"""Each report's page, from its file and the built runs."""

import re
from collections.abc import Callable, Mapping, Sequence
from difflib import get_close_matches
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

from evalpress import wording
from evalpress.errors import EvalpressError
from evalpress.masking.redactor import Redactor
from evalpress.query.results import Results
from site_builder.interfaces import SiteFiles
from site_builder.packs.built_runs import BuiltRun
from site_builder.packs.pack_store import decode_pack, pack_file
from site_builder.packs.packed_runs import PackedRun
from site_builder.page_addresses import report_file
from site_builder.pages.rendering import render
from site_builder.pages.reports.blocks import Blocks
from site_builder.pages.reports.evidence import attempt_address
from site_builder.pages.reports.report_files import ReportError, ReportText, image_in, read_report, report_files
from site_builder.pages.reports.report_markdown import Article, Filling, article_of
from site_builder.pages.site import SiteModel

_OUTSIDE = re.compile(r"https?://|mailto:|#(?!/)", re.IGNORECASE)
_OF_THE_SITE = re.compile(r"#/|(?:index|overview)\.html|(?:experiments|benchmarks|reports)/")


class ReportPage(NamedTuple):
    """Its file is `index.html` too if it is the front page."""

    file: str
    article: Article
    author: str
    date: str
    as_of: str


class MadeReports(NamedTuple):
    listed: Sequence[ReportPage]
    """The newest first."""
    front: ReportPage | None
    images: Sequence[Path]


def make_reports(model: SiteModel, runs: Sequence[BuiltRun], folder: SiteFiles, redactor: Redactor) -> MadeReports:
    files, front = report_files(model.settings.site)

    @lru_cache(maxsize=32)
    def load(pack: str) -> Any:
        return decode_pack(folder.read(pack_file(pack)))

    packed, images = [PackedRun(run, load) for run in runs], list[Path]()
    addresses = {file.resolve(): report_file(redactor.identifier(name)) for name, file in files.items()}
    listed, front_page = [], None
    for name, file in files.items():
        report = read_report(file, redactor.identifier(name), redactor)
        results = Results(each for each in packed if report.as_of is None or each.start <= report.as_of)
        if not results.snapshots:
            first = wording.moment(packed[-1].start)
            raise ReportError(file, None, f"as_of leaves out every run. Give a later day: the first is of {first}.")
        page = _page_maker(report, Blocks(model, results), addresses, images, redactor)
        listed.append(page(addresses[file.resolve()]))
        front_page = page("index.html") if name == front else front_page
    listed.sort(key=lambda each: each.date or each.as_of, reverse=True)
    return MadeReports(listed, front_page, images)


def _page_maker(
    report: ReportText, blocks: Blocks, addresses: Mapping[Path, str], images: list[Path], redactor: Redactor
) -> Callable[[str], ReportPage]:
    block, value = cache(blocks.block), cache(blocks.value)

    @cache
    def image(address: str) -> str:
        file, content = image_in(report, address, redactor)
        images.append(file)
        return content

    def page(file: str) -> ReportPage:
        root, templates = "../" * file.count("/"), blocks.model.settings.site.templates
        filling = Filling(
            block=lambda text: render(templates, "block.html", block=block(text), root=root).decode(),
            value=lambda text: (value(text)[0], root + value(text)[1]),
            attempt=lambda locator: root + attempt_address(blocks.attempt(locator).locator),
            image=image,
            link=lambda address: _link(report, redactor.text(address), addresses, root),
            masked=redactor.text,
        )
        as_of = wording.moment(report.as_of).removesuffix(" 23:59") if report.as_of else ""
        return ReportPage(file, article_of(report, filling), report.author, report.date, as_of)

    return page


def _link(report: ReportText, address: str, addresses: Mapping[Path, str], root: str) -> str:
    """To elsewhere, to another report by its file, or to a page by its address from the site's top."""
    if _OUTSIDE.match(address):
        return address
    path, mark, fragment = address.partition("#")
    if path and (page := addresses.get((report.file.parent / unquote(path).replace("\0", "")).resolve())):
        return root + page + mark + fragment
    if _OF_THE_SITE.match(address):
        return root + path + "index.html" * (not path or path.endswith("/")) + mark + fragment
    near = get_close_matches(unquote(path), [file.name for file in addresses], 1)
    advice = f"Did you mean {near[0]}?" if near else "Give a whole URL, or another report's file."
    raise EvalpressError(f'the link to "{unquote(address)}" would lead nowhere in the site. {advice}')
