from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from evalpress import terminal
from evalpress.git.git_program import PublishError
from evalpress.reports.comparisons.comparison_markdown import SUMMARY_BYTES, fitted
from evalpress.settings import Settings
from evalpress.settings.defaults import HOSTS
from evalpress.wording import plural, size, some
from site_builder.commands.site_inputs import as_roots, input_starts
from site_builder.commands.site_options import SiteRequest, describe_build, print_notices, site_options
from site_builder.output.build_report import BuildReport
from site_builder.output.site_build import build_site
from site_builder.publishing.addresses import remember_address
from site_builder.publishing.branch_change import BranchChange
from site_builder.publishing.publication import Publication
from site_builder.publishing.publisher import Publisher
from site_builder.publishing.site_url import clean_prefix, retargeted


@click.command("publish")
@click.option("--remote", metavar="NAME", help="A git remote, or its URL. Default: origin.")
@click.option("--branch", metavar="NAME", help="The branch that the host serves. Default: gh-pages.")
@click.option("--prefix", metavar="DIR", help="Put the site in this folder of the branch, as for a preview.")
@click.option("--results-branch", metavar="NAME", help="Add the results to this branch, and build from all it holds.")
@click.option("--results-remote", metavar="NAME", help="Keep that branch on this remote, or URL.")
@click.option(
    "--private-repository/--no-private-repository",
    default=None,
    help="Whether the results branch and the summary may hold what the site keeps back.",
)
@click.option("--history-branch", metavar="NAME", help="For a preview: also show the baselines from this branch.")
@click.option("--host", type=click.Choice(HOSTS), help="Whose limits to check. Default: github.")
@click.option("--allow-broken-links", is_flag=True, help="Publish even if links to the live site would stop working.")
@click.option(
    "--summary",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Append a Markdown comparison with the previous run.",
)
@click.option("--rollback", is_flag=True, help="Put the previous site back, as a new commit.")
@click.option("--remove", "removes", is_flag=True, help="Take the site in --prefix off the branch.")
@click.option("--dry-run", is_flag=True, help="Say what would change, and push nothing.")
@site_options
@click.option("--json", "as_json", is_flag=True, help="Print the report as JSON.")
def command(
    request: SiteRequest,
    allow_broken_links: bool,
    summary: Path | None,
    rollback: bool,
    removes: bool,
    history_branch: str | None,
    dry_run: bool,
    as_json: bool,
    **target: Any,
) -> None:
    """Build the site and push it to GitHub Pages, then print its URL. Without --encrypt, it is public.

    A PATH is a results root, or anything that `convert` reads. Without one, it is the root and the settings' inputs.
    Your working tree, index and branch are not touched,
    nothing is force-pushed, and files that evalpress did not write are kept.

    Example: evalpress publish --results-branch eval-results
    """
    settings = retargeted(request.settings(), base_url=request.flags["base_url"], **target)
    if rollback and (request.given_paths or summary or target["results_branch"]):
        raise click.UsageError("--rollback builds nothing, so it takes no PATH, --results-branch or --summary.")
    if removes and (rollback or summary or request.given_paths or not clean_prefix(target["prefix"] or "")):
        raise click.UsageError("--remove takes a preview down. Give it --prefix DIR, and nothing to build.")
    if history_branch and settings.publish.results_branch:
        raise click.UsageError("--history-branch is for a preview, which has no results branch. Add --prefix DIR.")
    if summary and not settings.publish.results_branch:
        raise click.UsageError(
            "--summary needs --results-branch. Without one, use `evalpress compare --format markdown`."
        )
    if summary:
        summary.open("a").close()  # Fail now, and not after the push.
    publisher = Publisher(
        settings=settings, merge=_merge, build=_build, dry_run=dry_run, allow_broken_links=allow_broken_links,
        summarize=summary is not None, notify=terminal.note, may_decrypt=request.may_decrypt,
        password=None if removes else request.password, history_branch=history_branch,
    )  # fmt: skip
    publication = publisher.remove() if removes else publisher.roll_back() if rollback else _publish(publisher, request)
    if publication.url and not dry_run:
        remember_address(settings, publication.url)
    if summary:
        with summary.open("a", encoding="utf-8", errors="replace") as file:
            file.write(fitted(publication.summary, SUMMARY_BYTES - summary.stat().st_size))
    if publication.build:
        print_notices(publication.build)
    for warning in publication.warnings:
        terminal.warn(warning)
    if as_json:
        terminal.print_json(_as_json(publication, dry_run))
    else:
        _print(publication, dry_run)
        if not (settings.base_url or removes) and not (publication.url and target["prefix"]):
            known = "" if publication.url else "The site's URL is not known. "
            terminal.note(
                f"{known}For links in `show` and `compare`: evalpress config set base_url {publication.url or 'URL'}"
            )


