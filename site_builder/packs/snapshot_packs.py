"""One snapshot's records and artifacts, masked and packed."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from evalpress.browser_json import to_json
from evalpress.errors import CorruptFileError, RecordError
from evalpress.format.artifact_kinds import ARTIFACT_KINDS
from evalpress.format.rows import Row, row_of, with_answer, with_question
from evalpress.jsonio import well_formed
from evalpress.masking import Masker
from evalpress.masking.redactor import Finding, Redactor
from evalpress.processes import forked_map
from evalpress.query.figures import Figures, figures_of, pass_rates_by_folder
from evalpress.query.finding.vocabulary import flags_of, labels_of
from evalpress.query.stats import Estimate
from evalpress.store.snapshots import Attempt, Listing, Skipped, Snapshot
from site_builder.interfaces import WORKER_ENDED, Cache, SiteFiles
from site_builder.packs.artifact_packs import ArtifactPacker, Reference
from site_builder.packs.large_values import LARGE, cut_large_values
from site_builder.packs.pack_store import PackSeries, PackStore
from site_builder.packs.prose.case import case_of
from site_builder.packs.row_packs import Listed, ListPack, add_list_packs, listed_of, natural_key

_PACK_JSON_SIZE = 100_000
_MAX_LINKED_TRIES = 50
_MOST_IN_A_PART = 5000
_ALL_KINDS = tuple(ARTIFACT_KINDS.values())
_UNPUBLISHED_FIELDS = frozenset({*_ALL_KINDS, "artifactBase", "rawTranscript"})


@dataclass(frozen=True)
class PackOrder:
    """What to pack, and where to."""

    snapshot: Snapshot
    header: dict[str, Any]
    """What an attempt's view says of its snapshot."""
    kinds: tuple[str, ...]
    """The artifacts to publish."""
    masker: Masker | None
    site: SiteFiles
    cache: Cache


class PackedAttempt(NamedTuple):
    """An attempt on its way into a pack of records."""

    row: Row
    folder: str
    record: bytes
    artifacts: dict[str, Reference]
    is_carried: bool
    case: dict[str, Any]
    """What its page shows above the tabs, besides the record."""
    review: dict[str, Any] | None
    """Masked."""
    listed: Listed


@dataclass
class Notes:
    """What the build must know of a snapshot besides its packs' content."""

    files: set[str] = field(default_factory=set)
    findings: list[Finding] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)
    cache_keys: set[str] = field(default_factory=set)
    """Of its sources."""
    renamed: dict[str, str] = field(default_factory=dict)
    """Eval ids as the header has them, to what they became once the attempt's own secrets were known."""

    def add(self, store: PackStore, redactor: Redactor, packer: ArtifactPacker) -> None:
        self.files |= store.files
        self.findings += redactor.findings
        self.faults += packer.faults
        self.cache_keys |= packer.sources.cache_keys

    def take(self, other: "Notes") -> None:
        self.files |= other.files
        self.findings += other.findings
        self.skipped += other.skipped
        self.faults += other.faults
        self.cache_keys |= other.cache_keys
        self.renamed |= other.renamed


@dataclass
class Built:
    notes: Notes
    figures: Figures
    folder_rates: dict[str, Estimate | None]
    record_packs: list[tuple[str, int]]
    """Each pack's name and how many of the rows, in order, it holds."""
    list_packs: list[ListPack]
    gaps: dict[str, list[list[int]]]
    """For each kind that a search reads, the ranges of rows that have such an artifact, which the site lacks."""
    search_index: str | None = None


class HalfPacked(NamedTuple):
    """A snapshot whose own artifacts are packed. Its records wait for those of its carried attempts."""

    entries: list[PackedAttempt]
    notes: Notes
    lenders: frozenset[Path]
    """The snapshots that its carried attempts came from."""


Loans = dict[str, dict[str, Reference]]
"""The packed artifacts of a snapshot's attempts, by their folders."""
Unlent = list[tuple[PackedAttempt, Attempt, str]]


