"""Turns a built site's pages into packs, and writes the one page that opens them."""

import base64
import re
from collections.abc import Callable, Iterator, Set
from dataclasses import dataclass
from functools import partial
from typing import Any

from evalpress import jsonio
from evalpress.browser_json import to_json
from evalpress.errors import EvalpressError
from site_builder.interfaces import SiteFiles
from site_builder.packs.pack_store import PackStore, content_name, pack_bytes, pack_file, pack_script
from site_builder.pages.latest import LATEST_FILE
from site_builder.pages.rendering import TEMPLATES, render
from site_builder.pages.scripts import join_modules
from site_builder.shell.site_keys import SiteKeys

START_NAME = "start"
"""Under which the record that leads to all else is sealed."""
_FIRST_SCRIPT = re.compile(rb'<script src="(assets/\w+\.js)"')


@dataclass(frozen=True)
class PlainSite:
    read: Callable[[str], bytes]
    files: Set[str]

    def named(self, folder: str, suffix: str) -> list[str]:
        return sorted(name for name in self.files if name.startswith(folder) and name.endswith(suffix))


class _Loose(dict[str, bytes]):
    """Files in memory."""

    def add(self, name: str, data: bytes) -> str:
        self[name] = data
        return name

    def has(self, name: str) -> bool:
        return name in self

    def read(self, name: str) -> bytes:
        return self[name]


class Wrapping:
    """Without keys, nothing is encrypted."""

    def __init__(self, site: PlainSite, keys: SiteKeys | None, route: str = "") -> None:
        """`route` is where the site opens."""
        self._site, self._keys, self._loose = site, keys, _Loose()
        store = PackStore(self._loose)

        def add_text(name: str) -> str:
            return store.add(to_json(site.read(name).decode()))

        pages = {name: add_text(name) for name in site.named("", ".html") if name != "404.html" and name[:2] != "a/"}
        self._start = {
            "overview": pages["index.html"],
            "pages": store.add(to_json(pages)),
            "style": add_text(site.named("assets/", ".css")[0]),  # It holds the user's own style sheets.
            "route": route,
        }

    def add_folder(self, folder: SiteFiles, has_already: Callable[[str], bool]) -> set[str]:
        """A pack's name stands for its content and its key, so one that the folder has is not sealed again."""
        keys = self._keys
        assert keys
        files = {folder.add(name, self._site.read(name)) for name in self._site.named("assets/", ".js")}
        for name, read in self._packs():
            files.add(sealed := pack_file(keys.name_of(name)))
            if not has_already(sealed):
                folder.add(sealed, pack_script(self._payload(name, read())))
        (script,) = join_modules(TEMPLATES / "js", partial(_add_script, folder), main="shell/unlock.js")
        settings = {**self._settings(), "stamp": keys.name_of(repr(self._start))[:12]}
        others = {
            "index.html": render(None, "shell.html", settings=settings, script_file=script, scripts={}, packs={}),
            "404.html": render(None, "404.html", site=None),
            LATEST_FILE: pack_script(settings["stamp"]),
            ".nojekyll": b"",
        }
        return files | {script, *(folder.add(name, data) for name, data in others.items())}

    def one_file(self) -> bytes:
        own = _Loose()
        (script,) = join_modules(TEMPLATES / "js", partial(_add_script, own), main="shell/unlock.js")
        scripts = {name: self._site.read(name).decode() for name in self._site.named("assets/", ".js")}
        packs = {
            pack_file(self._keys.name_of(name)) if self._keys else name: self._payload(name, read())
            for name, read in self._packs()
        }
        context = {"script_file": None, "script": own[script].decode(), "scripts": scripts, "packs": packs}
        return render(None, "shell.html", settings=self._settings(), **context)

    def _packs(self) -> Iterator[tuple[str, Callable[[], bytes]]]:
        yield from ((name, partial(self._loose.read, name)) for name in sorted(self._loose))
        yield from ((name, partial(self._site.read, name)) for name in self._site.named("data/", ".js"))

    def _payload(self, name: str, script: bytes) -> str:
        return self._encoded(name, pack_bytes(script))

    def _encoded(self, name: str, data: bytes) -> str:
        return base64.b64encode(self._keys.seal(name, data) if self._keys else data).decode()

    def _settings(self) -> dict[str, Any]:
        first = _FIRST_SCRIPT.search(self._site.read("index.html"))
        if first is None:
            raise EvalpressError("The site's index.html loads no script. Keep the head of base.html in its templates.")
        lock = self._keys and {**self._keys.recipe._asdict(), "check": self._keys.check}
        return {
            "lock": lock,
            "script": first[1].decode(),
            "start": self._encoded(START_NAME, jsonio.dumps(self._start)),
        }


def _add_script(folder: SiteFiles, content: bytes) -> str:
    return folder.add(f"assets/{content_name(content)}.js", content)
