"""An encrypted site and a single file are both made from a plain site. Of an encrypted one, no plain copy stays."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path

from filelock import FileLock

from evalpress.cache_folders import own_folder
from evalpress.errors import EvalpressError
from evalpress.files import read_bytes, write_atomically
from evalpress.scratch import scratch_folder
from evalpress.settings import Settings
from site_builder.output.build_cache import locked_cache
from site_builder.output.build_report import BuildReport
from site_builder.output.manifest import MANIFEST_FILE, read_recipe
from site_builder.output.site_folder import SiteFolder
from site_builder.shell.site_keys import OLD_PASSWORD_VARIABLE, PASSWORD_VARIABLE, KeyRecipe, keys_of, passwords_in
from site_builder.shell.unwrapping import is_locked, keys_for
from site_builder.shell.wrapping import PlainSite, Wrapping

BuildPlain = Callable[..., BuildReport]
"""Like `build_site`, with its roots given."""
_MARK_OF_OUR_FILE = b'id="shell-settings"'


def keep_lock(output: Path, password: str | None) -> None:
    """Raises if a build with that password would take the lock off the site or file, or change it by a typing error."""
    page = output / "index.html" if output.is_dir() else output
    try:
        content = read_bytes(page)
        if not is_locked(content):
            return
        if password and keys_for(content, [password, *passwords_in(PASSWORD_VARIABLE, OLD_PASSWORD_VARIABLE)]):
            return
    except (FileNotFoundError, ValueError, KeyError):  # Nobody can open it as it is.
        return
    if password is None:
        raise EvalpressError(f"{output} is encrypted. Give --encrypt to keep it so, or else --no-encrypt.")
    raise EvalpressError(
        f"The password does not open {output}, so it was left as it is. To change the password, put the old one in "
        f"{OLD_PASSWORD_VARIABLE}. If that is lost, delete {output} first."
    )


def build_encrypted(
    build: BuildPlain, output: Path, settings: Settings, password: str, recipe: KeyRecipe | None, workshop: Path | None
) -> BuildReport:
    """Without a `recipe`, that of the site in `output` is kept."""
    folder = SiteFolder(output.resolve())
    with _without_plain_copy(folder.path, workshop) as home:
        report, site = _plain_site(partial(build, workshop=home), home, settings)
        recipe = recipe or read_recipe(lambda name: read_bytes(folder.path / name)) or KeyRecipe.fresh()
        folder.discard_staged()
        try:
            files = Wrapping(site, keys_of(password, recipe)).add_folder(folder, folder.has) | {MANIFEST_FILE}
            folder.commit(files, recipe)
        finally:
            folder.discard_staged()
    return replace(report, output=folder.path, files=frozenset(files))


def build_one_file(
    build: BuildPlain,
    output: Path,
    settings: Settings,
    password: str | None,
    *,
    route: str,
    check: Callable[[int], list[str]],
) -> BuildReport:
    """`check` takes the file's size before it is made, and raises or gives warnings."""
    if output.is_dir() or (output.is_file() and _MARK_OF_OUR_FILE not in read_bytes(output)):
        raise EvalpressError(
            f"{output} is in the way, and is no report that evalpress wrote. Name another file with -o."
        )
    with (_without_plain_copy if password else _lasting_home)(output.resolve()) as home:
        report, site = _plain_site(partial(build, workshop=home), home, settings)
        warnings = check(sum((report.output / name).stat().st_size for name in site.named("data/", ".js")))
        content = Wrapping(site, keys_of(password, KeyRecipe.fresh()) if password else None, route).one_file()
    output.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(output, content)
    return replace(
        report, output=output.resolve(), files=frozenset([output.name]), warnings=[*report.warnings, *warnings]
    )


@contextmanager
def _lasting_home(output: Path) -> Iterator[Path]:
    with own_folder("plain-sites", str(output)) as home, FileLock(home / "lock"):
        yield home


@contextmanager
def _without_plain_copy(output: Path, workshop: Path | None = None) -> Iterator[Path]:
    """A temporary folder. What earlier builds of `output` left in the cache goes."""
    with locked_cache(output, is_kept=True) as own:
        own.empty()
        with own_folder("plain-sites", str(output)) as home:
            with locked_cache(home.resolve() / "site", is_kept=True) as of_plain_site:
                of_plain_site.empty()
            shutil.rmtree(home, ignore_errors=True)
        with nullcontext(workshop) if workshop else scratch_folder() as scratch:
            yield scratch


def _plain_site(build: BuildPlain, home: Path, settings: Settings) -> tuple[BuildReport, PlainSite]:
    report = build(home / "site", replace(settings, site=replace(settings.site, encrypt=False, share_pages=False)))
    if settings.site.share_pages:
        report.warnings.append("An encrypted site or a single file has no share pages, so they were left out.")
    return report, PlainSite(lambda name: read_bytes(report.output / name), report.files)