def pack_own_artifacts(order: PackOrder, listing: Listing | None) -> HalfPacked:
    """A large run is packed in parts, side by side. They follow from its size alone, so any machine cuts them alike."""
    parts = (listing or order.snapshot.list_files()).parts(_MOST_IN_A_PART)
    packed, notes = list(forked_map(partial(_pack_part, order), parts, WORKER_ENDED)), Notes()
    for part in packed:
        notes.take(part.notes)
    lenders = frozenset(lender for part in packed for lender in part.lenders)
    return HalfPacked([entry for part in packed for entry in part.entries], notes, lenders)


def _pack_part(order: PackOrder, listing: Listing) -> HalfPacked:
    store, redactor = PackStore(order.site), Redactor(order.masker)
    packer = ArtifactPacker(store, redactor, order.cache)
    entries, lenders, notes = [], set(), Notes()
    for attempt in order.snapshot.iter_attempts(listing):
        try:
            entry = _packed_attempt(attempt, order.kinds, redactor, packer, store)
        except RecordError as error:
            notes.skipped.append(Skipped(attempt.path, "malformed", str(error)))
            continue
        if entry.row.id != attempt.id:
            notes.renamed[Redactor(order.masker).identifier(attempt.id)] = entry.row.id
        if entry.is_carried:
            lenders.add(_original_of(attempt)[0])
        entries.append(entry)
    packer.close()
    notes.skipped[:0] = order.snapshot.skipped
    notes.add(store, redactor, packer)
    return HalfPacked(entries, notes, frozenset(lenders))


def borrow_artifacts(order: PackOrder, entries: list[PackedAttempt], loans: dict[Path, Loans]) -> Unlent:
    """Points carried attempts at their originals' packs. Returns the artifacts that no snapshot in the site has."""
    unlent: Unlent = []
    for entry in entries:
        attempt = order.snapshot.attempt_in(entry.folder) if entry.is_carried else None
        if attempt is None:
            continue
        lender, folder = _original_of(attempt)
        lent = loans.get(lender, {}).get(folder, {})
        for kind in _ALL_KINDS:
            if kind in entry.artifacts or not attempt.artifact_file(kind):
                continue
            if kind not in order.kinds:
                entry.artifacts[kind] = {"leftOut": True}
            elif kind in lent and "leftOut" not in lent[kind]:
                entry.artifacts[kind] = lent[kind]
            else:
                unlent.append((entry, attempt, kind))
    return unlent


def pack_unlent(order: PackOrder, unlent: Unlent, notes: Notes) -> None:
    store, redactor = PackStore(order.site), Redactor(order.masker)
    packer = ArtifactPacker(store, redactor, order.cache)
    for entry, attempt, kind in unlent:
        redactor.learn_attempt(attempt)
        if reference := packer.read(attempt, kind)():
            entry.artifacts[kind] = reference
    packer.close()
    notes.add(store, redactor, packer)


def pack_records(order: PackOrder, entries: list[PackedAttempt], notes: Notes) -> tuple[Built, list[Row]]:
    entries.sort(key=lambda entry: (natural_key(entry.row.id), entry.row.attempt))
    rows = [entry.row for entry in entries]
    store = PackStore(order.site)
    series = PackSeries(store, _PACK_JSON_SIZE, first_item=to_json(order.header))
    places = [series.add(json)[0] for json in _entry_jsons(entries)]
    series.close()
    record_packs = [(series.names[place], len(list(run))) for place, run in groupby(places)]
    header = Redactor(order.masker).snapshot(order.snapshot)
    flags = flags_of(header) | labels_of(header)
    list_packs = add_list_packs([(entry.row, entry.listed) for entry in entries], flags, store)
    notes.files |= store.files
    figures = figures_of(rows, stops_at_first_pass=order.snapshot.stops_at_first_pass)
    gaps = {kind: _rows_lacking(kind, entries) for kind in ("events", "diff")}
    return Built(notes, figures, pass_rates_by_folder(rows), record_packs, list_packs, gaps), rows


