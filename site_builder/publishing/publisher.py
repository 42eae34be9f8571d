"""`publish` and its rollback."""

import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from filelock import FileLock

from evalpress.cache_folders import own_folder
from evalpress.git.branch_files import read_branch
from evalpress.git.git_program import PublishError, check_branch_name
from evalpress.git.repository import Repository, Tips
from evalpress.masking import Masker
from evalpress.masking.redactor import masker_of
from evalpress.query.former_names import published_runs
from evalpress.query.pairs import newest_pairs
from evalpress.query.results import Results, open_results
from evalpress.reports.comparisons.comparison_markdown import comparisons_markdown
from evalpress.scratch import scratch_folder
from evalpress.settings import Settings
from evalpress.wording import plural, some
from site_builder.output.build_cache import BuildCache
from site_builder.output.build_report import BuildReport
from site_builder.output.site_build import build_site
from site_builder.publishing.branch_change import BranchChange, run_fingerprints
from site_builder.publishing.delivered_runs import DeliveredRuns
from site_builder.publishing.earlier_sites import check_shows_no_more, uncovered_previews
from site_builder.publishing.exposure import check_nothing_left_out_is_sent, check_results_may_be_plain
from site_builder.publishing.host_limits import HOSTS, check_files, check_site, heaviest_results
from site_builder.publishing.publication import Publication, Repositories, push_planned
from site_builder.publishing.results_branch import Merge, MergedResults, merge_into_branch, outgoing_copy
from site_builder.publishing.site_branch import SiteBranch, UnreadableSiteError
from site_builder.publishing.site_url import clean_prefix, site_url
from site_builder.shell.site_keys import OLD_PASSWORD_VARIABLE, PASSWORD_VARIABLE, KeyRecipe, passwords_in

Build = Callable[..., BuildReport]
"""Like `build_site`."""
_LINKS_NAMED = 20
_CHECKOUT = "results"
"""Of the results branch. It lies beside the site, since the cache knows a snapshot by its path."""


