"""From a locator to the pack of records that holds it, in shards that grow in number and not in size."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from evalpress import jsonio
from evalpress.browser_json import to_json
from evalpress.errors import EvalpressError
from evalpress.format.rows import Row
from site_builder.packs.built_runs import BuiltRun
from site_builder.packs.pack_store import PackStore, decode_pack, pack_file

_MAX_IN_A_SHARD = 1200
_SITE_DATA = re.compile(rb'<script type="application/json" id="site-data">(.*?)</script>', re.DOTALL)


class Home(NamedTuple):
    """The pack of records in which an attempt is found."""

    experiment_id: str
    pack: str


class LocatorIndex:
    def __init__(self, newest_first: Sequence[BuiltRun]) -> None:
        self._homes: dict[str, Home] = {}
        self._rows: dict[str, Row] = {}
        self._others: dict[str, dict[tuple[str, str, int], Home]] = {}
        """The further attempts of locators that are shared."""
        for run in newest_first:
            rows = iter(run.snapshot.rows)
            for pack, count in run.built.record_packs:
                home = Home(run.snapshot.experiment_id, pack)
                for row in islice(rows, count):
                    self._add(row.locator, row, home)
                    for alias in row.aliases:
                        self._add(alias, row, home)

    def __len__(self) -> int:
        return len(self._homes)

    def locators_by_pack(self) -> dict[str, list[str]]:
        """Each locator under the pack of its first attempt."""
        packs: dict[str, list[str]] = {}
        for locator, home in self._homes.items():
            packs.setdefault(home.pack, []).append(locator)
        return packs

    def add_shards(self, store: PackStore) -> list[str]:
        """A locator's shard is its last four characters, as a number in base 36, modulo the count of shards."""
        count = 1 << (len(self) // _MAX_IN_A_SHARD).bit_length()
        shards: list[list[str]] = [[] for _ in range(count)]
        for locator in self._homes:
            shards[int(locator[-4:], 36) % count].append(locator)
        return [store.add(self._shard(sorted(locators))) for locators in shards]

    def _add(self, locator: str, row: Row, home: Home) -> None:
        first = self._rows.setdefault(locator, row)
        first_home = self._homes.setdefault(locator, home)
        # An older copy of the same attempt is no clash.
        if first is not row and (first_home.experiment_id, *first[:2]) != (home.experiment_id, *row[:2]):
            self._others.setdefault(locator, {}).setdefault((home.experiment_id, row.id, row.attempt), home)

    def _shard(self, locators: list[str]) -> bytes:
        pairs = [(locator, self._homes[locator].pack) for locator in locators]
        shared = sorted(self._others.keys() & locators)
        pairs += [(locator, home.pack) for locator in shared for home in self._others[locator].values()]
        places = {pack: place for place, pack in enumerate(sorted({pack for _, pack in pairs}))}
        names = " ".join(locator[2:] for locator, _ in pairs)
        return to_json({"locators": names, "packs": list(places), "places": [places[pack] for _, pack in pairs]})


def site_locators(read: Callable[[str], bytes]) -> set[str]:
    """Every locator and alias that a built site opens. `read` gives the bytes of a site-relative path."""
    data = _SITE_DATA.search(read("index.html"))
    if data is None:
        raise EvalpressError("The site's index.html names no locator index. Keep the `data` block in its templates.")
    return {locator for shard in jsonio.loads(data[1])["shards"] for locator in _in_shard(read(pack_file(shard)))}


def _in_shard(script: bytes) -> Iterator[str]:
    return (f"@1{name}" for name in decode_pack(script)["locators"].split())
