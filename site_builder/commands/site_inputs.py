"""What `build`, `view` and `publish` show, as results roots."""

import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from filelock import FileLock

from evalpress import terminal
from evalpress.cache_folders import own_folder
from evalpress.changes.curation.removals import markers_in
from evalpress.changes.state_folder import LOG
from evalpress.errors import EvalpressError
from evalpress.scratch import scratch_folder
from evalpress.settings import Settings
from evalpress.store.snapshot_search import discover
from evalpress.store.snapshots import Skipped, Snapshot
from site_builder.code_version import converter_version
from site_builder.output.manifest import MANIFEST_FILE
from site_builder.pages.site import SkippedInput

if TYPE_CHECKING:
    from converter.pipeline.conversion_report import ConversionReport
    from converter.pipeline.kept_runs import KeptRuns

_NO_RESULTS = (".md", ".toml", ".py", ".html")


class NoResultsError(EvalpressError):
    def __init__(self, places: Iterable[object]) -> None:
        names = ", ".join(map(str, places))
        super().__init__(f"No readable results in {names}. `evalpress formats` lists what is read.")


class SiteInputs(NamedTuple):
    roots: list[Path]
    unconverted: list[SkippedInput]


@contextmanager
def as_roots(
    paths: Sequence[Path], settings: Settings, workshop: Path | None = None, *, are_copied: bool = False
) -> Iterator[SiteInputs]:
    """Without `paths`: the settings' root, and what their inputs name. No root of the user's is changed.

    Converted runs are kept in the cache. Those of an encrypted site are kept only in a temporary `workshop`.
    Runs that `are_copied`, as to a results branch, need all their files. For a build, one file holds their attempts.
    """
    with scratch_folder() as scratch, ExitStack() as held:
        converter = _Converter(paths, settings, workshop or scratch, are_copied, held)
        if paths or not input_starts(settings):
            yield _from_paths(paths or [settings.root], scratch / "root", converter)
        else:
            yield _from_settings(scratch / "root", converter)


@dataclass
class _Converter:
    paths: Sequence[Path]
    settings: Settings
    workshop: Path
    are_copied: bool
    held: ExitStack
    """Until the site is built, no other command may change the kept runs."""

    def convert(self, paths: Sequence[Path], root: Path, **options: Any) -> "ConversionReport":
        from converter import convert

        with terminal.progress_bar("Converting") as progress:
            return convert(paths, root, progress=progress, settings=self.settings, kept=self._kept, **options)

    def roots_of(self, report: "ConversionReport") -> list[Path]:
        """Those that it wrote runs to."""
        are_kept = {os.path.isabs(each.path) for each in report.snapshots}
        return [root for root, is_kept in ((report.root, False), (self._kept.root, True)) if is_kept in are_kept]

    @cached_property
    def _kept(self) -> "KeptRuns":
        from converter.pipeline.kept_runs import KeptRuns

        identity = self.settings.root.resolve(), sorted(path.resolve() for path in self.paths)
        folder = self.held.enter_context(own_folder("conversions", identity))
        self.held.enter_context(FileLock(folder / "lock"))
        if self.settings.site.encrypt:
            shutil.rmtree(folder / "kept", ignore_errors=True)
            folder = self.workshop
        (home := folder / "kept" / ("whole" if self.are_copied else "bundled")).mkdir(parents=True, exist_ok=True)
        return KeptRuns(home, converter_version(), may_bundle=not self.are_copied)


def input_starts(settings: Settings) -> dict[str, Path | None]:
    """For each of the settings' patterns, the file or folder where it starts. None for a remote one."""
    if not settings.inputs:
        return {}
    from converter.inputs.path_patterns import PathPattern
    from converter.inputs.remote import is_remote

    texts = (os.path.expanduser(each.path) for each in settings.inputs if not each.skip)
    return {text: None if is_remote(text) else (settings.folder or Path()) / PathPattern(text).start for text in texts}


