"""What static hosts allow, and what to trim when a site nears it."""

import os
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from evalpress import jsonio
from evalpress.format.artifact_kinds import ARTIFACT_KINDS
from evalpress.git.git_program import PublishError
from evalpress.git.repository import Tree
from evalpress.query.former_names import published_runs
from evalpress.query.results import Results, open_results
from evalpress.settings.defaults import SiteSettings
from evalpress.wording import plural, size, some

WARN_FROM = 0.7
_MIB = 1 << 20
TRIM = (
    "Leave out old attempts' artifacts with --keep-artifacts 90d, kinds of artifact with --artifacts events,sources, "
    "or whole experiments with --experiment."
)


class Host(NamedTuple):
    name: str
    site_bytes: int | None
    file_bytes: int
    files: int | None


HOSTS = {
    "github": Host("GitHub Pages", site_bytes=10**9, file_bytes=100 * _MIB, files=None),
    "cloudflare": Host("Cloudflare Pages", site_bytes=None, file_bytes=25 * _MIB, files=20_000),
}


def check_site(tree: Tree, host: Host, describe_results: Callable[[], str] = lambda: "") -> list[str]:
    """Returns warnings for the limits that a branch nears, and raises for one that it passes."""
    sizes, counts = Counter[str](), Counter[str]()
    for path, entry in tree.items():
        folder = f"{path.rpartition('/')[0]}/" if "/" in path else path
        sizes[folder] += entry.size
        counts[folder] += 1
    # Packs are named by content, so only the results can tell what fills them. That takes a walk of the root.
    is_near = _is_near(sizes.total(), host.site_bytes) or _is_near(len(tree), host.files)
    trim = f"{describe_results() if is_near else ''}{TRIM}"
    fullest = some([f"{folder} ({plural(count, 'file')})" for folder, count in counts.most_common(3)])
    return [
        *_check(
            sizes.total(),
            host.site_bytes,
            f"The branch would hold {size(sizes.total())}, and {host.name} allows {size(host.site_bytes or 0)}",
            f"Biggest: {_heaviest(sizes)}. {trim}",
        ),
        *_check(
            len(tree),
            host.files,
            f"The branch would hold {plural(len(tree), 'file')}, and {host.name} allows {host.files or 0:,}",
            f"Biggest: {fullest}. --no-share-pages saves a file for each attempt. {trim}",
        ),
        *check_files(tree, host, TRIM),
    ]


def check_files(tree: Tree, host: Host, advice: str) -> list[str]:
    if not tree:
        return []
    path = max(tree, key=lambda path: tree[path].size)
    fact = f"{path} is {size(tree[path].size)}, and {host.name} allows {host.file_bytes / _MIB:g} MiB for a file"
    return _check(tree[path].size, host.file_bytes, fact, advice)


def heaviest_results(roots: Sequence[Path], site: SiteSettings) -> str:
    """A sentence on the experiments and kinds of artifact that weigh most, or nothing if there are no artifacts."""
    experiments, kinds = Counter[str](), Counter[str]()
    for attempt in Results(published_runs(open_results(*roots).snapshots, site.experiments)).attempts():
        for kind in site.artifacts:
            inline, file = attempt.record.get(ARTIFACT_KINDS[kind]), attempt.artifact_file(ARTIFACT_KINDS[kind])
            if weight := len(jsonio.dumps(inline)) if inline else os.path.getsize(file) if file else 0:
                experiments[attempt.experiment_id] += weight
                kinds[kind] += weight
    if not kinds:
        return ""
    return f"Before packing, artifacts weigh most in {_heaviest(experiments)}; by kind, {_heaviest(kinds)}. "


def _heaviest(sizes: Counter[str]) -> str:
    return some([f"{name} ({size(total)})" for name, total in sizes.most_common(3)])


def _is_near(used: int, limit: int | None) -> bool:
    return limit is not None and used >= limit * WARN_FROM


def _check(used: int, limit: int | None, fact: str, advice: str) -> list[str]:
    if limit is None or not _is_near(used, limit):
        return []
    if used > limit:
        raise PublishError(f"{fact}, so nothing was pushed. {advice}")
    return [f"{fact} ({used / limit:.0%} used). {advice}"]
