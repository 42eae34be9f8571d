"""What a site keeps back must not go out beside it, on a results branch or in a summary."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from evalpress.changes.curation.annotations import write_review
from evalpress.format.artifact_kinds import ARTIFACT_KINDS
from evalpress.format.layout import REVIEW_FILE
from evalpress.format.reviews import Review
from evalpress.git.git_program import PublishError, is_same_remote
from evalpress.git.repository import Tree
from evalpress.query.results import open_results
from evalpress.query.selection import matches
from evalpress.settings import Settings
from evalpress.store.snapshots import Snapshot
from evalpress.wording import some


def check_results_may_be_plain(settings: Settings) -> None:
    if settings.site.encrypt and _is_results_branch_public(settings):
        raise _refusal(settings, "every question and transcript without the password")


def check_nothing_left_out_is_sent(settings: Settings, runs: Iterable[Snapshot], root: Path, written: Tree) -> None:
    """`written` are the files that the results branch would gain, which lies in `root`."""
    site, top = settings.site, root.resolve()
    kinds = {key: kind for kind, key in ARTIFACT_KINDS.items() if kind not in site.artifacts}
    if not ((site.experiments or kinds) and _is_results_branch_public(settings)):
        return
    folders = {top.joinpath(*path.split("/")[:2]) for path in written}
    sent = [run for run in runs if run.path in folders]
    if names := sorted({run.experiment_id for run in sent if not matches(run.experiment_id, site.experiments)}):
        raise _refusal(settings, f"experiments that the site leaves out ({some(names)})")
    held = {key for run in (sent if kinds else ()) for each in run.iter_attempts() for key in each.own_artifacts()}
    if names := [kind for key, kind in kinds.items() if key in held]:
        raise _refusal(settings, f"artifacts that the site leaves out ({some(names)})")


def drop_cleared_entries(root: Path, files: Iterable[str]) -> Iterator[str]:
    """Yields those of the `files` in `root` that it rewrote. The clearing stays, and sets aside others' copies too."""
    reviews = (path for path in files if path.endswith(f"/{REVIEW_FILE}"))
    runs = {root.joinpath(*path.split("/")[:2]) for path in reviews if b'"clear"' in (root / path).read_bytes()}
    for run in open_results(*sorted(runs)).snapshots if runs else ():
        for attempt in run.reviewed_attempts():
            if len(standing := attempt.review.standing) < len(attempt.review.entries):
                yield write_review(attempt.path, Review(standing)).relative_to(root.resolve()).as_posix()


def _is_results_branch_public(settings: Settings) -> bool:
    target = settings.publish
    if not target.results_branch or target.private_repository:
        return False
    return not target.results_remote or is_same_remote(target.results_remote, target.remote)


def _refusal(settings: Settings, what: str) -> PublishError:
    return PublishError(
        f'Nothing was pushed, because the branch "{settings.publish.results_branch}" would show {what} to whoever can '
        "read the repository. Keep that branch in another, private one with --results-remote URL. If this one is "
        "private, say so with --private-repository or the setting publish.private_repository."
    )
