"""A scratch repository in which commits for the remote are made, so that the user's checkout is only ever read."""

import hashlib
import io
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from evalpress.files import read_bytes
from evalpress.git.git_program import Config, GitError, PublishError, ask, git, read_config, remote_config
from evalpress.git.git_program import without_credentials as shown

_REMOTE = "evalpress-target"
_FILE_MODE = "100644"
_READ_AT_ONCE = 200
# What it takes to reach the remote as the checkout would: actions/checkout keeps its token in an http.* setting.
_BORROWED = re.compile(
    r"(http|credential|url|ssh|protocol|user|author|committer)\.|core\.(sshcommand|askpass|gitproxy)$"
)
_BORROWED_OF_REMOTE = ("url", "pushurl", "proxy", "proxyauthmethod", "receivepack", "uploadpack")
_OWN_CONFIG = [
    ("core.symlinks", "false"),
    ("core.longpaths", "true"),
    ("core.ignorecase", "false"),
    ("core.fsmonitor", "false"),
    ("fetch.unpackLimit", "1"),
    ("gc.auto", "0"),
    ("maintenance.auto", "false"),
    ("user.useConfigOnly", "true"),  # Or git would make an identity of this machine's user and host names.
]
_FALLBACK_IDENTITY = {"GIT_COMMITTER_NAME": "evalpress", "GIT_COMMITTER_EMAIL": "evalpress@users.noreply.invalid"}


class TreeEntry(NamedTuple):
    """A file in a tree."""

    oid: str
    size: int
    mode: str = _FILE_MODE
    source: Path | None = None
    """Where its content is, if the repository may not have it yet."""


Tree = dict[str, TreeEntry]
Tips = dict[str, str | None]
"""Each branch's commit; None for a branch that does not exist."""


