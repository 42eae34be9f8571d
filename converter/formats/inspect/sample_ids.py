"""Eval ids for samples. Early versions let different questions share an id, or have the ids 1 and "1"."""

from collections import defaultdict
from collections.abc import Iterator

from converter.authoring import Json, SpilledItems, plain_text, short_hash

FORMER_ID = "evalpress_former_id"


class DistinctSamples:
    """Of a sample that was logged again, the last entry counts. Samples that only share an id get a hash after it."""

    def __init__(self, samples: list[Json] | SpilledItems) -> None:
        self._samples = samples
        self._by_id: dict[str, dict[tuple[str, object], int]] = defaultdict(dict)
        for index, sample in enumerate(samples):
            self._by_id[str(sample["id"])][_question(sample), sample.get("epoch")] = index

    def __iter__(self) -> Iterator[Json]:
        for shared_id, entries in self._by_id.items():
            last = {epoch: index for (_, epoch), index in entries.items()}
            for (question, epoch), index in entries.items():
                sample = self._samples[index]
                if len(last) < len(entries):
                    former_id = shared_id if index == last[epoch] else None  # Links to the shared id mean this one.
                    sample = {**sample, "id": f"{shared_id}-{question}", FORMER_ID: former_id, "shared_id": shared_id}
                yield sample


def _question(sample: Json) -> str:
    """Without the ids of its messages, which are new in each try."""
    given = sample.get("input") or ""
    texts = given if isinstance(given, str) else [plain_text(message.get("content")) for message in given]
    return short_hash([sample["id"], texts, sample.get("target"), sample.get("choices")])
