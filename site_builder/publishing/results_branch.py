"""The root that is kept on a branch, so that a CI job can build from more than its own run."""

import os
import re
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from evalpress.changes.curation.other_copies import apply_decisions, drop_cleared_entries
from evalpress.git.git_program import PublishError
from evalpress.git.repository import Repository, Tree
from evalpress.masking import Masker
from evalpress.masking.masked_copy import Secrets, copy_masked
from evalpress.masking.redactor import Finding, masker_of
from evalpress.query.results import Results, open_results
from evalpress.settings import Settings
from evalpress.store.reader import nothing_readable
from evalpress.store.snapshots import Snapshot, is_private
from evalpress.wording import plural, some
from site_builder.interfaces import Cache
from site_builder.output.site_build import SecretsFoundError, describe_findings
from site_builder.publishing.branch_change import BranchChange, folder_tree, run_fingerprints
from site_builder.publishing.branch_masking import CleanRuns, mask_again

Merge = Callable[[Path, Path], list[Path]]
"""Merges the first root into the second, and returns the folders that its snapshots have there."""

_BOILERPLATE = re.compile(r"\.|README|LICENSE", re.IGNORECASE)


class Outgoing(NamedTuple):
    """This job's runs, as they may leave the machine."""

    root: Path | None
    masker: Masker | None
    secrets: Secrets
    findings: list[Finding]
    warnings: list[str]
    origins: Sequence[Path] = ()
    """The roots that it is a copy of."""


def outgoing_copy(
    roots: Sequence[Path], destination: Path, settings: Settings, choose: Callable[[Results], Results]
) -> Outgoing:
    shutil.rmtree(destination, ignore_errors=True)
    masker = masker_of(settings)
    if not roots:
        return Outgoing(None, masker, {}, [], [])
    results = open_results(*roots)
    if not results.snapshots:
        raise nothing_readable(roots, results.skipped_snapshots)
    report, findings, secrets = copy_masked(choose(results), destination, masker)
    if findings and settings.masking.fail_on_secret:
        raise SecretsFoundError(
            f"The results hold {plural(sum(each.times for each in findings), 'secret')}, so nothing was pushed:\n"
            f"{describe_findings(findings)}\nRemove them, or publish without --fail-on-secret to mask them."
        )
    warnings = [f"Skipped {each.path} ({each.reason}): {each.detail}." for each in report.skipped]
    return Outgoing(destination, masker, secrets, findings, warnings, roots)


class MergedResults(NamedTuple):
    change: BranchChange
    history: Results
    own_runs: list[Snapshot]
    """This job's, as they are in `history`."""
    warnings: list[str]
    fingerprints: dict[Path, str]


def merge_into_branch(
    repository: Repository,
    branch: str,
    tip: str | None,
    before: Tree,
    outgoing: Outgoing,
    root: Path,
    merge: Merge,
    cache: Cache,
) -> MergedResults:
    """Leaves in the folder `root` all that the branch will hold. `before` is the tree of `tip`."""
    shutil.rmtree(root, ignore_errors=True)
    root.mkdir()
    if tip:
        repository.check_out(tip, root)
    if not (stored := open_results(root)).snapshots:
        _require_unused(branch, before)
        if outgoing.root is None:
            raise PublishError(f'There are no results here or on "{branch}". Make some with `evalpress convert`.')
    checked_out = _on_disk(before, root)
    rewritten = apply_decisions(outgoing.origins, root)
    masked: list[Path] = []
    findings: list[Finding] = []
    if outgoing.masker:
        clean = CleanRuns(cache, {} if rewritten else run_fingerprints(checked_out, root))
        stored = open_results(root) if rewritten else stored
        masked, findings = mask_again(stored, root, outgoing.masker, outgoing.secrets, clean)
    folders = {folder.resolve() for folder in merge(outgoing.root, root)} if outgoing.root else set()
    # Only what was merged or masked is hashed again.
    files, headers = _on_disk(checked_out, root), {each.path: each.record for each in stored.snapshots}
    relabelled = (each.path for each in open_results(root).snapshots if headers.get(each.path) != each.record)
    for folder in sorted(each for each in folders.union(masked, rewritten, relabelled) if each.exists()):
        merged = folder_tree(repository, folder, f"{folder.relative_to(root.resolve()).as_posix()}/")
        files |= {path: entry for path, entry in merged.items() if not is_private(path)}
    files |= {path: repository.entry_for(root / path) for path in drop_cleared_entries(root, files)}
    history = open_results(root)
    own_runs = [snapshot for snapshot in history.snapshots if snapshot.path in folders]
    change = BranchChange.replacing(branch, tip, before, checked_out, files)
    warnings = [_already_pushed(branch, findings)] if findings else []
    return MergedResults(change, history, own_runs, warnings, run_fingerprints(files, root))


def _on_disk(tree: Tree, root: Path) -> Tree:
    top = os.fspath(root)
    return {path: entry for path, entry in tree.items() if os.path.isfile(f"{top}/{path}")}


def _already_pushed(branch: str, findings: list[Finding]) -> str:
    return (
        f'Earlier runs on "{branch}" hold {plural(sum(each.times for each in findings), "secret")}. This publish masks '
        f"them, but git's history keeps them, so revoke them:\n{describe_findings(findings)}"
    )


def _require_unused(branch: str, tree: Tree) -> None:
    if others := [path for path in tree if not _BOILERPLATE.match(path)]:
        raise PublishError(
            f'The branch "{branch}" holds no results, but other files: {some(others, 3)}. Nothing was pushed. '
            "Give --results-branch a branch of its own; a new name makes one."
        )
