"""Keeps reviews with their attempts when runs are replaced or merged."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path

from evalpress.changes.curation.annotations import write_review
from evalpress.changes.log import read_log
from evalpress.format.reviews import Review
from evalpress.store.snapshots import Snapshot

Reviews = Mapping[tuple[str, str], Review]
"""By locator and eval id, since two attempts of a large root can share a locator."""


def reviews_in(snapshots: Iterable[Snapshot]) -> Reviews:
    found: dict[tuple[str, str], Review] = {}
    for attempt in (each for snapshot in snapshots for each in snapshot.reviewed_attempts()):
        for key in ((locator, attempt.id) for locator in (attempt.locator, *attempt.aliases)):
            found[key] = attempt.review.merged(found[key].entries) if key in found else attempt.review
    return found


def gained_reviews(snapshots: Iterable[Snapshot], reviews: Reviews) -> Iterator[tuple[Path, Review]]:
    """The folders of the attempts to which `reviews` add something, each with its whole review."""
    by_locator: dict[str, list[tuple[str, Review]]] = {}
    for (locator, eval_id), review in reviews.items():
        by_locator.setdefault(locator, []).append((eval_id, review))
    for attempt in (each for snapshot in (snapshots if reviews else ()) for each in snapshot.iter_attempts()):
        # A better reading may have changed the attempt's id. Then its run no longer has the one that was reviewed.
        ids = set(attempt.snapshot.known_eval_ids) if attempt.locator in by_locator else set()
        found = [each for name, each in by_locator.get(attempt.locator, ()) if name == attempt.id or name not in ids]
        found += [each for alias in attempt.aliases for _, each in by_locator.get(alias, ())]
        review = attempt.review.merged(entry for each in found for entry in each.entries)
        if len(review.entries) > len(attempt.review.entries):
            yield attempt.path, review


def keep_reviews(replaced: Iterable[Snapshot], staged: Iterable[Snapshot]) -> int:
    """Writes them into the staged runs. Returns how many have no attempt there."""
    reviews = reviews_in(replaced)
    lost = {entry["id"] for review in reviews.values() if review for entry in review.entries[-1:]}
    for folder, review in gained_reviews(staged, reviews):
        write_review(folder, review)
        lost.difference_update(entry["id"] for entry in review.entries)
    return len(lost)


def withdrawn_changes(root: Path, command: str) -> set[str]:
    """The ids of that command's changes that were undone here. A copy of the root may still hold their entries."""
    return {each.id for each in read_log(root) if each.command == command and each.undone_by and not each.partly_undone}


def without_changes(snapshots: Iterable[Snapshot], changes: Collection[str]) -> Iterator[tuple[Path, Review]]:
    for attempt in (each for snapshot in (snapshots if changes else ()) for each in snapshot.reviewed_attempts()):
        kept = [entry for entry in attempt.review.entries if entry["id"].partition(".")[0] not in changes]
        if len(kept) < len(attempt.review.entries):
            yield attempt.path, Review(kept)
