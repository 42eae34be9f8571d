"""The list, kept in every site, of the files that a build wrote. Nothing else is ever replaced or deleted."""

import re
from collections.abc import Callable, Iterable
from pathlib import PureWindowsPath

from evalpress import jsonio
from evalpress.errors import EvalpressError
from evalpress.fields import mapping
from site_builder.shell.site_keys import KeyRecipe, checked_recipe

MANIFEST_FILE = "evalpress-site.json"
_VERSION = 1
_USUAL_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)*")


def encode_manifest(files: Iterable[str], recipe: KeyRecipe | None = None) -> bytes:
    encryption = {"encryption": recipe._asdict()} if recipe else {}
    return jsonio.dumps({"version": _VERSION, **encryption, "files": sorted({*files, MANIFEST_FILE})}, indent=True)


def read_recipe(read: Callable[[str], bytes]) -> KeyRecipe | None:
    """None where there is no site, or a plain one."""
    found = None if read_manifest(read) is None else jsonio.loads(read(MANIFEST_FILE)).get("encryption")
    try:
        return None if found is None else checked_recipe(mapping(found))
    except ValueError as error:
        raise _damaged(error) from None


def read_manifest(read: Callable[[str], bytes]) -> set[str] | None:
    """The site's files, the manifest among them; None where there is no site. `read` takes a site-relative path."""
    try:
        manifest = jsonio.loads(read(MANIFEST_FILE))
        if manifest["version"] > _VERSION:
            raise EvalpressError(f"{MANIFEST_FILE} was written by a newer evalpress. Upgrade, and build again.")
        files = manifest["files"]
        if not isinstance(files, list) or not all(map(_stays_inside, files)):
            raise ValueError("it names a file outside the site")
    except FileNotFoundError:
        return None
    except (ValueError, KeyError, TypeError) as error:
        raise _damaged(error) from None
    return set(files)


def _damaged(error: Exception) -> EvalpressError:
    return EvalpressError(f"{MANIFEST_FILE} is damaged: {error}. Delete that site, or use another folder.")


def _stays_inside(name: str) -> bool:
    if _USUAL_NAME.fullmatch(name):  # A site may have a million, and a path is slow to make.
        return True
    path = PureWindowsPath(name)  # The stricter reading: it knows both kinds of slash, and drives.
    return bool(path.parts) and not path.anchor and not {"..", ".git"} & set(path.parts)
