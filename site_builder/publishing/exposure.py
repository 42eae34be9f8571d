"""What a site keeps back must not go out beside it on a results branch."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from evalpress.format.artifact_kinds import ARTIFACT_KINDS
from evalpress.git.git_program import PublishError, is_same_remote
from evalpress.git.repository import Tree
from evalpress.query.former_names import published_runs
from evalpress.settings import Settings
from evalpress.store.snapshots import Snapshot
from evalpress.wording import some


def check_results_may_be_plain(settings: Settings) -> None:
    if settings.site.encrypt and _is_results_branch_public(settings):
        raise _refusal(settings, "every question and transcript without the password")


def check_nothing_left_out_is_sent(
    settings: Settings, runs: Iterable[Snapshot], history: Sequence[Snapshot], root: Path, written: Tree
) -> None:
    """`written` are the files that the results branch would gain, which lies in `root`."""
    site, top = settings.site, root.resolve()
    kinds = {key: kind for kind, key in ARTIFACT_KINDS.items() if kind not in site.artifacts}
    if not ((site.experiments or kinds) and _is_results_branch_public(settings)):
        return
    folders = {folder for path in written for folder in (top / path).parents}
    sent, shown = [run for run in runs if run.path in folders], set(published_runs(history, site.experiments))
    if names := sorted({run.experiment_id for run in sent if run not in shown}):
        raise _refusal(settings, f"experiments that the site leaves out ({some(names)})")
    held = {key for run in (sent if kinds else ()) for each in run.iter_attempts() for key in each.own_artifacts()}
    if names := [kind for key, kind in kinds.items() if key in held]:
        raise _refusal(settings, f"artifacts that the site leaves out ({some(names)})")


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
