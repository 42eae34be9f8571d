"""Builds results roots into a static site."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from evalpress.browser_json import to_json
from evalpress.errors import EvalpressError
from evalpress.files import StrPath, cache_folder, is_disk_full, read_bytes
from evalpress.masking.redactor import Finding, Redactor, masker_of
from evalpress.processes import rare_collections
from evalpress.query.former_names import published_runs
from evalpress.query.results import Results, open_results
from evalpress.settings import Settings, load_settings
from evalpress.store.reader import nothing_readable
from evalpress.store.snapshots import Skipped, Snapshot
from evalpress.wording import plural, some
from site_builder.output.build_cache import BuildCache, locked_cache
from site_builder.output.build_report import BuildReport
from site_builder.output.manifest import MANIFEST_FILE, read_recipe
from site_builder.output.run_builder import Progress, RunBuilder
from site_builder.output.site_folder import SiteFolder
from site_builder.output.unchanged_site import UnchangedSite
from site_builder.output.workers import worker_map
from site_builder.output.wrapped_builds import build_encrypted, keep_lock
from site_builder.packs.built_runs import BuiltRun
from site_builder.packs.locator_index import LocatorIndex
from site_builder.packs.pack_store import TIGHT_LEVEL, PackStore
from site_builder.pages.catalogue import add_catalogue
from site_builder.pages.former_addresses import add_former_addresses
from site_builder.pages.html_pages import add_pages
from site_builder.pages.rendering import forget_templates
from site_builder.pages.share_pages import add_share_pages
from site_builder.pages.site import SkippedInput, model_of
from site_builder.shell.site_keys import KeyRecipe, checked_password


class SecretsFoundError(EvalpressError):
    """The gate `fail_on_secret` stopped a build. The last site is as it was."""


def build_site(
    paths: StrPath | Sequence[StrPath],
    output: StrPath,
    settings: Settings | None = None,
    *,
    progress: Progress = lambda done, total: None,
    use_cache: bool = True,
    unconverted: Sequence[SkippedInput] = (),
    password: str | None = None,
    recipe: KeyRecipe | None = None,
    may_decrypt: bool = False,
    fingerprints: Mapping[Path, str] | None = None,
    workshop: Path | None = None,
) -> BuildReport:
    """Builds what is under `paths` into the folder `output`, reusing what is unchanged since its last build.

    Without `settings`, the current folder's apply. `unconverted` are listed on the overview as skipped.
    A `password` encrypts the site, as does `site.encrypt` with the one in EVALPRESS_PASSWORD. `recipe` is how another
    copy of the site made its key.
    An encrypted site is replaced by a plain one, or gets another password without the old one, only with `may_decrypt`.
    `fingerprints` are digests of the files in snapshots' resolved folders, and stand in for their sizes and times.
    `workshop` is a folder for all that the next build can reuse. Without one, an encrypted build keeps nothing.
    """
    roots = [Path(path) for path in (paths if isinstance(paths, Sequence) and not isinstance(paths, str) else [paths])]
    settings = settings or load_settings()
    if settings.site.encrypt or password is not None:
        password = checked_password(password)
        if not may_decrypt:
            keep_lock(Path(output), password)
        plain = partial(build_site, roots, progress=progress, unconverted=unconverted, fingerprints=fingerprints)
        return build_encrypted(plain, Path(output), settings, password, recipe, workshop)
    if not may_decrypt and read_recipe(lambda name: read_bytes(Path(output, name))):
        raise EvalpressError(f"The site in {output} is encrypted. Give --encrypt to keep it so, or else --no-encrypt.")
    results = open_results(*roots)
    if not results.snapshots:
        raise nothing_readable(roots, results.skipped_snapshots)
    folder = SiteFolder(Path(output).resolve())
    is_new = not folder.path.exists()

    def build(*, is_kept: bool) -> BuildReport:
        with locked_cache(folder.path, is_kept=is_kept, workshop=workshop) as cache, rare_collections():
            folder.discard_staged()
            try:
                return _build(roots, results, settings, folder, cache, progress, unconverted, fingerprints or {})
            finally:
                folder.discard_staged()
                if is_new:
                    with suppress(OSError):  # It goes only if the build failed, which leaves it empty.
                        folder.path.rmdir()

    try:
        return build(is_kept=use_cache)
    except OSError as error:
        if not (is_disk_full(error) and Path(error.filename or "").is_relative_to(cache_folder() / "builds")):
            raise
    report = build(is_kept=False)
    report.warnings.append(f"The disk of the cache, {cache_folder()}, is full, so this build went without it.")
    return report


def describe_findings(findings: Sequence[Finding]) -> str:
    """How many secrets of each kind, and the first places. Never their values."""
    kinds: dict[str, list[Finding]] = {}
    for finding in findings:
        kinds.setdefault(finding.kind, []).append(finding)
    return "\n".join(
        f"  {kind}: {sum(each.times for each in found):,} in {some([each.place for each in found], 3)}"
        for kind, found in sorted(kinds.items())
    )


def _build(
    roots: list[Path],
    results: Results,
    settings: Settings,
    folder: SiteFolder,
    cache: BuildCache,
    progress: Progress,
    unconverted: Sequence[SkippedInput],
    fingerprints: Mapping[Path, str],
) -> BuildReport:
    forget_templates()
    snapshots = _chosen(results, settings.site.experiments)
    masker = masker_of(settings)
    redactor, store = Redactor(masker), PackStore(folder, TIGHT_LEVEL)
    folders = [snapshot.path for snapshot in snapshots]
    with worker_map(folders) as run_jobs:
        runs = RunBuilder(settings, masker, redactor, folder, cache, fingerprints).build(snapshots, run_jobs, progress)
    skipped = [*results.skipped_snapshots, *(each for run in runs for each in run.built.notes.skipped)]
    if skipped and not any(
        run.snapshot.rows or run.snapshot.reported or run.snapshot.extras.get("totals") for run in runs
    ):
        raise nothing_readable(roots, skipped)
    left_out = _skipped_inputs(skipped, unconverted, roots, redactor)
    unchanged = UnchangedSite(folder, cache, runs, settings, masker and masker.fingerprint, skipped, left_out)
    if report := unchanged.report():
        return report
    model = model_of(runs, left_out, settings, redactor)
    site = model.site
    reports = None
    if settings.site.reports or settings.site.front:
        from site_builder.pages.reports.report_pages import make_reports  # It brings every reading command.

        reports = make_reports(model, runs, folder, redactor)
    findings = redactor.findings + [finding for run in runs for finding in run.built.notes.findings]
    if findings and settings.masking.fail_on_secret:
        raise SecretsFoundError(
            f"The results hold {plural(sum(each.times for each in findings), 'secret')}, so no site was built:\n"
            f"{describe_findings(findings)}\nRemove them, or build without --fail-on-secret to mask them."
        )
    index, shards = LocatorIndex(runs), PackStore(folder)
    files: set[str] = set()
    if site.has_share_pages:
        with worker_map(folders) as run_jobs:
            files = add_share_pages(site, index, settings, folder, run_jobs)
    data = {"shards": index.add_shards(shards), "catalogue": add_catalogue(model, store)}
    store.files |= shards.files
    data["search"] = store.add(to_json({run.key: run.search_source for run in runs}))
    files |= add_pages(model, reports, data, folder, store, cache)
    files |= add_former_addresses(site, files, settings, folder)
    files = files.union(store.files, [MANIFEST_FILE], *(run.built.notes.files for run in runs))
    folder.commit(files)
    unmatched = [] if settings.site.experiments else sorted(model.leaderboards.unmatched_settings())
    report = BuildReport(
        output=folder.path,
        files=frozenset(files),
        experiments=len(site.selection.experiments),
        snapshots=len(runs),
        unchanged_snapshots=sum(run.was_cached for run in runs),
        attempts=sum(len(run.snapshot.rows) for run in runs),
        findings=findings,
        report_images=reports.images if reports else (),
        warnings=[*_warnings(skipped, runs), *unmatched],
    )
    unchanged.save(report)
    return report


def _chosen(results: Results, filters: Sequence[str]) -> list[Snapshot]:
    snapshots = published_runs(results.snapshots, filters)
    if not snapshots:
        raise EvalpressError(
            f"No experiment matches {', '.join(filters)}. There are: {some(list(results.experiments), 10)}."
        )
    return snapshots


def _skipped_inputs(
    skipped: Iterable[Skipped], unconverted: Iterable[SkippedInput], roots: list[Path], redactor: Redactor
) -> list[SkippedInput]:
    """Named from their root down: no path of the building machine belongs in a site."""
    tops = [root.resolve() for root in roots]
    found = list(unconverted)
    for path, reason, detail, _ in skipped:
        top = next((top for top in tops if path.parent.is_relative_to(top)), path.parent)
        found.append(SkippedInput(path.relative_to(top).as_posix(), reason, detail))
    return sorted(SkippedInput(*map(redactor.text, each)) for each in found)


def _warnings(skipped: Iterable[Skipped], runs: Iterable[BuiltRun]) -> list[str]:
    faults = [fault for run in runs for fault in run.built.notes.faults]
    return [f"Skipped {each.path} ({each.reason}): {each.detail}." for each in skipped] + faults
