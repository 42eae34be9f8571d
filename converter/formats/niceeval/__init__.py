"""niceeval results, from before versions to version 15. Converting one results root into another merges them."""

from collections.abc import Iterator

from converter.authoring import Run, Source
from converter.formats.niceeval.runs import RUN_FOLDER, Importer, is_database, marker_in, refusal


def detect(source: Source) -> bool:
    if is_database(source):
        return True
    marker = marker_in(source if source.is_dir else source.parent) if source.is_dir or source.named else None
    return marker is not None and (source.is_dir or marker.path == source.path)


def companions(source: Source) -> Iterator[Source]:
    if is_database(source):
        yield from source.parent.children(f"{source.name}-*")
    elif source.is_file:
        yield from (other for other in source.parent.children() if other.path != source.path)
    else:
        yield from _other_runs(source)
        if not source.named and RUN_FOLDER.fullmatch(source.name):
            yield source.parent.parent / "locks"


def convert(source: Source, run: Run) -> None:
    if is_database(source):
        raise source.error(refusal(source) or "")
    folder = source if source.is_dir else source.parent
    if marker_in(folder) is None:
        raise source.error("this is not a niceeval run. Name a results root, or a run's folder.")
    Importer(run).add_runs([folder, *(_other_runs(source) if source.is_dir else ())])


def _other_runs(folder: Source) -> Iterator[Source]:
    """Runs side by side are converted together, since they carry attempts from each other. A refused one goes alone."""
    own = marker_in(folder)
    if folder.named or own is None or refusal(own):
        return
    for other in folder.parent.children():
        if other.is_dir and other.path != folder.path:
            marker = marker_in(other)
            if not refusal(marker) if marker else RUN_FOLDER.fullmatch(other.name):
                yield other