@dataclass(frozen=True, kw_only=True)
class Publisher:
    """Publishes to where `settings.publish` says."""

    settings: Settings
    merge: Merge
    build: Build = build_site
    dry_run: bool = False
    allow_broken_links: bool = False
    summarize: bool = False
    history_branch: str | None = None
    """A results branch that is only read, for the runs that a preview is compared with."""
    password: str | None = None
    may_decrypt: bool = False
    """Whether a plain site may take an encrypted one's place."""
    notify: Callable[[str], None] = lambda message: None

    def publish(self, roots: Sequence[Path]) -> Publication:
        """With a results branch, `roots` may be empty: then the site is built from that branch alone."""
        target = self.settings.publish
        check_results_may_be_plain(self.settings)
        branches = [target.branch, *filter(None, [target.results_branch])]
        with self._workspace(branches) as (repositories, scratch), self._site_folder() as output:
            shown = [*roots, *self._baselines(roots, scratch)]

            def plan(tips: Tips) -> Publication:
                if not target.results_branch:
                    return self._plan_site(repositories[target.branch], tips, shown, output)
                return self._plan_both(repositories, tips, roots, scratch, output)

            return push_planned(repositories, plan, dry_run=self.dry_run, notify=self.notify)

    def roll_back(self) -> Publication:
        """Puts back the site that came before the live one. Links made since stop working, which is reported."""
        name = self.settings.publish.branch
        with self._workspace([name]) as (repositories, _):
            first_seen: list[SiteBranch] = []

            def plan(tips: Tips) -> Publication:
                branch = self._site_branch(repositories[name], tips)
                first_seen.append(branch)
                if branch.live.files != first_seen[0].live.files:
                    raise PublishError("Another job has just published this site. Look at it, then roll back again.")
                commit, files = branch.previous_site()
                change = branch.change_to(files)
                today = [self.password] if self.password else passwords_in(PASSWORD_VARIABLE)
                earlier, live = (replace(each, passwords=today) for each in (branch.after(change), branch.live))
                self._keep_private(branch, is_encrypted=earlier.recipe is not None)
                check_shows_no_more(earlier, live, self.settings)
                dropped = uncovered_previews(branch, today[0]) if earlier.recipe else []
                change = branch.change_to(files, dropped)
                broken, warnings = _broken_links(branch, change, is_allowed=True)
                return Publication(
                    site=change,
                    message=f"Roll back the site{self._in_folder} to {commit[:12]}",
                    url=self._url(branch),
                    broken_links=broken,
                    warnings=warnings + check_site(change.after, HOSTS[self.settings.publish.host]),
                    removed_previews=[each.prefix for each in dropped],
                )

            return push_planned(repositories, plan, dry_run=self.dry_run, notify=self.notify)

    def remove(self) -> Publication:
        """Takes the site off its branch. Others' files stay."""
        name = self.settings.publish.branch
        with self._workspace([name]) as (repositories, _):

            def plan(tips: Tips) -> Publication:
                change = self._site_branch(repositories[name], tips).change_to({})
                message = f"Remove the site{self._in_folder}"
                return Publication(site=change, message=message, url=None, broken_links=[], warnings=[])

            return push_planned(repositories, plan, dry_run=self.dry_run, notify=self.notify)

    def _baselines(self, roots: Sequence[Path], scratch: Path) -> list[Path]:
        """Only the runs that a comparison links to: a preview with the whole history would double the branch."""
        history = self.history_branch and read_branch(self.history_branch, self.settings.publish, scratch)
        pairs = newest_pairs(open_results(*roots), open_results(history)) if history else []
        return sorted({part.snapshot.path for pair in pairs if pair.base for part in pair.base.parts})

    def _plan_both(
        self, repositories: Repositories, tips: Tips, roots: Sequence[Path], scratch: Path, output: Path
    ) -> Publication:
        name = self.settings.publish.results_branch
        assert name
        root, cache, before = (
            output.with_name(_CHECKOUT),
            BuildCache(output.parent),
            repositories[name].tree(tips[name]),
        )
        delivered = DeliveredRuns(cache, masker_of(self.settings), run_fingerprints(before, root))
        # A summary is of all the job's runs.
        choose = (lambda results: results) if self.summarize else delivered.others
        outgoing = outgoing_copy(roots, scratch / "outgoing", self.settings, choose)
        merged = merge_into_branch(repositories[name], name, tips[name], before, outgoing, root, self.merge, cache)
        if roots and not self.summarize:
            was_clean = not (outgoing.secrets or outgoing.findings or outgoing.warnings)
            delivered.remember(merged.own_runs, merged.fingerprints, was_clean=was_clean)
        advice = "Trim that run with `evalpress copy --artifacts`, and publish the copy."
        is_github = self.settings.publish.host == "github"
        warnings = check_files(merged.change.written, HOSTS["github"], advice) if is_github else []
        site = self._plan_site(
            repositories[self.settings.publish.branch],
            tips,
            [root],
            output,
            outgoing.masker if merged.warnings else None,
            fingerprints=merged.fingerprints,
        )
        check_nothing_left_out_is_sent(
            self.settings, merged.own_runs, merged.history.snapshots, root, merged.change.written
        )
        assert site.build
        build = replace(
            site.build,
            findings=outgoing.findings + site.build.findings,
            warnings=outgoing.warnings + site.build.warnings,
        )
        summary = self._summary(merged, site.url) if self.summarize else ""
        warnings = [*merged.warnings, *warnings, *site.warnings]
        return replace(site, results=merged.change, build=build, warnings=warnings, summary=summary)

    def _plan_site(
        self,
        repository: Repository,
        tips: Tips,
        roots: Sequence[Path],
        output: Path,
        new_masker: Masker | None = None,
        **options: object,
    ) -> Publication:
        """`new_masker` has just found secrets in runs that were published before."""
        branch = self._site_branch(repository, tips)
        url = self._url(branch)
        is_encrypted, recipe = self.settings.site.encrypt, branch.live.recipe
        self._keep_private(branch, is_encrypted=is_encrypted)
        if not (is_encrypted or self.may_decrypt or branch.sites()) and passwords_in(PASSWORD_VARIABLE):
            raise PublishError(
                f"Nothing was pushed, because {PASSWORD_VARIABLE} is set, but this first site would be plain. Give "
                "--encrypt or set site.encrypt, or give --no-encrypt to show it to everyone."
            )
        keys = {"password": self.password, "recipe": recipe or KeyRecipe.fresh()} if is_encrypted else {}
        site = self.settings.site
        if self.history_branch:  # A preview has only some of the runs, so a report's figures would be false.
            site = replace(site, reports=(), front=None)
        settings = replace(self.settings, base_url=url, site=site)
        built = self.build(roots, output, settings, may_decrypt=True, **keys, **options)
        files = {self._prefix + name: repository.entry_for(output / name) for name in sorted(built.files)}
        dropped = uncovered_previews(branch, self.password, new_masker)
        change = branch.change_to(files, dropped)
        contents = f"{plural(built.snapshots, 'run')}, {plural(built.attempts, 'attempt')}"
        broken, warnings = _broken_links(branch, change, is_allowed=self.allow_broken_links)
        host = HOSTS[self.settings.publish.host]
        warnings += check_site(change.after, host, lambda: heaviest_results(roots, self.settings.site))
        if is_encrypted and branch.live.files and not recipe:
            warnings.append(
                f'The site was plain until now, and the history of "{self.settings.publish.branch}" keeps it so. To be '
                "rid of that, delete the branch, and any results branch beside it, and publish again. An encrypted "
                "site has no badges."
            )
            kept = [
                each for each in branch.sites() if each.prefix not in {self._prefix, *(it.prefix for it in dropped)}
            ]
            if plain := [each.prefix or "/" for each in kept if not each.recipe]:
                warnings.append(f"The branch's other sites are published on their own, and stay plain: {some(plain)}.")
        if not self.settings.masking.enabled:
            warnings.append("Masking is off, so any secret in the results is published as it is.")
        return Publication(
            site=change,
            message=f"Publish {'the site' if is_encrypted else contents}{self._in_folder}",
            url=url,
            broken_links=broken,
            warnings=warnings,
            build=built,
            removed_previews=[each.prefix for each in dropped],
        )

    def _keep_private(self, branch: SiteBranch, *, is_encrypted: bool) -> None:
        if not (is_encrypted or self.may_decrypt) and branch.is_private:
            raise PublishError(
                f'Nothing was pushed, because "{self.settings.publish.branch}" holds an encrypted site and this one is '
                "plain. Give --encrypt, or --no-encrypt to show it to everyone."
            )

    def _summary(self, merged: MergedResults, url: str | None) -> str:
        if self.settings.site.encrypt and not self.settings.publish.private_repository:
            return f"The results are published, behind a password{f': <{url}>' if url else '.'}\n"
        history = Results(published_runs(merged.history.snapshots, self.settings.site.experiments))
        return comparisons_markdown(newest_pairs(Results({*merged.own_runs} & {*history.snapshots}), history), url)

    def _site_branch(self, repository: Repository, tips: Tips) -> SiteBranch:
        name = self.settings.publish.branch
        passwords = [self.password, *passwords_in(PASSWORD_VARIABLE, OLD_PASSWORD_VARIABLE)]
        return SiteBranch(repository, tips[name], self.settings.publish, list(filter(None, passwords)))

    def _url(self, branch: SiteBranch) -> str | None:
        return site_url(self.settings, branch.cname)

    @property
    def _prefix(self) -> str:
        return clean_prefix(self.settings.publish.prefix)

    @property
    def _in_folder(self) -> str:
        return f" in {self._prefix}" if self._prefix else ""

    @contextmanager
    def _workspace(self, branches: list[str]) -> Iterator[tuple[Repositories, Path]]:
        with scratch_folder() as scratch:
            repository = Repository(Path(scratch, "git"), self.settings.publish.remote)
            for name, flag in zip(branches, ("--branch", "--results-branch"), strict=False):
                check_branch_name(name, flag)
            if len(set(branches)) < len(branches):
                raise PublishError("The site and the results need a branch each. Give --results-branch another name.")
            repositories, elsewhere = dict.fromkeys(branches, repository), self.settings.publish.results_remote
            if elsewhere and len(branches) > 1:
                repositories[branches[1]] = Repository(Path(scratch, "results-git"), elsewhere)
            yield repositories, scratch

    @contextmanager
    def _site_folder(self) -> Iterator[Path]:
        """Lasts from one publish to the next, so that only new snapshots are built."""
        with own_folder("publishing", str(Path.cwd())) as folder, FileLock(folder / "lock"):
            try:
                yield folder / "site"
            finally:
                shutil.rmtree(folder / _CHECKOUT, ignore_errors=True)


def _broken_links(branch: SiteBranch, change: BranchChange, *, is_allowed: bool) -> tuple[list[str], list[str]]:
    """The links that the change breaks, and a warning about them."""
    try:
        broken = branch.links_broken_by(change)
    except UnreadableSiteError:
        if not is_allowed:
            raise
        return [], ["The live site's links could not be read, so some of them may break."]
    links = f"{plural(len(broken), 'link')} of the live site: {some(broken, _LINKS_NAMED)}."
    if broken and not is_allowed:
        remedy = (
            "Keep them with --share-pages"
            if all(link.startswith("a/") for link in broken)
            else "Name those reports in site.reports"
            if all(link.startswith("reports/") for link in broken)
            else "Publish the results that hold them too (in CI, --results-branch NAME keeps earlier runs)"
        )
        raise PublishError(
            f"Nothing was pushed, because it would break {links}\n{remedy}, or break them with --allow-broken-links."
        )
    return broken, [f"This breaks {links}"] if broken else []
