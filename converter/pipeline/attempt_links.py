"""What outlives the replacement of a stored attempt: its links, and what `attach` added."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from converter.pipeline.stored_runs import AttemptKey, AttemptOutline, Facts, StoredRun
from evalpress import Attempt

Predecessor = tuple[StoredRun, AttemptOutline]


def artifacts_of(attempt: Attempt) -> dict[str, Any]:
    """By the writer's keywords. A source whose text is gone is left out."""
    sources = [source for source in attempt.sources() or () if source.content is not None]
    return {
        "events": attempt.events(),
        "trace": attempt.trace(),
        "o11y": attempt.o11y(),
        "agent_setup": attempt.agent_setup(),
        "diff": attempt.diff(),
        "sources": [{"path": source.path, "content": source.content} for source in sources],
        "extra": attempt.extra(),
    }


def set_links(record: dict[str, Any], links: Iterable[str | None]) -> None:
    """The first is its locator. The others become aliases, beside those that the record has."""
    own = (record.get("locator"), *record["evalpress"].pop("aliases", ()))
    record["locator"], *aliases = filter(None, dict.fromkeys((*links, *own)))
    if aliases:
        record["evalpress"]["aliases"] = aliases


def keep_attachments(record: dict[str, Any], artifacts: dict[str, Any], predecessor: Predecessor) -> None:
    stored, outline = predecessor
    own = record["evalpress"].get("attached") or []
    kinds = [kind for kind in outline.attached if kind not in own]
    earlier = stored.snapshot.attempt_in(outline.folder) if kinds else None
    if earlier is None:
        return
    if record.pop("artifactBase", None):  # The writer gives a carried attempt no files of its own.
        artifacts.update(artifacts_of(earlier))
    for kind in kinds:
        if kind in ("events", "trace", "o11y"):
            artifacts[kind] = earlier.artifact(kind)
        elif kind == "usage" and "usage" in earlier.record:
            record["usage"] = earlier.record["usage"]
    record["evalpress"]["attached"] = [*own, *kinds]


class Orphans:
    """The attempts of runs that are dissolved into others, which may number and grade them differently."""

    def __init__(self, runs: Sequence[StoredRun] = (), eval_ids: Iterable[str] = ()) -> None:
        """`eval_ids` has the id of each new attempt."""
        self._to_come = Counter(eval_ids if runs else ())
        self._by_eval: dict[str, list[tuple[int, Predecessor]]] = defaultdict(list)
        for run in sorted(runs, key=lambda run: run.snapshot.recency):
            for (eval_id, number), outline in sorted(run.attempts.items()):
                links = (*outline.links, *(each.locator(eval_id, number) for each in run.identity.other_linkings))
                self._by_eval[eval_id].append((number, (run, outline._replace(links=links))))

    def __bool__(self) -> bool:
        return bool(self._by_eval)

    def take(self, key: AttemptKey, facts: Facts, earlier: StoredRun | None) -> list[Predecessor]:
        """The likeliest stored attempt of that eval. Its last new one takes all that are left, so no link is lost."""
        eval_id, number = key
        left = self._by_eval.get(eval_id, [])
        left.sort(key=lambda it: (it[1][0] is not earlier, it[1][1].facts[:3] != facts[:3], it[0] != number))
        self._to_come[eval_id] -= 1
        return [left.pop(0)[1] for _ in left[: 1 if self._to_come[eval_id] else None]]
