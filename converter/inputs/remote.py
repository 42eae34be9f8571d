"""Inputs in buckets and on the web. They are mirrored into the user's cache, and then read like any other."""

import filecmp
import hashlib
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import datetime
from email.utils import parsedate_to_datetime
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from converter.inputs.ignored_names import NEVER_RESULTS, is_ignored
from converter.inputs.input_error import InputError
from evalpress import jsonio
from evalpress.cache_folders import own_folder
from evalpress.files import TEMPORARY_SUFFIX, cache_folder, write_atomically

_PACKAGES = {
    "s3": "s3fs", "gs": "gcsfs", "gcs": "gcsfs", "hf": "fsspec huggingface-hub", "http": "fsspec aiohttp",
    "https": "fsspec aiohttp",
}  # fmt: skip
_URL = re.compile(rf"({'|'.join(_PACKAGES)})://", re.IGNORECASE)
_DEEPEST_FOLDER = 20
_REQUESTS_AT_ONCE = 8
_VERSION_KEYS = ("ETag", "etag", "generation", "blob_id", "Content-MD5")
_TIME_KEYS = ("LastModified", "mtime", "updated", "Last-Modified")

Info = Mapping[str, Any]


def is_remote(name: object) -> bool:
    return isinstance(name, str) and _URL.match(name) is not None


def public_name(url: str) -> str:
    """Without a password, or the query that signs it."""
    name = re.sub(r"(?<=://)[^/?]*@", "", url, count=1)
    return name.partition("?")[0] if _is_web(url) else name


def _is_web(url: str) -> bool:
    return url.lower().startswith(("http://", "https://"))


def _digest(url: str) -> str:
    """Stands for the address in the cache. Its query may choose the content, and its password may be easy to guess."""
    return hashlib.sha256(ascii(re.sub(r"(://[^/?:]*):[^/?]*@", r"\1@", url, count=1)).encode()).hexdigest()


def mirrored(url: str, scratch: Path) -> Path:
    """A local copy of the file, the folder or the pattern's matches. Files that have not changed are not fetched again.

    The copy's path ends as the URL does, since a date or a step may be read from it.
    """
    name = public_name(url)
    try:
        import fsspec

        system, path = fsspec.core.url_to_fs(url)
    except ImportError as error:
        packages = _PACKAGES[url.partition(":")[0].lower()]
        raise InputError(f"{name}: reading this needs more packages. Run `pip install {packages}`.") from error
    with own_folder("remote", _digest(url)) as cached:
        home = cached if cached.is_relative_to(cache_folder()) else scratch
    try:
        return _mirror(system, path, home)
    except Exception as error:  # Each service's library has errors of its own.
        raise InputError(f"{name}: {_why(error)}") from error


def _why(error: BaseException) -> str:
    if isinstance(error, FileNotFoundError) and _is_web(str(error)):  # fsspec says so of whatever went wrong.
        error = error.__cause__ or error
    status = getattr(error, "status", None)
    if isinstance(error, FileNotFoundError) or status in (404, 410):
        return "there is no such file or folder."
    if isinstance(status, int) and status >= 400:
        from http import HTTPStatus  # Slow to import.

        answer = " ".join([f"the server answered {status}", *(each.phrase for each in HTTPStatus if each == status)])
        if status in (401, 403, 407):
            return f"{answer}. Check your credentials, and that a signed address has not expired."
        return f"{answer}. {'Try again later' if status >= 500 or status in (408, 429) else 'Check the address'}."
    cause = re.sub(r"\w+://\S+", lambda url: public_name(url[0]), str(error)) or type(error).__name__
    return f"it cannot be read ({cause:.300}). Check the address and your credentials."


def _mirror(system: Any, path: str, home: Path) -> Path:
    top, files = _listed(system, path)
    versions_file, folder = home / "versions.json", home / "files"
    known: dict[str, str] = {}
    with suppress(OSError, ValueError):
        known = jsonio.loads(versions_file.read_bytes())
    wanted = {file: (name, files[name]) for name, file in _places(folder, files).items()}
    keys = {file: _digest(f"{name} {file}") for file, (name, _) in wanted.items()}
    stale = {
        file: each
        for file, each in wanted.items()
        if not (file.exists() and known.get(keys[file], 0) == _version(each[1]))
    }
    for file in stale:
        file.parent.mkdir(parents=True, exist_ok=True)
    if stale:
        system.get([name for name, _ in stale.values()], [f"{file}{TEMPORARY_SUFFIX}" for file in stale])
    for file, (_, info) in stale.items():
        fetched = Path(f"{file}{TEMPORARY_SUFFIX}")
        if file.exists() and filecmp.cmp(fetched, file, shallow=False):
            fetched.unlink()  # Where the server gives no time, the first download's stands.
        else:
            fetched.replace(file)
        for modified in _modified(info):
            os.utime(file, (modified, modified))
    for file in [each for each in folder.rglob("*") if each.is_file() and each not in wanted]:
        file.unlink()
    versions = {keys[file]: version for file, (_, info) in wanted.items() if (version := _version(info))}
    write_atomically(versions_file, jsonio.dumps(versions))
    return _local(folder, top)


