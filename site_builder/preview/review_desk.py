"""Writes what the review form sends to the roots that hold the attempt."""

import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from evalpress.changes.curation.annotations import Annotation, annotate
from evalpress.changes.undo.take_back import undo
from evalpress.errors import EvalpressError
from evalpress.format.locators import parse_locator
from evalpress.masking.redactor import Redactor, masker_of
from evalpress.query.results import open_results
from evalpress.settings import Settings
from evalpress.store.locator_search import find_attempts
from evalpress.store.snapshots import Attempt

_NAMING = {"locator": str, "experiment": str, "eval": str}
_SAYING = {"note": str, "verdict": str, "tags": list, "untags": list, "clear": bool}
_KINDS = {**_NAMING, **_SAYING, "undo": bool}


class ReviewDesk:
    def __init__(self, paths: Sequence[Path], settings: Callable[[], Settings]) -> None:
        self._paths, self._settings = paths, settings
        self._lock = threading.Lock()
        self._saves: dict[str, list[list[tuple[Path, str]]]] = {}
        """For each locator, what each save changed: the roots, and the ids of the changes there."""

    def answer(self, request: Any) -> dict[str, Any]:
        """Does what the request asks, if anything, and gives the review as it then stands."""
        _check(request)
        with self._lock:
            settings, holders = self._settings(), self._holders(request)
            saves = self._saves.setdefault(request["locator"], [])
            before = len(saves)
            if request.get("undo"):
                _take_back(saves, settings)
            elif said := {key: request[key] for key in _SAYING if key in request}:
                _save(Annotation(request["locator"], **said), holders, saves, settings)
            attempt = next(iter(self._holders(request).values()))
            review, redactor = attempt.review.summary(), Redactor(masker_of(settings))
            if attempt.review:  # A note may quote a secret that only its attempt shows to be one.
                redactor.learn([attempt.record, review])
                redactor.learn_artifacts(attempt, attempt.own_artifacts())
            masked = redactor.uncounted(review) if attempt.review else None
            return {"review": masked, "changed": len(saves) != before}

    def _holders(self, request: dict[str, Any]) -> dict[Path, Attempt]:
        locator, holders = parse_locator(request["locator"]), {}
        for root in filter(Path.is_dir, self._paths):
            found = find_attempts(open_results(root).snapshots, locator)
            # The page may know the ids only masked, so they count only among attempts that share a locator.
            named = [
                each for each in found if (each.experiment_id, each.id) == (request["experiment"], request["eval"])
            ]
            if found:
                holders[root] = (named or found)[0]
                if not named and len({(each.experiment_id, each.id) for each in found}) > 1:
                    raise EvalpressError("Several attempts share this locator. Use `evalpress annotate` for this one.")
        if not holders:
            raise EvalpressError(
                "This attempt is in no results root, so a review of it could not be kept. "
                "Convert the harness's output with `evalpress convert`, then view that root."
            )
        return holders


def _check(request: Any) -> None:
    if not isinstance(request, dict) or not _NAMING.keys() <= request.keys():
        raise EvalpressError("A review names its locator, experiment and eval.")
    for key, value in request.items():
        if type(value) is not _KINDS.get(key) or (type(value) is list and set(map(type, value)) - {str}):
            raise EvalpressError(f'A review cannot have this "{key[:40]}".')


def _save(
    annotation: Annotation, holders: dict[Path, Attempt], saves: list[list[tuple[Path, str]]], settings: Settings
) -> None:
    changes: list[tuple[Path, str]] = []
    for root, attempt in holders.items():
        done = annotate(
            root, [annotation], experiments=[attempt.experiment_id], evals=[attempt.id], quotas=settings.restore_points
        )
        if done.change_id:
            if not changes:
                saves.append(changes)
            changes.append((root, done.change_id))


def _take_back(saves: list[list[tuple[Path, str]]], settings: Settings) -> None:
    if not saves:
        raise EvalpressError("Nothing was saved here for this attempt. `evalpress history` lists earlier changes.")
    for root, change_id in saves.pop():
        if undo(root, change_id, quotas=settings.restore_points).skipped:
            raise EvalpressError(f"The review in {root} has changed since, so it was kept. See `evalpress history`.")
