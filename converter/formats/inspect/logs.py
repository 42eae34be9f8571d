"""A log's header and samples, in one shape whichever way the log is stored and whichever version wrote it."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from typing import Any

from converter.authoring import Json, Source
from converter.formats.inspect.members import Members, open_members
from converter.formats.inspect.sample_ids import DistinctSamples

_HEADER, _START, _SUMMARIES = "header.json", "_journal/start.json", "summaries.json"
_FIRST_MEMBER = re.compile(rb"PK\x03\x04.{26}(_journal/|header\.json|samples/[^\0]*_epoch_\d)", re.DOTALL)
_WHOLE_SAMPLE = re.compile(r"samples/.*_epoch_\d+\.json", re.DOTALL)
_SAMPLE_SHELL = re.compile(r"(samples/.*_epoch_\d+)/sample\.json", re.DOTALL)
_HASH = re.compile("[0-9a-f]{22}")
_CHUNK = re.compile(r"(samples/.*_epoch_\d+/(?:messages|events|attachments))/(\d+)\.json", re.DOTALL)


@dataclass(frozen=True)
class Log:
    header: Json
    samples: Callable[[], Iterable[Json]]
    summaries: Callable[[], Iterable[Json]]
    """Each sample's `scores` at least, at less cost where the log has an index."""


def is_of_vitals(header: Json) -> bool:
    """R's vitals writes no `eval_id`, and gives every run of a task the same hash as its `task_id`."""
    return "eval_id" not in header["eval"] and _HASH.fullmatch(header["eval"].get("task_id") or "") is not None


def is_log(source: Source) -> bool:
    if source.is_dir:
        return (source / _START).is_file or ((source / _HEADER).is_file and is_log(source / _HEADER))
    if source.magic.startswith(b"PK"):
        return source.suffix == ".eval" or _FIRST_MEMBER.match(source.magic) is not None
    return source.has_keys("eval") and "task" in source.peek["eval"] and "model" in source.peek["eval"]


@contextmanager
def open_log(source: Source) -> Iterator[Log]:
    if source.is_file and not source.magic.startswith(b"PK"):
        header = source.json("samples")
        distinct = DistinctSamples(header.pop("samples", None) or [])

        def current() -> Iterator[Json]:
            return (_current(sample, header) for sample in distinct)

        yield Log(_current_header(header), current, current)
        return
    with open_members(source) as members:
        name = next((name for name in (_HEADER, _START) if name in members.names), None)
        if name is None:
            raise source.error(f"it has neither {_HEADER} nor {_START}, so it is not an Inspect log.")
        header = _current_header(members.read(name))
        yield Log(header, lambda: (_current(each, header) for each in _samples(members)), lambda: _summaries(members))


def _samples(members: Members) -> Iterator[Json]:
    chunks: dict[str, list[int]] = defaultdict(list)
    for chunk in filter(None, map(_CHUNK.fullmatch, members.names)):
        chunks[chunk[1]].append(int(chunk[2]))
    names = set(members.names)
    repeated: dict[str, list[str]] = {name.rpartition("_epoch_")[0]: [] for name in sorted(members.repeated)}
    for name in members.names:
        if _WHOLE_SAMPLE.fullmatch(name):
            if (epochs := repeated.get(name.rpartition("_epoch_")[0])) is None:
                yield members.read(name)
            else:
                epochs.append(name)
        elif (shell := _SAMPLE_SHELL.fullmatch(name)) and f"{shell[1]}.json" not in names:
            metadata = f"{shell[1]}/metadata.json"
            yield _joined(members, shell[1], chunks) | {"metadata": members.read(metadata) if metadata in names else {}}
    for epochs in repeated.values():
        yield from DistinctSamples(
            [each for name in epochs for each in (*members.read_earlier(name), members.read(name))]
        )


def _joined(members: Members, folder: str, chunks: dict[str, list[int]]) -> Json:
    """A sample that is stored as a folder of chunks."""

    def sequence(kind: str) -> list[Any]:
        starts = sorted(chunks[f"{folder}/{kind}"])
        return [item for start in starts for item in members.read(f"{folder}/{kind}/{start}.json")]

    shell, pool = members.read(f"{folder}/sample.json"), sequence("messages")
    return {
        **shell,
        "messages": from_pool(pool, shell["message_refs"]),
        "events": sequence("events"),
        "events_data": {"messages": pool},
        "attachments": {str(index): content for index, content in enumerate(sequence("attachments"))},
    }


def from_pool(pool: list[Json], ranges: list[list[int]]) -> list[Json]:
    return [message for start, end in ranges for message in pool[start:end]]


def _summaries(members: Members) -> Iterable[Json]:
    summaries = members.read(_SUMMARIES) if _SUMMARIES in members.names else None
    return summaries or _samples(members)


def _current_header(header: Json) -> Json:
    results = header.get("results") or {}
    if scorer := results.get("scorer"):
        results["scores"] = [{**scorer, "metrics": results.get("metrics") or scorer.get("metrics") or {}}]
    return header


def _current(sample: Json, header: Json) -> Json:
    if score := sample.get("score"):
        scorer = (header.get("results") or {}).get("scorer") or {}
        sample["scores"] = {scorer.get("name", "score"): score}
    if transcript := sample.get("transcript"):
        sample["events"], sample["attachments"] = transcript.get("events"), transcript.get("content")
    if not all("role" in message for message in sample.get("messages") or ()):  # R's vitals gives tool results none.
        asked = [event.get("input") or () for event in sample.get("events") or () if event.get("event") == "model"]
        for message in chain(sample["messages"], *asked):
            if "tool_call_id" in message:
                message.setdefault("role", "tool")
    return sample


def resolved(value: Any, attachments: dict[str, str]) -> Any:
    """With each reference to an attachment replaced by its text, in which nothing more is replaced."""
    if not attachments:
        return value
    if isinstance(value, str):
        return (
            attachments.get(value.partition("://")[2], value) if value.startswith(("attachment://", "tc://")) else value
        )
    if isinstance(value, list):
        return [resolved(item, attachments) for item in value]
    if isinstance(value, dict):
        return {key: resolved(item, attachments) for key, item in value.items()}
    return value
