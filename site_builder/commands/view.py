import threading
import webbrowser
from contextlib import suppress
from pathlib import Path

import click

from evalpress import terminal
from evalpress.cache_folders import own_folder
from evalpress.errors import EvalpressError
from evalpress.scratch import scratch_folder
from evalpress.settings.loading import find_files
from site_builder.commands.site_inputs import NoResultsError, as_roots, input_starts
from site_builder.commands.site_options import SiteRequest, describe_build, print_notices, site_options
from site_builder.output.build_report import BuildReport
from site_builder.output.site_build import build_site
from site_builder.page_addresses import report_file, report_name
from site_builder.preview.review_desk import ReviewDesk
from site_builder.preview.server import USUAL_PORT, PreviewServer
from site_builder.preview.watcher import Watcher


@click.command()
@site_options
@click.option("--port", type=click.IntRange(0, 65535), help=f"Default: {USUAL_PORT}, or a free one.")
@click.option("--open/--no-open", "opens_browser", default=True, help="Open the site in a browser.")
def command(request: SiteRequest, port: int | None, opens_browser: bool) -> None:
    """Build the site, serve it on 127.0.0.1, and rebuild it when the results change.

    A PATH is a results root, or anything that `convert` reads. Without one, it is the root and the settings' inputs.

    Example: evalpress view logs/
    """
    identity = [path.resolve() for path in request.paths()], request.flags
    desk = ReviewDesk(request.paths(), request.settings)
    with own_folder("views", identity) as site, scratch_folder() as scratch, PreviewServer(site, port, desk) as server:
        watcher, images = Watcher(_watched(request)), list[Path]()

        def build() -> bool:
            if report := _build(request, site, scratch):
                server.announce_build()
                images[:] = report.report_images
                watcher.watch([*_watched(request), *images])
            return report is not None

        if not build():
            terminal.note("There are no results yet. The site will be built when the first arrive.")
        threading.Thread(target=server.serve_forever, daemon=True).start()
        click.echo(f"Serving {server.url} (Ctrl-C stops)")
        if opens_browser:  # In a thread, because a browser that runs in the terminal does not return.
            threading.Thread(target=webbrowser.open, args=[server.url + _first_page(request)], daemon=True).start()
        with suppress(KeyboardInterrupt):
            while True:
                watcher.wait_for_change()
                try:
                    watcher.watch([*_watched(request), *images])
                    if not build() and server.build_id:
                        terminal.warn("There are no results now. The last site is still served.")
                except (EvalpressError, OSError) as error:
                    served = " The last site is still served." if server.build_id else ""
                    terminal.warn(terminal.describe_error(error) + served)
        server.shutdown()


def _build(request: SiteRequest, site: Path, scratch: Path) -> BuildReport | None:
    """None if there is no run yet. Only a file that the user named must hold one."""
    settings = request.settings()
    if not (input_starts(settings) or any(map(Path.exists, request.paths()))):
        return None
    try:
        with as_roots(request.given_paths, settings, scratch) as inputs, terminal.progress_bar("Building") as progress:
            report = build_site(
                inputs.roots,
                site,
                settings,
                progress=progress,
                unconverted=inputs.unconverted,
                password=request.password,
                may_decrypt=True,
                workshop=scratch if request.password else None,
            )
    except NoResultsError:
        if any(map(Path.is_file, request.paths())):
            raise
        return None
    print_notices(report)
    terminal.note(describe_build(report))
    return report


def _first_page(request: SiteRequest) -> str:
    """The report that the call names, if it names one."""
    files = [each for each in request.flags["reports"] if each.is_file()]
    return ("?page=" * bool(request.password) + report_file(report_name(files[0]))) if files else ""


def _watched(request: SiteRequest) -> list[Path]:
    settings = request.settings()
    inputs = () if request.given_paths else input_starts(settings).values()
    settings_files = [Path("evalpress.toml"), *(file.path for file in find_files())]
    site = settings.site
    return [
        *request.paths(),
        *settings_files,
        *site.css,
        *site.reports,
        *filter(None, [site.templates, site.front, *inputs]),
    ]
