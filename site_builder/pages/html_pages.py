"""The site's real pages: the front page, and one for each benchmark, each experiment and each snapshot."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import TYPE_CHECKING, Any, NamedTuple

from markupsafe import Markup

from evalpress import jsonio
from evalpress.browser_json import to_json
from site_builder.code_version import digest
from site_builder.interfaces import Cache, SiteFiles
from site_builder.packs.pack_store import PackStore, content_name, pack_script
from site_builder.page_addresses import OVERVIEW_FILE, benchmark_file, experiment_file, snapshot_file
from site_builder.pages.changes import latest_changes
from site_builder.pages.charts.site_charts import SiteCharts
from site_builder.pages.frozen import PageExperiment
from site_builder.pages.latest import LATEST_FILE, stamp_of
from site_builder.pages.rankings.board import page_boards
from site_builder.pages.rankings.board_packs import add_board_packs
from site_builder.pages.rankings.leaderboard import leaderboard
from site_builder.pages.rendering import TEMPLATES, compiled_templates, render, style_sheet, templates_version
from site_builder.pages.result_pages import FIRST_RUNS, ResultPages
from site_builder.pages.scripts import kept_scripts
from site_builder.pages.site import SiteModel
from site_builder.pages.unchanged_pages import AddPack, KeptRow, UnchangedPages

if TYPE_CHECKING:
    from site_builder.pages.reports.report_pages import MadeReports

_LARGEST_PART_IN_A_PAGE = 30_000
_PLACE_OF_A_PART = Markup('<div data-packs="{}">{}</div>')
_Page = tuple[str, str, dict[str, Any]]
"""A file, its template, and that template's values."""
_ResultPage = tuple[str, str, str, Callable[[], dict[str, Any]]]
"""A file, its template, a digest of its inputs, and how to get the values."""


class BenchmarkEntry(NamedTuple):
    """A benchmark, or a group of a harness's tasks, in the front page's list."""

    name: str
    title: str
    is_group: bool


def add_pages(
    model: SiteModel,
    reports: "MadeReports | None",
    data: dict[str, Any],
    folder: SiteFiles,
    store: PackStore,
    kept: Cache,
) -> set[str]:
    """`data` names the packs that the front page's script starts from."""
    site, settings, charts = model.site, model.settings, SiteCharts(model)
    results = ResultPages(model, charts)
    first_script, *later_scripts = kept_scripts(TEMPLATES / "js", partial(_add_asset, folder, "js"), kept)
    assets = {
        "css": _add_asset(folder, "css", style_sheet(settings.site.css)),
        "js": first_script,
        "svg": _add_asset(folder, "svg", (TEMPLATES / "icon.svg").read_bytes()),
    }
    files = {*assets.values(), *later_scripts, folder.add(".nojekyll", b"")}
    data = {**data, "stamp": stamp_of(data, assets, sorted(store.files))}
    files.add(folder.add(LATEST_FILE, pack_script(data["stamp"])))
    page = partial(render, settings.site.templates, site=site, assets=assets)

    def rendered(name: str, template: str, context: dict[str, Any]) -> bytes:
        return page(template, path=name, root="../" * name.count("/"), **context)

    def result_page(
        name: str, template: str, values: Callable[[], dict[str, Any]], kept_row: KeptRow, add_pack: AddPack
    ) -> bytes:
        context = values()
        packs = list(map(add_pack, context.get("packs", ())))
        curve = context.get("packed_curve") and add_pack(to_json(context["packed_curve"]))
        return rendered(name, template, context | {"kept_row": kept_row, "packs": packs, "curve_pack": curve})

    def packed(part: str) -> str:
        return store.add(to_json(jsonio.well_formed(str(part))))

    def packed_if_large(stand_in: Callable[[], str], caller: Callable[[], str]) -> Markup:
        """What a template calls around a part, with a macro for what the page has in its place if it is large."""
        if len(part := caller()) <= _LARGEST_PART_IN_A_PAGE:
            return Markup(part)
        return _PLACE_OF_A_PART.format(packed(part), stand_in())

    # A user's template may show anything in the site, so nothing tells that its pages are unchanged.
    version = None if settings.site.templates else digest(templates_version(), assets)
    pages = UnchangedPages(folder, store, kept, version, model.run_versions)
    with compiled_templates():
        packing = {"packed": packed, "packed_if_large": packed_if_large}
        rankings = _ranking_pages(model, charts, reports, data, store)
        for name, template, context in (*rankings, ("404.html", "404.html", {})):
            files.add(folder.add(name, rendered(name, template, context | packing)))
        for experiment in site.selection.experiments.values():
            for name, template, inputs, values in _result_pages(results, experiment):
                pages.add(name, inputs, partial(result_page, name, template, values))
            summary = to_json(results.summary(experiment))
            files.add(folder.add(experiment_file(experiment.id, "summary.json"), summary))
    pages.save()
    return files.union(pages.files)