def _publish(publisher: Publisher, request: SiteRequest) -> Publication:
    settings = publisher.settings
    has_no_root = not (request.given_paths or request.flags["root"] or settings.root.exists())
    has_no_input = all(start and not start.exists() for start in input_starts(settings).values())
    if settings.publish.results_branch and has_no_root and has_no_input:
        terminal.note(f"There is no {settings.root} here, so the site is built from the results branch alone.")
        return publisher.publish([])
    with as_roots(request.given_paths, settings, are_copied=True) as inputs:
        if inputs.unconverted:
            names = some([each.name for each in inputs.unconverted])
            raise PublishError(
                f"Nothing was pushed, because {names} could not be converted. Mend or leave out what failed."
            )
        return publisher.publish(inputs.roots)


def _build(roots: Sequence[Path], output: Path, settings: Settings, **options: Any) -> BuildReport:
    with terminal.progress_bar("Building") as progress:
        return build_site(roots, output, settings, progress=progress, **options)


def _merge(source: Path, root: Path) -> list[Path]:
    from converter import convert

    report = convert(source, root, format="niceeval")
    if report.errors:
        raise PublishError(f"Nothing was pushed, because the results could not be merged: {report.errors[0]}")
    if left_out := sum(each.removed_runs for each in report.inputs):
        terminal.warn(f"{plural(left_out, 'run')} left out, since the results branch has a record of the removal.")
    return [root / snapshot.path for snapshot in report.snapshots]


def _print(publication: Publication, dry_run: bool) -> None:
    lines = [describe_build(publication.build)] if publication.build else []
    for change in publication.changes:
        lines += _describe(change, publication.commits.get(change.branch))
    if previews := ", ".join(publication.removed_previews):
        lines.append(f"{'Would remove' if dry_run else 'Removed'} previews that show more than the site: {previews}")
    if dry_run:
        lines.append("This was a dry run: nothing was pushed.")
    click.echo(terminal.printable("\n".join([*lines, *filter(None, [publication.url])])))


def _describe(change: BranchChange, commit: str | None) -> list[str]:
    if not change:
        return [f"Nothing changed on {change.branch}."]
    paths = {kind: names for kind, names in _paths(change).items() if names}
    counts = ", ".join(f"{len(names):,} {kind}" for kind, names in paths.items())
    files = f"files: {counts} ({size(sum(entry.size for entry in change.written.values()))})."
    if commit:
        return [f"Pushed {commit[:7]} to {change.branch}; {files}"]
    return [f"Would push to {change.branch}; {files}", *(f"  {kind}: {some(names)}" for kind, names in paths.items())]


def _paths(change: BranchChange) -> dict[str, list[str]]:
    return {"added": change.added, "changed": change.modified, "removed": change.removed}


def _as_json(publication: Publication, dry_run: bool) -> dict[str, Any]:
    build = publication.build
    return {
        "url": publication.url,
        "dryRun": dry_run,
        "branches": {
            change.branch: {"commit": publication.commits.get(change.branch), **_paths(change)}
            for change in publication.changes
        },
        "brokenLinks": publication.broken_links,
        "removedPreviews": publication.removed_previews,
        "findings": [finding._asdict() for finding in build.findings] if build else [],
        "warnings": [*(build.warnings if build else ()), *publication.warnings],
    }
