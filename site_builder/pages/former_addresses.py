"""Keeps an experiment's addresses alive after its runs have got another id."""

from collections.abc import Iterator, Set

from evalpress.format.identity import former_ids_in, linkings_in
from evalpress.format.times import parse_time
from evalpress.settings import Settings
from site_builder.interfaces import SiteFiles
from site_builder.page_addresses import experiment_file, experiment_key, snapshot_file, start_key
from site_builder.pages.rendering import render
from site_builder.pages.site import Site


def add_former_addresses(site: Site, taken: Set[str], settings: Settings, folder: SiteFiles) -> set[str]:
    """A page leads on to the new one. A badge and a summary are copies, since what reads them follows no page."""
    added: set[str] = set()
    for former, current, experiment_id in _moves(site):
        if former not in taken and former not in added and current in taken:
            if former.endswith(".html"):
                context = {"experiment_id": experiment_id, "address": "../" * former.count("/") + current}
                added.add(folder.add(former, render(settings.site.templates, "moved.html", **context)))
            else:
                added.add(folder.add(former, folder.read(current)))
    return added


def _moves(site: Site) -> Iterator[tuple[str, str, str]]:
    """Of an experiment that was split, the newest run's comes first: that run stood for it."""
    for run in sorted(site.runs, key=lambda run: (run.start, run.key), reverse=True):
        linkings = (*linkings_in([run.extras.get("linkedAs")]), *linkings_in(run.extras.get("alsoLinkedAs")))
        stamps = {run.key.rpartition("/")[2], *(start_key(parse_time(each.started_at)) for each in linkings)}
        for former in (*former_ids_in(run.extras), run.experiment_id):
            for stamp in sorted(stamps):
                yield snapshot_file(f"{experiment_key(former)}/{stamp}"), snapshot_file(run.key), run.experiment_id
            for name in ("index.html", "badge.svg", "summary.json"):
                yield experiment_file(former, name), experiment_file(run.experiment_id, name), run.experiment_id
