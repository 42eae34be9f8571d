"""Reads an encrypted site as the plain one that it was made from."""

import base64
import gzip
import re
from collections.abc import Callable, Iterable
from typing import Any

from evalpress import jsonio
from evalpress.errors import EvalpressError
from site_builder.packs.pack_store import content_name, decode_pack, pack_bytes, pack_file, pack_script
from site_builder.shell.site_keys import KeyRecipe, SiteKeys, WrongPasswordError, checked_recipe, keys_of
from site_builder.shell.wrapping import START_NAME, PlainSite

_SETTINGS = re.compile(rb'<script type="application/json" id="shell-settings">(.*?)</script>', re.DOTALL)


def is_locked(page: bytes) -> bool:
    """Whether it is the page that unlocks a site, or an encrypted single file."""
    return _lock_in(page) is not None


def keys_for(page: bytes, passwords: Iterable[str]) -> SiteKeys | None:
    """Those of the first password that unlocks the page."""
    if (lock := _lock_in(page)) is None:
        return None
    tried = (keys_of(password, checked_recipe(lock)) for password in passwords)
    return next((each for each in tried if each.check == lock["check"]), None)


def opened_pack(script: bytes, keys: SiteKeys) -> Any:
    """Any pack of a site. Its name, which authenticates it, follows from its content."""
    sealed = pack_bytes(script)
    return jsonio.loads(gzip.decompress(keys.open(pack_file(content_name(keys.peek(sealed))), sealed)))


def _lock_in(page: bytes) -> dict[str, Any] | None:
    found = _SETTINGS.search(page)
    return jsonio.loads(found[1]).get("lock") if found else None


def unwrapped(read: Callable[[str], bytes], recipe: KeyRecipe, passwords: Iterable[str]) -> PlainSite:
    """With the first password that opens it. Its `files` are only its pages."""
    if not (found := _SETTINGS.search(read("index.html"))):
        raise EvalpressError("Its index.html is not the page that unlocks it.")
    settings = jsonio.loads(found[1])
    tried = (keys_of(password, recipe) for password in passwords)
    if not (keys := next((each for each in tried if each.check == settings["lock"]["check"]), None)):
        raise WrongPasswordError("The password does not open it.")

    def read_pack(name: str) -> bytes:
        return pack_script(base64.b64encode(keys.open(name, pack_bytes(read(pack_file(keys.name_of(name)))))).decode())

    start = jsonio.loads(keys.open(START_NAME, base64.b64decode(settings["start"])))
    pages: dict[str, str] = decode_pack(read_pack(pack_file(start["pages"])))

    def read_plain(name: str) -> bytes:
        return decode_pack(read_pack(pack_file(pages[name]))).encode() if name in pages else read_pack(name)

    return PlainSite(read_plain, pages.keys())
