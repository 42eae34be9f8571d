"""What the pages that span experiments show: the front page, each benchmark's, and the reports."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import TYPE_CHECKING, Any, NamedTuple

from site_builder.packs.pack_store import PackStore
from site_builder.page_addresses import OVERVIEW_FILE, benchmark_file
from site_builder.pages.changes import latest_changes
from site_builder.pages.charts.site_charts import SiteCharts
from site_builder.pages.rankings.board import page_boards
from site_builder.pages.rankings.board_packs import add_board_packs
from site_builder.pages.rankings.leaderboard import leaderboard
from site_builder.pages.site import SiteModel

if TYPE_CHECKING:
    from site_builder.pages.reports.report_pages import MadeReports


class RankingPage(NamedTuple):
    file: str
    template: str
    values: Callable[[], dict[str, Any]]
    """It adds no pack, so it can be called in another process."""


class BenchmarkEntry(NamedTuple):
    """A benchmark, or a group of a harness's tasks, in the front page's list."""

    name: str
    title: str
    is_group: bool


def ranking_pages(
    model: SiteModel, charts: SiteCharts, reports: "MadeReports | None", data: dict[str, Any], store: PackStore
) -> Iterator[RankingPage]:
    """A site of one benchmark opens on its leaderboard, and a group of a harness's tasks has a board of those."""
    site, leaderboards = model.site, model.leaderboards
    packs = cache(partial(add_board_packs, leaderboards, store))
    only = leaderboard(model, charts, *leaderboards.benchmarks) if len(leaderboards.benchmarks) == 1 else None

    def with_leaderboard(entry: BenchmarkEntry, values: dict[str, Any]) -> dict[str, Any]:
        return values | {"leaderboard": None if entry.is_group else only or leaderboard(model, charts, entry.name)}

    entries = []
    for name in sorted({*leaderboards.benchmarks, *site.selection.groups}):
        members = (leaderboards.selection.experiments[each.id] for each in site.selection.groups.get(name, ()))
        board = page_boards(leaderboards, {task for each in members for task in each.measures} - {name})
        entries.append(BenchmarkEntry(name, leaderboards.title_of(name), name not in leaderboards.benchmarks))
        values: dict[str, Any] = {
            "benchmark": entries[-1],
            "notes": model.settings.groups[name].notes if name in model.settings.groups else None,
            "board": board,
            "experiments": site.selection.groups[name] if board else (),
            "data": {"board": packs()} if board else {},
        }
        yield RankingPage(benchmark_file(name), "benchmark.html", partial(with_leaderboard, entries[-1], values))
    board = None if only else page_boards(leaderboards, leaderboards.benchmarks)
    data = {**data, "baseUrl": site.base_url, "hasSharePages": site.has_share_pages, "board": board and packs()}
    listed, front = (reports.listed, reports.front) if reports else ((), None)
    values = {"leaderboard": only, "board": board, "benchmarks": entries, "data": data, "reports": listed}
    overview = OVERVIEW_FILE if front else "index.html"
    yield RankingPage(overview, "overview.html", lambda: values | {"changes": latest_changes(model)})
    for report in filter(None, (front, *listed)):
        yield RankingPage(
            report.file, "report.html", partial(dict, report=report, data=data if report is front else {})
        )
