"""A built run, read back from the site's own packs: it holds nothing but what is masked and published."""

from collections.abc import Callable, Iterator
from typing import Any

from evalpress.format.reviews import Review
from evalpress.format.rows import Row
from evalpress.store.snapshots import Attempt, Listing, Snapshot
from site_builder.packs.built_runs import BuiltRun
from site_builder.packs.large_values import with_large_values

LoadPack = Callable[[str], Any]


class PackedRun(Snapshot):
    def __init__(self, run: BuiltRun, load: LoadPack) -> None:
        vars(self).update(vars(run.snapshot))
        self._skipped, self._packs, self._load = [], run.built.record_packs, load

    def iter_attempts(self, listing: Listing | None = None) -> Iterator[Attempt]:
        return self._attempts(lambda row: True)

    def may_have(self, locator: str) -> bool:
        return True

    def attempts_with(self, locator: str) -> list[Attempt]:
        return list(self._attempts(lambda row: row.locator == locator or locator in row.aliases))

    def _attempts(self, is_wanted: Callable[[Row], bool]) -> Iterator[Attempt]:
        start = 0
        for pack, count in self._packs:
            for place, row in enumerate(self.rows[start : start + count], 1):
                if is_wanted(row):
                    yield _PublishedAttempt(self, row, *self._load(pack)[place], load=self._load)
            start += count


class _PublishedAttempt(Attempt):
    __slots__ = ("_load", "_references", "_row")

    def __init__(self, run: Snapshot, row: Row, record: Any, added: dict[str, Any], *, load: LoadPack) -> None:
        super().__init__(run, "", with_large_values(record, load), ())
        self._row, self._references, self._load = row, added["artifacts"], load
        self.review = Review(added.get("review", {}).get("entries", ()))

    @property
    def row(self) -> Row:
        return self._row

    def artifact(self, kind: str) -> Any:
        pieces = [self._load(pack)[place] for pack, place in self._references.get(kind, {}).get("pieces", ())]
        if not pieces or isinstance(pieces[0], dict):
            return with_large_values(pieces[0], self._load) if pieces else None
        return [with_large_values(item, self._load) for items, _ in pieces for item in items]