class Repository:
    def __init__(self, folder: Path, remote: str) -> None:
        self.remote = shown(remote)
        """As it may be printed."""
        of_remote = [
            (f"remote.{_REMOTE}.{key}", value) for key, value in remote_config(remote) if key in _BORROWED_OF_REMOTE
        ]
        self._folder = folder
        self._checkout = ask("rev-parse", "--show-toplevel") or "."
        self._object_format = ask("rev-parse", "--show-object-format") or "sha1"
        local = set(git("rev-parse", "--local-env-vars").decode().split()) - {
            "GIT_CONFIG_COUNT",
            "GIT_CONFIG_PARAMETERS",
        }
        self._environment = {name: value for name, value in os.environ.items() if name not in local}
        self._environment["GIT_DIR"] = str(folder)
        self._git("init", "--quiet", "--bare", "--template=", f"--object-format={self._object_format}")
        (folder / "info").mkdir(exist_ok=True)
        (folder / "info/attributes").write_text("* -text -filter -ident -working-tree-encoding\n")
        seen = read_config(self._environment)
        borrowed = [entry for entry in read_config() if _BORROWED.match(entry[0]) and entry not in seen]
        self._configure([*borrowed, *of_remote, *_OWN_CONFIG])

    def remote_tips(self, branches: Sequence[str]) -> Tips:
        listing = self._reach("ls-remote", _REMOTE, *(f"refs/heads/{branch}" for branch in branches))
        tips = {ref: oid for oid, ref in (line.split("\t") for line in os.fsdecode(listing).split("\n") if line)}
        return {branch: tips.get(f"refs/heads/{branch}") for branch in branches}

    def fetch(self, branches: Sequence[str], depth: int = 1) -> Tips:
        """Fetches the newest commits of those branches that exist."""
        tips = self.remote_tips(branches)
        refs = {branch: f"refs/fetched/{index}" for index, branch in enumerate(branches) if tips[branch]}
        if refs:
            refspecs = (f"+refs/heads/{branch}:{ref}" for branch, ref in refs.items())
            self._reach(
                "fetch", "--quiet", "--no-tags", "--no-recurse-submodules", f"--depth={depth}", _REMOTE, *refspecs
            )
        return tips | {branch: self._git("rev-parse", ref).decode().strip() for branch, ref in refs.items()}

    def push(self, commits: Mapping[str, str]) -> None:
        """Moves every branch forward or none. A remote that cannot do that gets them one by one, in order."""
        refspecs = [f"{commit}:refs/heads/{branch}" for branch, commit in commits.items()]
        push = ("push", "--quiet", "--no-follow-tags", "--recurse-submodules=no")
        try:
            self._git(*push, "--atomic", _REMOTE, *refspecs)
        except GitError as error:
            if "does not support --atomic" not in str(error):
                raise
            for refspec in refspecs:
                self._git(*push, _REMOTE, refspec)

    def history(self, commit: str) -> list[str]:
        """The commit and its first parents, as far as they were fetched."""
        return self._git("rev-list", "--first-parent", commit).decode().split()

    def tree(self, commit: str | None) -> Tree:
        listing = self._git("ls-tree", "-r", "-l", "-z", "--full-tree", commit) if commit else b""
        tree = {}
        for line in os.fsdecode(listing).split("\0")[:-1]:
            facts, path = line.split("\t", 1)
            mode, _, oid, size = facts.split()
            tree[path] = TreeEntry(oid, int(size) if size.isdigit() else 0, mode)
        return tree

    def read(self, entry: TreeEntry) -> bytes:
        return read_bytes(entry.source) if entry.source else self._git("cat-file", "blob", entry.oid)

    def read_each(self, entries: Sequence[TreeEntry]) -> Iterator[bytes]:
        """Of files that were fetched. One git process reads many."""
        for first in range(0, len(entries), _READ_AT_ONCE):
            batch = entries[first : first + _READ_AT_ONCE]
            output = io.BytesIO(self._git("cat-file", "--batch", stdin=(f"{each.oid}\n".encode() for each in batch)))
            for entry in batch:
                output.readline()
                yield output.read(entry.size + 1)[:-1]

    def check_out(self, commit: str, folder: Path) -> None:
        (self._folder / "index").unlink(missing_ok=True)
        self._git(f"--work-tree={folder}", "read-tree", "--reset", "-u", "--no-sparse-checkout", commit)

    def entry_for(self, file: Path) -> TreeEntry:
        data = read_bytes(file)
        digest = hashlib.new(self._object_format, b"blob %d\0" % len(data), usedforsecurity=False)
        digest.update(data)
        return TreeEntry(digest.hexdigest(), len(data), source=file)

    def commit(self, parent: str | None, written: Tree, removed: Iterable[str], message: str) -> str:
        self._git(
            "fast-import", "--quiet", "--force", "--done", stdin=self._commit_stream(parent, written, removed, message)
        )
        return self._git("rev-parse", "refs/made").decode().strip()

    def _commit_stream(
        self, parent: str | None, written: Tree, removed: Iterable[str], message: str
    ) -> Iterator[bytes]:
        identity = ask("var", "GIT_COMMITTER_IDENT", environment=self._environment) or ask(
            "var", "GIT_COMMITTER_IDENT", environment=self._environment | _FALLBACK_IDENTITY
        )
        yield os.fsencode(f"reset refs/made\ncommit refs/made\ncommitter {identity}\n")
        yield _data(message.encode(errors="replace"))
        if parent:
            yield f"from {parent}\n".encode()
        for path in removed:
            yield b"D %s\n" % _quoted(path)
        for path, entry in written.items():
            yield b"M %s %s %s\n" % (
                entry.mode.encode(),
                b"inline" if entry.source else entry.oid.encode(),
                _quoted(path),
            )
            if entry.source:
                yield _data(read_bytes(entry.source))
        yield b"done\n"

    def _configure(self, config: Config) -> None:
        """Through the environment, which keeps credentials off the disk and off the command line."""
        first = int(self._environment.get("GIT_CONFIG_COUNT") or 0)
        for index, (key, value) in enumerate(config, first):
            self._environment |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": value}
        self._environment["GIT_CONFIG_COUNT"] = str(first + len(config))

    def _reach(self, *arguments: str) -> bytes:
        try:
            return self._git(*arguments)
        except GitError as error:
            raise PublishError(
                f'The remote "{self.remote}" cannot be read. Check its URL and your access to it. git said:\n{error}'
            ) from error

    def _git(self, *arguments: str, stdin: Iterable[bytes] = ()) -> bytes:
        # A remote's relative path counts from the top of the checkout.
        return git(*arguments, environment=self._environment, stdin=stdin, folder=self._checkout)


def _data(content: bytes) -> bytes:
    return b"data %d\n%s\n" % (len(content), content)


def _quoted(path: str) -> bytes:
    return b'"%s"' % re.sub(rb'["\\\n]', lambda match: b"\\%03o" % match[0][0], os.fsencode(path))
