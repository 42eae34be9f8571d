"""The paths that `build`, `view` and `publish` are given, as results roots."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from evalpress import terminal
from evalpress.errors import EvalpressError
from evalpress.scratch import scratch_folder
from evalpress.store.snapshot_search import discover
from evalpress.store.snapshots import Snapshot
from site_builder.output.manifest import MANIFEST_FILE
from site_builder.pages.site import SkippedInput

_NO_RESULTS = (".md", ".toml", ".py", ".html")


class SiteInputs(NamedTuple):
    roots: list[Path]
    unconverted: list[SkippedInput]


@contextmanager
def as_roots(paths: Sequence[Path]) -> Iterator[SiteInputs]:
    """Snapshots are read where they are. All else under the paths is converted into a temporary root."""
    found = {path: list(discover(path)) for path in paths}
    roots = [path for path in paths if any(isinstance(each, Snapshot) for each in found[path])]
    known = {each.path.parent if each.path.is_file() else each.path for root in roots for each in found[root]}
    others = [path for path in paths if path not in roots or _holds_more(path, known)]
    if not others:
        yield SiteInputs(roots, [])
        return
    from converter import convert
    from converter.commands.conversion_output import print_problems

    with scratch_folder() as scratch:
        stored = [each for root in roots for each in found[root] if isinstance(each, Snapshot)]
        with terminal.progress_bar("Converting") as progress:
            report = convert(others, Path(scratch, "root"), progress=progress, leave_out=known, beside=stored)
        # A folder of snapshots need hold nothing else.
        report.inputs = [each for each in report.inputs if each.format or Path(each.path) not in roots]
        if report.inputs or not roots:
            print_problems(report)
        if not report.snapshots and not roots:
            raise EvalpressError(
                f"No readable results in {', '.join(map(str, paths))}. `evalpress formats` lists what is read."
            )
        failed = [each for each in report.inputs if each.error]
        unconverted = [SkippedInput(Path(each.path).name, "malformed", "it could not be converted") for each in failed]
        yield SiteInputs([*roots, report.root] if report.snapshots else roots, unconverted)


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
