"""A site within a branch that may also hold other sites and other people's files."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from evalpress.errors import EvalpressError
from evalpress.format.links import share_path
from evalpress.git.git_program import PublishError
from evalpress.git.repository import Repository, Tree
from evalpress.settings.defaults import PublishSettings
from evalpress.wording import some
from site_builder.output.manifest import MANIFEST_FILE, read_manifest, read_recipe
from site_builder.packs.locator_index import site_locators
from site_builder.packs.pack_store import decode_pack
from site_builder.publishing.branch_change import BranchChange
from site_builder.publishing.site_url import clean_prefix, served_folder
from site_builder.shell.site_keys import OLD_PASSWORD_VARIABLE, KeyRecipe, SiteKeys, WrongPasswordError
from site_builder.shell.unwrapping import is_locked, keys_for, opened_pack, unwrapped
from site_builder.shell.wrapping import PlainSite

NO_JEKYLL, NOT_FOUND = ".nojekyll", "404.html"
PREVIEWS = "pr/"
"""The folder, within a site's own, that has one for each of its previews."""
_MARK_OF_OUR_404 = b'<a id="home"'
_JEKYLL_FILES = ("_config.yml", "index.md")
_FIRST_DEPTH = 4
_MASK_IN_A_KEY = "redacted"
_LINKED = re.compile(r"a/.+\.html|experiments/[^/]+/(index\.html|badge\.svg)|reports/[^/]+/index\.html")


@dataclass(frozen=True)
class SiteInTree:
    repository: Repository
    tree: Tree
    prefix: str
    passwords: Sequence[str] = ()
    """To try, if it is encrypted."""

    @cached_property
    def files(self) -> Tree:
        """Those that a build wrote, by their paths in the tree. Empty if there is no site."""
        paths = (self.prefix + name for name in sorted(read_manifest(self._read) or ()))
        return {path: self.tree[path] for path in paths if path in self.tree}

    @cached_property
    def recipe(self) -> KeyRecipe | None:
        """None unless it is encrypted."""
        return read_recipe(self._read)

    @cached_property
    def locators(self) -> set[str]:
        return site_locators(self._plain.read) if self.files else set()

    @property
    def addresses(self) -> set[str]:
        """Those that people link to, besides attempts."""
        return set(filter(_LINKED.fullmatch, self._plain.files))

    @property
    def opens(self) -> bool:
        """Whether it is encrypted, with one of the passwords."""
        return self._keys is not None

    @property
    def is_locked_against_us(self) -> bool:
        """False where the page that would tell is lost."""
        return is_locked(self._front_page) and not self.opens

    def contents(self) -> Iterator[Any]:
        """All that a visitor can read: each pack's value, and the text of each other file but our scripts."""
        names = [path.removeprefix(self.prefix) for path in self.files]
        names = [name for name in names if name.startswith("data/") or not (self.recipe or name.endswith(".js"))]
        entries = [self.files[self.prefix + name] for name in names]
        for name, data in zip(names, self.repository.read_each(entries), strict=True):
            if not name.startswith("data/"):
                yield data.decode(errors="replace")
            else:
                yield opened_pack(data, self._keys) if self._keys else decode_pack(data)

    @cached_property
    def _keys(self) -> SiteKeys | None:
        return keys_for(self._front_page, self.passwords) if self.recipe else None

    @cached_property
    def _front_page(self) -> bytes:
        return self._read("index.html") if f"{self.prefix}index.html" in self.tree else b""

    @cached_property
    def _plain(self) -> PlainSite:
        if self.recipe:
            return unwrapped(self._read, self.recipe, self.passwords)
        return PlainSite(self._read, {path.removeprefix(self.prefix) for path in self.files})

    def _read(self, name: str) -> bytes:
        if (entry := self.tree.get(self.prefix + name)) is None:
            raise FileNotFoundError(f"{self.prefix}{name} is missing.")
        return self.repository.read(entry)


