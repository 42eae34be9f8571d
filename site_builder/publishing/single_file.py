"""A site, or one attempt of it, as a file to attach to a message."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from evalpress.changes.root_copy import copy_results
from evalpress.errors import EvalpressError
from evalpress.query.former_names import published_runs
from evalpress.query.results import Results, open_results
from evalpress.query.selection import Selection, select_snapshot
from evalpress.scratch import scratch_folder
from evalpress.settings import Settings
from evalpress.store.reader import only_attempt
from evalpress.wording import size
from site_builder.output.build_report import BuildReport
from site_builder.output.wrapped_builds import build_one_file
from site_builder.publishing.host_limits import TRIM, heaviest_results

# Mail encodes an attachment to 4/3 of its size, and often takes 25 MB.
MOST_FOR_MAIL, MOST_FOR_A_BROWSER = 18_000_000, 200_000_000


def single_file_of(
    roots: Sequence[Path],
    output: Path,
    settings: Settings,
    build: Callable[[Sequence[Path], Path, Settings], BuildReport],
    *,
    password: str | None,
    locator: str | None,
) -> BuildReport:
    with scratch_folder() as scratch:
        route = ""
        if locator is not None:
            route, roots = f"#/attempt/{_copy_attempt(locator, roots, scratch, settings)}", [scratch]
            # As a choice of experiments, so that the settings of the others raise no warning.
            chosen = replace(
                settings.site, experiments=tuple(open_results(scratch).experiments), reports=(), front=None
            )
            settings = replace(settings, notes=None, site=chosen)
        check = partial(_check_size, roots, settings)
        return build_one_file(partial(build, roots), output, settings, password, route=route, check=check)


def _copy_attempt(locator: str, roots: Sequence[Path], destination: Path, settings: Settings) -> str:
    shown = Results(published_runs(open_results(*roots).snapshots, settings.site.experiments))
    attempt = only_attempt(locator, shown.find(locator))
    alone = select_snapshot(attempt.snapshot).only(lambda _, row: row[:2] == (attempt.id, attempt.attempt))
    copy_results(Selection({alone.id: alone}), destination, private_files=False)
    return attempt.locator


def _check_size(roots: Sequence[Path], settings: Settings, total: int) -> list[str]:
    if total <= MOST_FOR_MAIL:
        return []
    advice = f"{heaviest_results(roots, settings.site)}{TRIM}"
    if total > MOST_FOR_A_BROWSER:
        raise EvalpressError(f"The file would be {size(total)}, and {size(MOST_FOR_A_BROWSER)} is the most. {advice}")
    return [f"At {size(total)}, the file may be too large to mail. {advice}"]
