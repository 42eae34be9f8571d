"""Names of files and folders that are no results, though some hold a copy of one."""

import re

from evalpress.files import STATE_FOLDER

NEVER_RESULTS = frozenset(
    {STATE_FOLDER, ".git", ".hg", ".svn", ".tox", ".DS_Store", "Thumbs.db", "desktop.ini", "__MACOSX", "__pycache__"}
    | {".mypy_cache", ".pytest_cache", ".ruff_cache", "node_modules"}
)

_LEFTOVER = re.compile(
    r"""
    # Editors, notebooks and office programs: locks, autosaves and local histories.
      ~\$.* | \.~.* | \.\#.* | \#.*\# | .*~ | .*\.sw[n-p] | .*\.kate-swp | .*\.save(\.\d+)? | .*___jb_(tmp|old)___
    | \.ipynb_checkpoints | \.virtual_documents | \.history | \.idea | \.vscode | .*\.(asd|wbk|xlk|autosave)
    | (backup\ of|autorecovery\ save\ of)\ .* | .*\((autosaved|autorecovered)\)\.\w+
    # Backups, and what a merge or a patch leaves.
    | .*\.(bak|bkp|orig|rej)(\.?\d+)? | .*\.[a-z]+\.(old|backup) | .*\.bak\.\w+
    # Files that are still being written or fetched.
    | .*\.(tmp|temp|part|partial|crdownload) | \.goutputstream-.* | \.nfs[0-9a-f]{8,} | \.fuse_hidden.*
    # Systems, and their trash.
    | \._.* | \.appledouble | \.spotlight-v100 | \.fseventsd | \.temporaryitems | \.documentrevisions-v100
    | .*:zone\.identifier | system\ volume\ information | lost\+found | \.snapshots? | \.zfs
    | \.trash(es|-\d+)? | \$recycle\.bin | [\#@]recycle | \#snapshot | @eadir
    # Programs that keep folders in step.
    | \.dropbox(\.cache)? | \.st(folder|versions) | \.sync | \.tmp\.drive(down|up)load | \..*\.icloud
    | .*\.sync-conflict-.* | .*\(.*conflicted\ copy.*\).*
    """,
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)


def is_ignored(name: str) -> bool:
    """Whether a search passes over a file or folder of this name."""
    return name in NEVER_RESULTS or _LEFTOVER.fullmatch(name.removesuffix(".gz")) is not None