def _listed(system: Any, path: str) -> tuple[str, dict[str, Info]]:
    """What the input stands for, and its files. On the web, a folder is a page of links whose address ends with `/`."""
    is_web, is_pattern = _is_web(path), "*" in public_name(path)
    if not is_pattern and (not path.endswith("/") if is_web else system.isfile(path)):
        return path, {path: system.info(path)}
    top = path[: path.rindex("/", 0, path.index("*"))] if is_pattern else path
    if is_web:
        names = list(filter(_may_hold_results, _matching_links(system, top, path if is_pattern else f"{path}**")))
        with ThreadPoolExecutor(_REQUESTS_AT_ONCE) as pool:  # A page of links gives no times or versions.
            files = dict(zip(names, pool.map(system.info, names), strict=True))
    else:
        found = system.glob(path, detail=True) if is_pattern else system.find(path, detail=True)
        files = {name: info for name, info in found.items() if info.get("type") == "file" and _may_hold_results(name)}
    if not files:
        raise FileNotFoundError(path)
    return top, files


def _may_hold_results(name: str) -> bool:
    """Other folders are left to the search, since those of a root are named after ids."""
    is_folder = public_name(name).endswith("/")
    return not is_folder and NEVER_RESULTS.isdisjoint(name.split("/")) and not is_ignored(_local(Path(), name).name)


def _matching_links(system: Any, top: str, pattern: str) -> Iterator[str]:
    from fsspec.utils import glob_translate

    folder = f"{top.removesuffix('/')}/"
    below = pattern.removeprefix(folder)
    wanted = re.compile(glob_translate(below))
    for link in _links(system, folder, _DEEPEST_FOLDER if "**" in below else below.count("/")):
        if wanted.match(link.removeprefix(folder).partition("?")[0]):
            yield link


def _links(system: Any, folder: str, depth: int) -> Iterator[str]:
    """To the files below a folder. A listing also links to its parent, to itself in another order, and to its admin."""
    links = {link.partition("#")[0] for link in system.ls(folder, detail=False)}
    for link in sorted({link.replace("/./", "/") for link in links if not link.startswith(f"{folder}mailto:")}):
        path = link.partition("?")[0]
        below = path.partition("://")[2].removeprefix(folder.partition("://")[2])
        if not below or ".." in below.split("/"):
            continue
        if not path.endswith("/"):
            yield link
        elif depth and link == path and NEVER_RESULTS.isdisjoint(below.split("/")):
            yield from _links(system, link, depth - 1)


def _places(folder: Path, names: Iterable[str]) -> dict[str, Path]:
    """Links that would share a file, as those that differ only in their query, each get a folder for it."""
    usual = {name: _local(folder, name) for name in sorted(names)}
    uses, seen, places = Counter(usual.values()), Counter[Path](), {}
    for name, file in usual.items():
        seen[file] += 1
        places[name] = file if uses[file] == 1 else file.parent / f"link-{seen[file]}" / file.name
    return places


def _local(folder: Path, name: str) -> Path:
    """An object's name may be anything, and must not lead out of the folder."""
    name = unquote(public_name(name)).partition("://")[2] if _is_web(name) else name
    parts = (re.sub(r'^\.\.$|[\\:*?"<>|\0]', "_", part) for part in name.split("/"))
    return folder.joinpath(*parts)


def _version(info: Info) -> str | None:
    marks = [str(info[key]) for key in (*_VERSION_KEYS, *_TIME_KEYS) if info.get(key)]
    return " ".join([*marks, str(info.get("size"))]) if marks else None


def _modified(info: Info) -> Iterator[float]:
    """An undated run starts at its file's time, which must not be that of the download."""
    value = next((info[key] for key in _TIME_KEYS if info.get(key)), None)
    with suppress(TypeError, ValueError):
        if isinstance(value, str):
            value = datetime.fromisoformat(value) if value[0].isdigit() else parsedate_to_datetime(value)
        yield value.timestamp() if isinstance(value, datetime) else float(value)  # type: ignore[arg-type]
