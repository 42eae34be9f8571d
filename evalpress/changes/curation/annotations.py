"""Adds notes, tags and verdicts to attempts."""

import getpass
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple, Protocol, cast

from evalpress.changes.root_change import RootChange
from evalpress.changes.state_folder import require_root
from evalpress.errors import EvalpressError
from evalpress.files import StrPath
from evalpress.format import layout
from evalpress.format.attempt_encoding import encode
from evalpress.format.locators import parse_locator
from evalpress.format.reviews import Review, ReviewEntry
from evalpress.format.rows import VERDICTS
from evalpress.format.times import format_time, parse_time
from evalpress.query.selection import matches
from evalpress.query.targets import open_readable
from evalpress.settings.defaults import Quotas
from evalpress.store.locator_search import find_attempts
from evalpress.store.reader import distinct_attempts, only_attempt
from evalpress.store.snapshots import Attempt, Snapshot

LONGEST_NOTE, LONGEST_TAG = 100_000, 100
_FEW_LOCATORS = 5


@dataclass(frozen=True)
class Annotation:
    """What one reviewer says of one attempt."""

    locator: str
    note: str | None = None
    tags: Sequence[str] = ()
    untags: Sequence[str] = ()
    verdict: str | None = None
    clear: bool = False
    """Sets aside all that was said before."""
    by: str | None = None
    """By default the user's login name."""
    is_from_export: bool = False
    """The row also repeats what was exported, and only what differs from that is the reviewer's."""
    place: str = field(default="", compare=False)
    """Where it was read, for errors."""


class Annotated(NamedTuple):
    attempts: list[Attempt]
    """Those that changed, with their new reviews."""
    change_id: str | None


class Stager(Protocol):
    def stage(self) -> Path: ...


def annotate(
    root: StrPath,
    annotations: Iterable[Annotation],
    *,
    experiments: Sequence[str] = (),
    evals: Sequence[str] = (),
    quotas: Quotas | None = None,
) -> Annotated:
    """All of them or none, as one change that `undo` takes back. What an attempt's review already says is not repeated.

    `experiments` and `evals` choose among attempts that share a locator.
    """
    wanted, root = list(annotations), Path(root)
    require_root(root)
    with RootChange(root, "annotate", [each.locator for each in wanted[:_FEW_LOCATORS]], quotas=quotas) as change:
        finder = _Finder(open_readable(root).snapshots, many=len(wanted) > _FEW_LOCATORS)
        changed: dict[Path, Attempt] = {}
        for number, annotation in enumerate(wanted):
            try:
                _check(annotation)
                found = finder.find(parse_locator(annotation.locator))
                copies = [
                    each for each in found if matches(each.experiment_id, experiments) and matches(each.id, evals)
                ]
                only_attempt(annotation.locator, distinct_attempts(copies))
            except EvalpressError as error:
                raise type(error)(f"{annotation.place}: {error}" if annotation.place else str(error)) from error
            copies = [changed.get(each.path, each) for each in copies]
            said = _edits_in(annotation, copies[0]) if annotation.is_from_export else annotation
            if entry := _entry(said, copies[0].review, f"{change.id}.{number:06}"):
                for each in copies:
                    each.review, changed[each.path] = each.review.merged([entry]), each
        change.apply(staged_reviews(root, change, {path: each.review for path, each in changed.items()}))
        return Annotated(distinct_attempts(changed.values()), change.id if change.batches else None)


def staged_reviews(root: Path, change: Stager, reviews: Mapping[Path, Review]) -> dict[str, Path]:
    """The files that give the attempts in these folders these reviews, by their places in the root."""
    files, top, staging = {}, root.resolve(), change.stage() if reviews else root
    for number, (folder, review) in enumerate(reviews.items()):
        (place := staging / str(number)).mkdir()
        files[(folder / layout.REVIEW_FILE).relative_to(top).as_posix()] = write_review(place, review)
    return files


def write_review(attempt_folder: Path, review: Review) -> Path:
    file = attempt_folder / layout.REVIEW_FILE
    file.write_bytes(encode(review.as_stored(), str(file), indent=True))
    return file


class _Finder:
    def __init__(self, snapshots: Sequence[Snapshot], *, many: bool) -> None:
        self._snapshots = snapshots
        self._all: dict[str, list[Attempt]] = {}
        for attempt in (each for snapshot in snapshots for each in snapshot.iter_attempts()) if many else ():
            for locator in {attempt.locator, *attempt.aliases}:
                self._all.setdefault(locator, []).append(attempt)

    def find(self, locator: str) -> list[Attempt]:
        return self._all.get(locator) or find_attempts(self._snapshots, locator)


def _check(annotation: Annotation) -> None:
    if annotation.verdict not in (None, *VERDICTS):
        raise EvalpressError(f'"{annotation.verdict}" is not a verdict. Choose from {", ".join(VERDICTS)}.')
    if len(annotation.note or "") > LONGEST_NOTE:
        raise EvalpressError(f"A note has at most {LONGEST_NOTE:,} characters. Shorten this one.")
    for tag in annotation.tags:
        if not 0 < len(tag.strip()) <= LONGEST_TAG or not tag.isprintable() or "," in tag:
            raise EvalpressError(
                f'"{tag[:40]}" is not a tag: one line of 1 to {LONGEST_TAG} characters, with no comma.'
            )


def _edits_in(annotation: Annotation, attempt: Attempt) -> Annotation:
    note = annotation.note or ""
    for entry in attempt.review.notes:
        note = note.strip().removeprefix(entry["note"])
    is_as_exported = annotation.verdict in (attempt.verdict, attempt.outcome)
    return replace(annotation, note=note, verdict=None if is_as_exported else annotation.verdict)


def _entry(annotation: Annotation, review: Review, name: str) -> ReviewEntry | None:
    by, kept = annotation.by or getpass.getuser(), Review() if annotation.clear else review
    note = (annotation.note or "").strip()
    news = {
        "clear": annotation.clear and bool(review),
        "note": note not in (entry["note"] for entry in kept.notes) and note,
        "tags": sorted({tag.strip() for tag in annotation.tags}.difference(kept.tags)),
        "untags": sorted({tag.strip() for tag in annotation.untags}.intersection(kept.tags)),
        "verdict": annotation.verdict != kept.verdict and annotation.verdict,
    }
    said = {key: value for key, value in news.items() if value}
    # A clock that is behind the last reviewer's must not put this entry before theirs.
    at = max([format_time(datetime.now(UTC)), *(_just_after(entry["at"]) for entry in review.entries[-1:])])
    return cast(ReviewEntry, {"id": name, "at": at, "by": by, **said}) if said else None


def _just_after(time: str) -> str:
    return format_time(parse_time(time) + timedelta(milliseconds=1))
