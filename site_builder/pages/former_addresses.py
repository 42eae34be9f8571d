"""Keeps an experiment's addresses alive after its runs have got another id."""

from collections.abc import Iterator, Set

from evalpress.format.runs.identity import former_ids_in, linkings_in
from evalpress.format.times import parse_time
from evalpress.settings import Settings
from evalpress.store.reader import group_of
from site_builder.interfaces import SiteFiles
from site_builder.page_addresses import benchmark_file, experiment_file, experiment_key, snapshot_file, start_key
from site_builder.pages.frozen import PageRun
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


def former_names(site: Site) -> dict[str, list[tuple[str, str]]]:
    """For the views' addresses: what each former key of an experiment or run, and each former id or group, now is."""
    keys: dict[str, str] = {}
    groups: dict[str, str] = {}
    ids: dict[str, str] = {}
    for run, former, run_keys in _names(site):
        for key in run_keys:
            keys.setdefault(key, run.key)
        keys.setdefault(experiment_key(former), experiment_key(run.experiment_id))
        ids.setdefault(former, run.experiment_id)
        groups.setdefault(group_of(former), group_of(run.experiment_id))
    taken = {*(run.key for run in site.runs), *map(experiment_key, site.selection.experiments)}
    return {
        "formerKeys": [each for each in keys.items() if each[0] not in taken],
        "formerIds": [each for each in ids.items() if each[0] not in site.selection.experiments],
        "formerGroups": [each for each in groups.items() if each[0] not in site.selection.groups],
    }


def _moves(site: Site) -> Iterator[tuple[str, str, str]]:
    for run, former, run_keys in _names(site):
        for key in run_keys:
            yield snapshot_file(key), snapshot_file(run.key), run.experiment_id
        for name in ("index.html", "badge.svg", "summary.json"):
            yield experiment_file(former, name), experiment_file(run.experiment_id, name), run.experiment_id
        # A group of a harness's tasks has no page, so the experiment's is the nearest.
        for current in (benchmark_file(group_of(run.experiment_id)), experiment_file(run.experiment_id)):
            if group_of(former) != group_of(run.experiment_id):
                yield benchmark_file(group_of(former)), current, run.experiment_id


def _names(site: Site) -> Iterator[tuple[PageRun, str, list[str]]]:
    """Each id of each run, with its keys. Of a split experiment, the newest run comes first: it stood for it."""
    for run in sorted(site.runs, key=lambda run: (run.start, run.key), reverse=True):
        linkings = (*linkings_in([run.extras.get("linkedAs")]), *linkings_in(run.extras.get("alsoLinkedAs")))
        stamps = {run.key.rpartition("/")[2], *(start_key(parse_time(each.started_at)) for each in linkings)}
        for former in (*former_ids_in(run.extras), run.experiment_id):
            yield run, former, [f"{experiment_key(former)}/{stamp}" for stamp in sorted(stamps)]
