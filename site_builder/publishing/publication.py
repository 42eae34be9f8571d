"""Pushing changes, and making them afresh when another job pushed first."""

import random
import re
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from evalpress.git.git_program import GitError, PublishError
from evalpress.git.repository import Repository, Tips
from site_builder.output.build_report import BuildReport
from site_builder.publishing.branch_change import BranchChange

Repositories = Mapping[str, Repository]
"""By branch."""
MAX_TRIES = 12
_LONGEST_PAUSE_SECONDS = 5
_BEING_UPDATED = re.compile("cannot lock ref|failed to lock|failed to update ref")


@dataclass(frozen=True, kw_only=True)
class Publication:
    """What was pushed; or, in a dry run, what would be."""

    site: BranchChange
    results: BranchChange | None = None
    message: str
    url: str | None
    broken_links: list[str]
    warnings: list[str]
    build: BuildReport | None = None
    """None for a rollback."""
    summary: str = ""
    """Markdown that compares this job's runs with the ones before them."""
    removed_previews: Sequence[str] = ()
    """The folders of those that showed more than the site now does."""
    commits: dict[str, str] = field(default_factory=dict)
    """By branch."""

    @property
    def changes(self) -> list[BranchChange]:
        """The results come first: a site must never show a run that its branch of results lacks."""
        return [self.site] if self.results is None else [self.results, self.site]


def push_planned(
    repositories: Repositories,
    plan: Callable[[Tips], Publication],
    *,
    dry_run: bool,
    notify: Callable[[str], None],
) -> Publication:
    tries = 0
    while True:
        tries += 1
        tips = _tips(repositories, Repository.fetch)
        try:
            publication = plan(tips)
            return publication if dry_run else _push(repositories, publication)
        except PublishError as error:
            # A refusal, too, may come of having fetched halfway through another job's push.
            was_overtaken = _BEING_UPDATED.search(str(error)) or _current_tips(repositories) not in (tips, None)
            if not was_overtaken:
                raise
            if tries == MAX_TRIES:
                raise PublishError(f"Others pushed first {MAX_TRIES} times. Publish again later.\n{error}") from error
        notify("Another job pushed first. Merging, and trying again.")
        time.sleep(random.uniform(0, min(_LONGEST_PAUSE_SECONDS, 0.1 * 2**tries)))


def _push(repositories: Repositories, publication: Publication) -> Publication:
    """Branches of one remote move together."""
    commits: dict[Repository, dict[str, str]] = {}
    for change in filter(None, publication.changes):
        repository = repositories[change.branch]
        commit = repository.commit(change.parent, change.written, change.removed, publication.message)
        commits.setdefault(repository, {})[change.branch] = commit
    for repository, own in commits.items():
        _push_commits(repository, own)
    return replace(publication, commits={branch: commit for own in commits.values() for branch, commit in own.items()})


def _push_commits(repository: Repository, commits: dict[str, str]) -> None:
    try:
        repository.push(commits)
    except GitError as error:
        now = _current_tips(dict.fromkeys(commits, repository))
        if now != commits:  # Otherwise only the answer was lost.
            outcome = "so the site is as it was" if now else "and the remote does not answer"
            raise PublishError(
                f'The push to "{repository.remote}" failed, {outcome}. Check that you may push to '
                f"{' and '.join(commits)} (a GitHub workflow needs `permissions: contents: write`), and publish again. "
                f"git said:\n{error}"
            ) from error


def _tips(repositories: Repositories, ask: Callable[[Repository, Sequence[str]], Tips]) -> Tips:
    tips: Tips = {}
    for repository in dict.fromkeys(repositories.values()):
        tips |= ask(repository, [branch for branch, holder in repositories.items() if holder is repository])
    return tips


def _current_tips(repositories: Repositories) -> Tips | None:
    try:
        return _tips(repositories, Repository.remote_tips)
    except PublishError:
        return None
