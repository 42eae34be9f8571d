"""`link`: the public URL of an attempt, a report, an experiment, a run, a benchmark or a comparison."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from evalpress.commands.show import names_an_attempt, target_or_benchmark
from evalpress.errors import EvalpressError
from evalpress.format.links import attempt_url, page_url, share_url
from evalpress.format.locators import is_locator, parse_locator
from evalpress.masking.redactor import masker_of
from evalpress.query.results import open_results
from evalpress.query.selection import matches
from evalpress.query.targets import Target, Targets
from evalpress.reports.report_masking import ReportMasking
from evalpress.settings import Settings
from evalpress.store.reader import only_attempt
from evalpress.wording import some
from site_builder import page_addresses
from site_builder.pages.reports.report_files import report_files
from site_builder.publishing.addresses import printed_address
from site_builder.publishing.site_url import site_url


class Link(NamedTuple):
    url: str
    locator: str | None = None
    share_url: str | None = None
    doubt: str = ""


def link_to(names: Sequence[str], settings: Settings, *, share_pages: bool) -> Link:
    url = (None if settings.base_url else printed_address(settings)) or site_url(settings)
    if url is None:
        raise EvalpressError(
            "The site's URL is not known. Give --base-url, or run `evalpress config set base_url URL`."
        )
    targets, name = Targets(settings.root), names[0]
    if len(names) == 2:
        base, new = (_key(each, targets.find(each), settings) for each in names)
        return Link(page_url(url, f"#/compare?{page_addresses.query(base=base, new=new)}"))
    reports = report_files(settings.site)[0]
    if name in reports or (name.lower().endswith(".md") and Path(name).is_file()):
        name = name if name in reports else page_addresses.report_name(Path(name))
        page = page_addresses.report_file(ReportMasking(masker_of(settings)).name(name))
        doubt = "" if name in reports else "It is not in site.reports, so only `publish --report` publishes it."
        return Link(_page(url, page, settings), doubt=doubt)
    if (is_locator(f"@{name}") and not targets.exists) or names_an_attempt(name, targets):
        return _attempt_link(parse_locator(name), url, settings, share_pages)
    target, benchmark = target_or_benchmark(name, targets, settings)
    if target.is_single:
        key = _key(name, target, settings)
        page = page_addresses.snapshot_file(key) if "/" in key else f"experiments/{key}/index.html"
    elif benchmark or any(each.group == name for each in target.results.experiments.values()):
        page = page_addresses.benchmark_file(
            ReportMasking(masker_of(settings), target.results.snapshots).name(benchmark or name)
        )
    else:
        raise _no_page(name, target)
    return Link(_page(url, page, settings))


def _attempt_link(locator: str, url: str, settings: Settings, share_pages: bool) -> Link:
    """An unknown locator is an error, unless the results may be elsewhere: there is no root, or a results branch."""
    has_root = settings.root.exists()
    found = open_results(settings.root).find(locator) if has_root else []
    if not found and has_root and not settings.publish.results_branch:
        only_attempt(locator, found)
    doubt = "" if found else f"{locator} is not in {settings.root}, so this link was not checked."
    return Link(attempt_url(url, locator), locator, share_url(url, locator) if share_pages else None, doubt)


def _key(name: str, target: Target, settings: Settings) -> str:
    """Of an experiment, or of the one run that the name picks from it."""
    if len(target.results.experiments) > 1:
        raise _no_page(name, target)
    runs = target.results.snapshots
    if not matches(runs[0].experiment_id, settings.site.experiments):
        raise EvalpressError(f'"{name}" is not published. Add it to site.experiments.')
    shown = ReportMasking(masker_of(settings), runs).name(runs[0].experiment_id)
    is_run = target.is_single and len(runs) == 1 and name not in (runs[0].experiment_id, *runs[0].former_ids)
    return page_addresses.run_key(shown, runs[0].start) if is_run else page_addresses.experiment_key(shown)


def _no_page(name: str, target: Target) -> EvalpressError:
    return EvalpressError(f'"{name}" has no address of its own. Name one of {some(list(target.results.experiments))}.')


def _page(url: str, page: str, settings: Settings) -> str:
    """An encrypted site has one page, which opens the others."""
    return page_url(url, "") + f"?page={page}" if settings.site.encrypt else page_url(url, page)
