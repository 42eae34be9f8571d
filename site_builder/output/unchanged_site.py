"""Spares all work on the site as a whole, if its runs, its settings and its files are as the last build left them."""

from collections.abc import Sequence
from dataclasses import replace

from evalpress.settings import Settings
from evalpress.store.run_index import stamp_of
from site_builder.code_version import digest
from site_builder.interfaces import WHOLE_SITE, Cache
from site_builder.output.build_report import BuildReport
from site_builder.output.site_folder import SiteFolder
from site_builder.packs.built_runs import BuiltRun
from site_builder.pages.rendering import TEMPLATES, style_sheet

_PART = "report"


class UnchangedSite:
    def __init__(
        self, folder: SiteFolder, cache: Cache, runs: Sequence[BuiltRun], settings: Settings, *others: object
    ) -> None:
        """`others` are all else that the site and its report depend on. A run's version covers our code."""
        self._folder, self._cache, self._runs = folder, cache, runs
        site, templates = settings.site, sorted(str(each.relative_to(TEMPLATES)) for each in TEMPLATES.rglob("*"))
        looks = stamp_of(TEMPLATES, templates).digest, style_sheet(site.css)
        # Only rendering tells which files a report or a user's template draws on.
        is_known = not (site.reports or site.front or site.templates)
        self._inputs = digest([run.version for run in runs], settings, looks, others) if is_known else None

    def report(self) -> BuildReport | None:
        """None if the site must be built."""
        inputs, stamp, fields = self._cache.load(WHOLE_SITE, _PART) or (None, "", {})
        if not (self._inputs and inputs == self._inputs and all(run.was_cached for run in self._runs)):
            return None
        report = replace(BuildReport(**fields), unchanged_snapshots=len(self._runs))
        return report if stamp == self._stamp(report) else None

    def save(self, report: BuildReport) -> None:
        if self._inputs:
            self._cache.save(WHOLE_SITE, _PART, (self._inputs, self._stamp(report), vars(report)))

    def _stamp(self, report: BuildReport) -> str:
        return stamp_of(self._folder.path, sorted(report.files)).digest