def _add_asset(folder: SiteFiles, extension: str, content: bytes) -> str:
    return folder.add(f"assets/{content_name(content)}.{extension}", content)


def _ranking_pages(
    model: SiteModel, charts: SiteCharts, reports: "MadeReports | None", data: dict[str, Any], store: PackStore
) -> Iterator[_Page]:
    """A site of one benchmark opens on its leaderboard, and a group of a harness's tasks has a board of those."""
    site, leaderboards = model.site, model.leaderboards
    packs = cache(partial(add_board_packs, leaderboards, store))
    contexts: dict[str, dict[str, Any]] = {}
    entries = []
    for name in sorted({*leaderboards.benchmarks, *site.selection.groups}):
        members = (leaderboards.selection.experiments[each.id] for each in site.selection.groups.get(name, ()))
        board = page_boards(leaderboards, {task for each in members for task in each.measures} - {name})
        ranked = leaderboard(model, charts, name) if name in leaderboards.benchmarks else None
        entries.append(BenchmarkEntry(name, leaderboards.title_of(name), ranked is None))
        contexts[name] = {
            "benchmark": entries[-1],
            "notes": model.settings.groups[name].notes if name in model.settings.groups else None,
            "leaderboard": ranked,
            "board": board,
            "experiments": site.selection.groups[name] if board else (),
            "data": {"board": packs()} if board else {},
        }
        yield benchmark_file(name), "benchmark.html", contexts[name]
    only = contexts[next(iter(leaderboards.benchmarks))]["leaderboard"] if len(leaderboards.benchmarks) == 1 else None
    board = None if only else page_boards(leaderboards, leaderboards.benchmarks)
    data = {**data, "baseUrl": site.base_url, "hasSharePages": site.has_share_pages, "board": board and packs()}
    context = {"leaderboard": only, "board": board, "benchmarks": entries, "changes": latest_changes(model)}
    listed, front = (reports.listed, reports.front) if reports else ((), None)
    yield OVERVIEW_FILE if front else "index.html", "overview.html", context | {"data": data, "reports": listed}
    for report in filter(None, (front, *listed)):
        yield report.file, "report.html", {"report": report, "data": data if report is front else {}}


def _result_pages(results: ResultPages, experiment: PageExperiment) -> Iterator[_ResultPage]:
    inputs, values = results.inputs_of_experiment(experiment), cache(partial(results.experiment, experiment))
    yield experiment_file(experiment.id), "experiment.html", inputs, values
    if len(experiment.runs) > FIRST_RUNS:
        yield experiment_file(experiment.id, "runs.html"), "runs.html", inputs, lambda: values() | {"data": {}}
    yield experiment_file(experiment.id, "badge.svg"), "badge.svg", inputs, partial(results.badge, experiment)
    for place, run in enumerate(experiment.runs):
        inputs = results.inputs_of_run(experiment, run)
        yield snapshot_file(run.key), "snapshot.html", inputs, partial(results.run, experiment, place)
