"""Inputs that have nothing to do with each other are converted apart: side by side, and only if they have changed.

Each is first converted as if it were the only one, while the index notes what it is asked. Inputs of which one would
have found another's run, as a retry or a copy does, are joined into one batch and converted again, in order.
"""

import hashlib
import os
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from converter.inputs.input_error import InputError
from converter.pipeline.kept_runs import ConvertedBatch, KeptRuns, Question
from converter.pipeline.stored_runs import Mark
from converter.search.arrivals import Arrival
from evalpress.processes import forked_map, forks_for

Members = tuple[Arrival, ...]
_WHEN_BROKEN = "A converting process was ended, perhaps for lack of memory. Allow the command more."


class Worker(Protocol):
    def convert_apart(self, members: Members, root: Path, *, is_watched: bool, may_bundle: bool) -> ConvertedBatch: ...

    def answer(self, arrival: Arrival, question: Question) -> object: ...

    def count(self, attempts: int) -> None: ...


@dataclass
class DirectChange:
    """For a root that nobody else sees, which needs no journal and no restore point."""

    root: Path

    def stage(self) -> Path:
        return Path(tempfile.mkdtemp(prefix=".", dir=self.root))

    def apply(self, add: Mapping[str, Path], remove: Iterable[str]) -> None:
        for target in (self.root / path for path in {*add, *remove}):
            shutil.rmtree(target) if target.is_dir() else target.unlink(missing_ok=True)
        for path, source in add.items():
            (self.root / path).parent.mkdir(exist_ok=True)
            os.rename(source, self.root / path)


class Batcher:
    def __init__(self, kept: KeptRuns, worker: Worker) -> None:
        self._kept, self._worker = kept, worker

    def convert(
        self, arrivals: Sequence[Arrival], others: Callable[[ConvertedBatch], bool]
    ) -> dict[Members, ConvertedBatch]:
        """Batches that would not have found each other's runs, in the inputs' order. The `others` are left out."""
        order = {arrival: position for position, arrival in enumerate(arrivals)}
        self._keys = {arrival: key for arrival in arrivals if (key := _key_of(arrival))}
        batches: dict[Members, ConvertedBatch] = {}
        groups: list[Members] = [(arrival,) for arrival in self._keys]
        while new := [members for members in groups if members not in batches]:
            batches |= self._outcomes(new, lambda batch: True)
            joined = _joined({members: batches[members] for members in groups})
            groups = [tuple(sorted(each, key=order.__getitem__)) for each in joined]
        wanted = [members for members in groups if not others(batches[members])]
        lacking = [members for members in wanted if not self._kept.has_runs_of(batches[members])]
        batches |= self._outcomes(lacking, self._kept.has_runs_of)
        return {members: batches[members] for members in sorted(wanted, key=lambda members: order[members[0]])}

    def _outcomes(
        self, groups: Sequence[Members], will_do: Callable[[ConvertedBatch], bool]
    ) -> dict[Members, ConvertedBatch]:
        found, keys = {}, {members: " ".join(self._keys[each] for each in members) for members in groups}
        for members, key in keys.items():
            batch = self._kept.get(key)
            if batch and will_do(batch) and self._still_holds(members, batch):
                found[members] = batch
        left = [members for members in groups if members not in found]
        for members, (batch, root) in zip(left, self._side_by_side(left), strict=True):
            self._kept.put(keys[members], batch, root)
            shutil.rmtree(root)
            found[members] = batch
        return found

    def _still_holds(self, members: Members, batch: ConvertedBatch) -> bool:
        return all(self._worker.answer(members[asker], question) == was for asker, question, was in batch.answers)

    def _side_by_side(self, groups: Sequence[Members]) -> Iterator[tuple[ConvertedBatch, Path]]:
        is_watched, may_bundle = forks_for(len(groups)) == 1, self._kept.may_bundle

        def convert(members: Members) -> tuple[ConvertedBatch, Path]:
            root = Path(tempfile.mkdtemp(dir=self._kept.workspace))
            return self._worker.convert_apart(members, root, is_watched=is_watched, may_bundle=may_bundle), root

        for batch, root in forked_map(convert, groups, _WHEN_BROKEN):
            if not is_watched:
                placed = (each for _, runs in batch.converted for each in runs)
                self._worker.count(sum(sum((each.outcomes or {}).values()) for each in placed))
            yield batch, root


def _key_of(arrival: Arrival) -> str | None:
    """None if it cannot be read. Converting it then gives the error."""
    job = arrival.job
    try:
        files = [each.label for each in (job.source, *job.companions)]
        said = arrival.source, arrival.instructions, arrival.path, job.format.origin, job.is_forced, job.source.named
        return hashlib.sha256(ascii((arrival.digest, files, said)).encode()).hexdigest()[:32]
    except (InputError, OSError):
        return None


def _joined(batches: Mapping[Members, ConvertedBatch]) -> Iterator[list[Arrival]]:
    """The inputs of each set of batches that seek each other's runs, at one remove or more."""
    holders: dict[Mark, list[Members]] = defaultdict(list)
    for members, batch in batches.items():
        for mark in batch.marks:
            holders[mark].append(members)
    sets = {members: [members] for members in batches}
    for members, batch in batches.items():
        for mark in batch.sought & holders.keys():
            for other in holders[mark]:
                smaller, larger = sorted((sets[members], sets[other]), key=len)
                if smaller is not larger:
                    larger += smaller
                    sets.update(dict.fromkeys(smaller, larger))
            del holders[mark][1:]  # They are one set now.
    for joined in {id(each): each for each in sets.values()}.values():
        yield [arrival for members in joined for arrival in members]