def _from_paths(paths: Sequence[Path], temporary: Path, converter: _Converter) -> SiteInputs:
    """Snapshots are read where they are. All else under the paths is converted."""
    found = {path: list(discover(path)) for path in paths}
    roots = [path for path in paths if any(isinstance(each, Snapshot) for each in found[path])]
    known = {_folder_of(each) for root in roots for each in found[root]}
    others = [path for path in paths if path not in roots or _holds_more(path, known)]
    if not others:
        return SiteInputs(roots, [])
    stored = [each for root in roots for each in found[root] if isinstance(each, Snapshot)]
    report = converter.convert(others, temporary, leave_out=known, beside=stored)
    # A folder of snapshots need hold nothing else, and that all folders hold nothing is said once.
    excused = roots if roots or report.snapshots else list(filter(Path.is_dir, paths))
    report.inputs = [each for each in report.inputs if each.format or Path(each.path) not in excused]
    unconverted = _tell(report) if report.inputs or not roots else []
    if not report.snapshots and not roots:
        raise NoResultsError(paths)
    return SiteInputs([*roots, *converter.roots_of(report)], unconverted)


def _from_settings(temporary: Path, converter: _Converter) -> SiteInputs:
    """The root as `evalpress convert` would leave it. Only a root whose own runs would change is copied."""
    root, starts = converter.settings.root, input_starts(converter.settings)
    found = list(discover(root)) if root.exists() else []
    stored = [each for each in found if isinstance(each, Snapshot)]
    roots = [root] if stored else []
    rehearsal = converter.convert((), root, dry_run=True) if root.exists() else None
    actions = {each.action for each in rehearsal.snapshots} if rehearsal else {"added"}
    if rehearsal and actions <= {"unchanged"} and not rehearsal.renamed:
        report = rehearsal
    elif rehearsal and ("replaced" in actions or rehearsal.renamed or markers_in(root)):
        for path in {*map(_folder_of, found), *(root.resolve() / marker for marker in markers_in(root))}:
            _copy(path, temporary / path.relative_to(root.resolve()))
        report = converter.convert((), temporary, leave_out=[root])
        roots = list(dict.fromkeys([temporary, *converter.roots_of(report)]))
        _copy(root / LOG, temporary / LOG)  # It tells the results branch what was undone.
    else:
        report = converter.convert((), temporary, leave_out=[root], beside=stored)
        roots += converter.roots_of(report)
    # A checkout may have the root or the results branch, and not the logs.
    absent = {text for text, start in starts.items() if start and not start.exists()}
    report.inputs = [each for each in report.inputs if each.format or each.path not in absent]
    report.warnings += (f'The input "{text}" is left out, since there is no {starts[text]}.' for text in sorted(absent))
    unconverted = _tell(report)
    if not roots:
        raise NoResultsError([root, *starts])
    return SiteInputs(roots, unconverted)


def _tell(report: "ConversionReport") -> list[SkippedInput]:
    """Prints the problems, and returns the inputs that failed."""
    from converter.commands.conversion_output import print_problems

    print_problems(report)
    failed = (each for each in report.inputs if each.error)
    return [SkippedInput(Path(each.path).name, "malformed", "it could not be converted") for each in failed]


def _folder_of(found: Snapshot | Skipped) -> Path:
    return found.path.parent if found.path.is_file() else found.path


def _copy(source: Path, target: Path) -> None:
    if source.is_dir():
        shutil.copytree(source, target, symlinks=True, dirs_exist_ok=True)
    elif source.exists():
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, target)


def _holds_more(path: Path, known: set[Path]) -> bool:
    """Whether a file outside the `known` folders could be a harness's. Our own sites become known on the way."""
    has_more = False
    for name, folders, files in os.walk(path.resolve()):
        if MANIFEST_FILE in files:
            known.add(Path(name))
        if Path(name) in known:
            folders.clear()
            continue
        folders[:] = [each for each in folders if not each.startswith(".") and each != "node_modules"]
        has_more = has_more or any(not file.startswith(".") and not file.endswith(_NO_RESULTS) for file in files)
    return has_more