def _rows_lacking(kind: str, entries: list[PackedAttempt]) -> list[list[int]]:
    ranges: list[list[int]] = []
    for place, entry in enumerate(entries):
        is_orphan = entry.is_carried and not entry.artifacts
        if is_orphan or (kind in entry.artifacts and "pieces" not in entry.artifacts[kind]):
            if not ranges or ranges[-1][1] < place:
                ranges.append([place, place])
            ranges[-1][1] += 1
    return ranges


def _original_of(attempt: Attempt) -> tuple[Path, str]:
    """The folder of the snapshot that a carried attempt came from, and its folder there."""
    parts = Path(os.path.normpath(attempt.artifact_base or "")).parts
    return attempt.snapshot.root.joinpath(*parts[:2]), "/".join(parts[2:])


def _packed_attempt(
    attempt: Attempt, kinds: tuple[str, ...], redactor: Redactor, packer: ArtifactPacker, store: PackStore
) -> PackedAttempt:
    """All of it is searched before any is packed, since one part may give away a secret that stands in another."""
    stored: Mapping[str, Any] = attempt.whole_record
    if not _UNPUBLISHED_FIELDS.isdisjoint(stored):
        stored = {key: value for key, value in stored.items() if key not in _UNPUBLISHED_FIELDS}
    sources = redactor.begin_attempt(attempt)
    masked_record, own, waiting = redactor.search(stored, attempt.locator, "result"), attempt.own_artifacts(), {}
    for kind in _ALL_KINDS:
        if kind in own and kind in kinds:
            waiting[kind] = packer.read(attempt, kind, sources)
        elif kind != "sources" and (kind in own or attempt.artifact_base):
            redactor.learn_artifacts(attempt, [kind])
    if attempt.review:
        redactor.learn(attempt.review.summary())
    record, json = masked_record()
    artifacts = {}
    for kind in own:
        if reference := waiting[kind]() if kind in kinds else {"leftOut": True}:
            artifacts[kind] = reference
    if record is not stored or record.get("locator") != attempt.locator or not attempt.id.isascii():
        eval_id = well_formed(redactor.identifier(attempt.id))
        record = {**record, "id": eval_id, "verdict": attempt.verdict, "locator": attempt.locator}
        json = to_json(record)
    if len(json) > LARGE:
        json = to_json({**cut_large_values(record, store), "id": record["id"]})
    review = redactor.mask(attempt.review.summary(), attempt.locator, "review")[0] if attempt.review else None
    row = row_of(record, attempt.locator, attempt.aliases, attempt.review.verdict if review else None)
    is_carried = bool(attempt.artifact_base)
    events = _published_events(attempt, kinds, artifacts, redactor, packer)
    row = with_answer(with_question(row, events), events)
    listed = listed_of(record, events, review["tags"] if review else ())
    return PackedAttempt(
        row, attempt.folder, json, artifacts, is_carried, case_of(record, row.outcome, events), review, listed
    )


def _published_events(
    attempt: Attempt, kinds: tuple[str, ...], own: Mapping[str, Reference], redactor: Redactor, packer: ArtifactPacker
) -> list[dict[str, Any]] | None:
    """Masked. None if it has a transcript that the site does not get."""
    if "events" in own:
        return packer.last_events if "pieces" in own["events"] else None
    if not (attempt.artifact_base and attempt.artifact_file("events")):
        return []
    try:
        return redactor.uncounted(attempt.artifact("events") or []) if "events" in kinds else None
    except (CorruptFileError, RecordError):  # Whoever packs it reports that.
        return None


def _entry_jsons(entries: list[PackedAttempt]) -> Iterator[bytes]:
    """Each is `[record, what the site adds]`."""
    for _, group in groupby(entries, key=lambda entry: entry.row.id):
        tries = list(group)
        links = [(entry.row.attempt, entry.row.outcome, entry.row.locator) for entry in tries[:_MAX_LINKED_TRIES]]
        for entry in tries:
            added: dict[str, Any] = {"artifacts": entry.artifacts, **entry.case}
            if len(tries) > 1:
                added["tries"] = links
            if entry.review:
                added["review"] = entry.review
            if entry.is_carried:
                added["isCarried"] = True
            yield b"[%b,%b]" % (entry.record, to_json(added))
