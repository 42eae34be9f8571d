"""Running git, and asking the user's checkout about its remotes without changing it."""

import errno
import os
import re
import subprocess
import tempfile
from collections.abc import Iterable, Mapping

from evalpress.errors import EvalpressError

Config = list[tuple[str, str]]

_URL_CREDENTIALS = re.compile(r"(?<=://)[^/\s]*@")
_LOOKS_LIKE_URL = re.compile(r"[:\\]|^[./~]")


class PublishError(EvalpressError):
    """A publish that was refused or that failed."""


class GitError(PublishError):
    """A git command that failed. The message is git's own."""


def git(
    *arguments: str, environment: Mapping[str, str] | None = None, stdin: Iterable[bytes] = (), folder: str = "."
) -> bytes:
    """Runs git and returns its output. Output goes to files, so that a long input cannot block on it."""
    environment = {**(os.environ if environment is None else environment), "LC_ALL": "C"}
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        try:
            process = subprocess.Popen(
                ["git", *arguments], stdin=subprocess.PIPE, stdout=output, stderr=errors, env=environment, cwd=folder
            )
        except FileNotFoundError:
            raise PublishError("git was not found. Install git 2.31 or newer, and put it on the PATH.") from None
        try:
            with process:
                assert process.stdin
                process.stdin.writelines(stdin)
        except OSError as error:
            # git has stopped reading, and its status says why. Windows calls that EINVAL.
            if error.errno not in (errno.EPIPE, errno.EINVAL) or not process.returncode:
                raise
        if process.wait():
            errors.seek(0)
            said = without_credentials(errors.read().decode(errors="replace")).strip()
            raise GitError(said or f"git {arguments[0]} was stopped (status {process.returncode}).")
        output.seek(0)
        return output.read()


def ask(*arguments: str, environment: Mapping[str, str] | None = None) -> str | None:
    """Git's one-line answer, or None if it has none or is not installed."""
    try:
        return os.fsdecode(git(*arguments, environment=environment)).removesuffix("\n")
    except PublishError:
        return None


def read_config(environment: Mapping[str, str] | None = None) -> Config:
    entries = os.fsdecode(git("config", "--list", "--null", environment=environment)).split("\0")[:-1]
    return [(key, value if has_value else "true") for key, has_value, value in (e.partition("\n") for e in entries)]


def current_branch() -> str | None:
    return ask("symbolic-ref", "--quiet", "--short", "HEAD")


def remote_config(remote: str) -> Config:
    """The `url` and other settings of a remote that is given by its name or its URL."""
    start = f"remote.{remote}."
    config = [(key.removeprefix(start), value) for key, value in read_config() if key.startswith(start)]
    if any(key == "url" for key, _ in config):
        return config
    if os.path.isdir(remote):
        return [("url", os.path.abspath(remote))]
    if _LOOKS_LIKE_URL.search(remote):
        return [("url", remote)]
    names = ask("remote")
    if names is None:
        raise PublishError("This folder is not in a git repository. Run this in one, or give --remote a URL.")
    known = f"it has {', '.join(names.split())}" if names else "it has none"
    raise PublishError(
        f'This repository has no remote named "{remote}" ({known}). '
        f"Add it with `git remote add {remote} URL`, or give --remote another name or a URL."
    )


def is_same_remote(one: str, other: str) -> bool:
    """Also where one is a name and the other a URL, or they differ in their protocol or credentials."""

    def place(remote: str) -> str:
        url = next(value for key, value in remote_config(remote) if key == "url").removeprefix("file://")
        if os.path.isdir(url):
            return os.path.realpath(url)
        host_and_path = re.sub(r"^(?:[\w+]+://)?(?:[^/]*@)?([^:/]+)(?::\d+/|[:/])/?", r"\1/", url)
        return host_and_path.lower().rstrip("/").removesuffix(".git")

    return place(one) == place(other)


def check_branch_name(name: str, flag: str) -> None:
    if name.startswith("-") or name == "HEAD" or ask("check-ref-format", f"refs/heads/{name}") is None:
        raise PublishError(f'{flag}: "{name}" cannot be the name of a git branch. Choose another.')
    if name == current_branch():
        raise PublishError(f'{flag}: "{name}" is the branch that you are on. Choose another, or switch away from it.')


def without_credentials(text: str) -> str:
    return _URL_CREDENTIALS.sub("", text)
