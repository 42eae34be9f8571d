"""The site's real pages: the front page, and one for each benchmark, each experiment and each snapshot."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import TYPE_CHECKING, Any

from markupsafe import Markup

from evalpress import jsonio
from evalpress.browser_json import to_json
from site_builder.code_version import digest
from site_builder.interfaces import Cache, SiteFiles
from site_builder.packs.pack_store import PackStore, content_name, pack_script
from site_builder.page_addresses import experiment_file, snapshot_file
from site_builder.pages.charts.site_charts import SiteCharts
from site_builder.pages.frozen import PageExperiment
from site_builder.pages.latest import LATEST_FILE, stamp_of
from site_builder.pages.rankings.ranking_pages import RankingPage, ranking_pages
from site_builder.pages.rendering import TEMPLATES, compiled_templates, render, style_sheet, templates_version
from site_builder.pages.result_pages import FIRST_RUNS, ResultPages
from site_builder.pages.scripts import kept_scripts
from site_builder.pages.site import SiteModel
from site_builder.pages.unchanged_pages import AddPack, KeptPage, KeptRow, UnchangedPages

if TYPE_CHECKING:
    from site_builder.pages.reports.report_pages import MadeReports

_LARGEST_PART_IN_A_PAGE = 30_000
_PLACE_OF_A_PART = Markup('<div data-packs="{}">{}</div>')
_ResultPage = tuple[str, str, str, Callable[[], dict[str, Any]]]
"""A file, its template, a digest of its inputs, and how to get the values."""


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

    def add_ranking_page(ranking: RankingPage, store: PackStore) -> str:
        packing = {"packed": partial(_packed, store), "packed_if_large": partial(_packed_if_large, store)}
        return folder.add(ranking.file, rendered(ranking.file, ranking.template, ranking.values() | packing))

    def add_result_pages(experiment: PageExperiment, store: PackStore) -> dict[str, KeptPage]:
        added = {
            name: unchanged.add(name, inputs, partial(result_page, name, template, values), store)
            for name, template, inputs, values in _result_pages(results, experiment)
        }
        folder.add(experiment_file(experiment.id, "summary.json"), to_json(results.summary(experiment)))
        return added

    # A user's template may show anything in the site, so nothing tells that its pages are unchanged.
    version = None if settings.site.templates else digest(templates_version(), assets)
    unchanged, experiments = UnchangedPages(folder, kept, version, model.run_versions), site.selection.experiments
    with compiled_templates():
        rankings = [*ranking_pages(model, charts, reports, data, store), RankingPage("404.html", "404.html", dict)]
        files.update(store.share(add_ranking_page, rankings))
        of_experiments = store.share(add_result_pages, list(experiments.values()))
    unchanged.save(pages := {name: each for own in of_experiments for name, each in own.items()})
    return files.union(pages, (experiment_file(name, "summary.json") for name in experiments))


def _add_asset(folder: SiteFiles, extension: str, content: bytes) -> str:
    return folder.add(f"assets/{content_name(content)}.{extension}", content)


def _packed(store: PackStore, part: str) -> str:
    return store.add(to_json(jsonio.well_formed(str(part))))


def _packed_if_large(store: PackStore, stand_in: Callable[[], str], caller: Callable[[], str]) -> Markup:
    """What a template calls around a part, with a macro for what the page has in its place if it is large."""
    if len(part := caller()) <= _LARGEST_PART_IN_A_PAGE:
        return Markup(part)
    return _PLACE_OF_A_PART.format(_packed(store, part), stand_in())


def _result_pages(results: ResultPages, experiment: PageExperiment) -> Iterator[_ResultPage]:
    inputs, values = results.inputs_of_experiment(experiment), cache(partial(results.experiment, experiment))
    yield experiment_file(experiment.id), "experiment.html", inputs, values
    if len(experiment.runs) > FIRST_RUNS:
        yield experiment_file(experiment.id, "runs.html"), "runs.html", inputs, lambda: values() | {"data": {}}
    yield experiment_file(experiment.id, "badge.svg"), "badge.svg", inputs, partial(results.badge, experiment)
    for place, run in enumerate(experiment.runs):
        inputs = results.inputs_of_run(experiment, run)
        yield snapshot_file(run.key), "snapshot.html", inputs, partial(results.run, experiment, place)