class SiteBranch:
    """The branch as it was fetched."""

    def __init__(
        self, repository: Repository, tip: str | None, target: PublishSettings, passwords: Sequence[str]
    ) -> None:
        self._repository, self._name, self._tip = repository, target.branch, tip
        self._prefix, self._top = clean_prefix(target.prefix), served_folder(target)
        self._tree = repository.tree(tip)
        self.live = SiteInTree(repository, self._tree, self._prefix, passwords)

    @property
    def cname(self) -> bytes:
        return self._repository.read(entry) if (entry := self._tree.get(f"{self._top}CNAME")) else b""

    @property
    def is_private(self) -> bool:
        """Whether this site is encrypted or, where there is none yet, another on the branch."""
        if self.live.files:
            return self.live.recipe is not None
        return any(site.recipe for site in self.sites())

    def sites(self, passwords: Sequence[str] = ()) -> list[SiteInTree]:
        """All on the branch."""
        prefixes = (path.removesuffix(MANIFEST_FILE) for path in self._tree if path.rpartition("/")[2] == MANIFEST_FILE)
        return [SiteInTree(self._repository, self._tree, prefix, passwords) for prefix in prefixes]

    def previews(self, password: str | None) -> list[SiteInTree]:
        preview = re.compile(f"{re.escape(self._prefix + PREVIEWS)}[^/]+/")
        return [site for site in self.sites([password] if password else []) if preview.fullmatch(site.prefix)]

    def after(self, change: BranchChange) -> SiteInTree:
        return replace(self.live, tree=change.after)

    def change_to(self, site: Tree, dropped: Sequence[SiteInTree] = ()) -> BranchChange:
        """Puts `site` in place of the live one and the `dropped` ones. Raises if that would harm another's file."""
        files = dict(site)
        # These count only at the top, where they would switch off someone's Jekyll site or hide its own 404 page.
        for name in () if self._is_jekyll_site else (NO_JEKYLL, NOT_FOUND):
            is_theirs = self._top + name in self._tree and (self._prefix != self._top or name == NO_JEKYLL)
            if name == NOT_FOUND and self._is_top_404_of([self.live, *dropped]):
                is_theirs = False  # It holds the title of a site that goes.
            if own := files.get(self._prefix + name):
                files[self._top + name] = self._tree[self._top + name] if is_theirs else own
        if in_the_way := self._in_the_way(files):
            raise PublishError(
                f'The branch "{self._name}" holds files that evalpress did not write and that the site would replace '
                f"or hide: {some(in_the_way)}. Nothing was pushed. Put the site in a folder of its own with "
                "--prefix DIR, or on another branch with --branch NAME."
            )
        old = [path for each in (self.live, *dropped) for path in each.files]
        return BranchChange.replacing(self._name, self._tip, self._tree, old, files)

    def previous_site(self) -> tuple[str, Tree]:
        """The newest commit with a site other than the live one, and that site's files."""
        depth, seen = _FIRST_DEPTH, 1
        while self._tip and self.live.files:
            self._repository.fetch([self._name], depth)
            history = self._repository.history(self._tip)
            if len(history) <= seen:
                break
            for commit in history[seen:]:
                files = SiteInTree(self._repository, self._repository.tree(commit), self._prefix).files
                if files and files != self.live.files:
                    return commit, files
            depth, seen = depth * 4, len(history)
        place = f'{self._prefix} on the branch "{self._name}"' if self._prefix else f'the branch "{self._name}"'
        raise PublishError(f"There is no earlier site in {place} to go back to. Check --branch and --prefix.")

    def links_broken_by(self, change: BranchChange) -> list[str]:
        """Locators that would no longer open, then other addresses that would go."""
        new = self.after(change)
        try:
            lost = self.live.locators - new.locators
            gone = self.live.addresses - new.addresses - set(map(share_path, lost))
        except WrongPasswordError as error:
            raise UnreadableSiteError(
                f'Nothing was pushed, because the password does not open the site on "{self._name}". To change the '
                f"password, put the old one in {OLD_PASSWORD_VARIABLE}. If that is lost, give --allow-broken-links."
            ) from error
        except (EvalpressError, OSError, ValueError, KeyError) as error:
            raise UnreadableSiteError(
                f'The links of the site on "{self._name}" cannot be read, so they cannot be guarded: {error} '
                "Replace that site with --allow-broken-links."
            ) from error
        masked = [name for name in new.addresses - self.live.addresses if _MASK_IN_A_KEY in name]
        if masked and len(gone) <= len(masked):  # A secret in an id was masked, and that must not be held up.
            gone = set()
        if new.recipe:  # It can have no badges, and its 404 page leads from a share page to the attempt.
            gone = {name for name in gone if name.endswith("/index.html")}
        return [*sorted(lost), *sorted(gone)]

    def _is_top_404_of(self, sites: Sequence[SiteInTree]) -> bool:
        top = self._tree.get(self._top + NOT_FOUND)
        pages = (site.files.get(site.prefix + NOT_FOUND) for site in sites)
        return top is not None and self._top + MANIFEST_FILE not in self._tree and top in pages

    @property
    def _is_jekyll_site(self) -> bool:
        """Jekyll also makes a site of nothing but a README. A site at the top takes that one's place."""
        if self._top + NO_JEKYLL in self._tree:
            return False
        has_pages = self._prefix != self._top and any(
            path.startswith(self._top) and path.lower().endswith((".md", ".markdown")) for path in self._tree
        )
        return has_pages or any(self._top + name in self._tree for name in _JEKYLL_FILES)

    def _in_the_way(self, files: Tree) -> list[str]:
        others = self._tree.keys() - self.live.files.keys()
        if (page := self._top + NOT_FOUND) in others and _MARK_OF_OUR_404 in self._repository.read(self._tree[page]):
            others.remove(page)  # A site in a folder put it there.
        folders = {path[: slash.start()] for path in files for slash in re.finditer("/", path)}
        found = {path for path in others & files.keys() if self._tree[path].oid != files[path].oid}
        found |= others & folders
        found |= {path for path in others if any(path[: slash.start()] in files for slash in re.finditer("/", path))}
        if self._is_jekyll_site and self._prefix == self._top:
            found |= others.intersection(self._top + name for name in _JEKYLL_FILES)
        return sorted(found)


class UnreadableSiteError(PublishError):
    """A live site whose locators cannot be listed."""
