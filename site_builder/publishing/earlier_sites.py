"""Sites that were built under earlier settings, as previews and for a rollback, may show more than today's would."""

import html
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from evalpress.errors import EvalpressError
from evalpress.format.artifact_kinds import ARTIFACT_KINDS
from evalpress.format.times import parse_age, parse_time
from evalpress.git.git_program import PublishError
from evalpress.masking import Masker
from evalpress.masking.redactor import masker_of
from evalpress.masking.sightings import Sightings
from evalpress.query.selection import matches
from evalpress.settings import Settings
from evalpress.settings.defaults import SiteSettings
from evalpress.wording import some
from site_builder.page_addresses import report_file
from site_builder.pages.reports.report_files import report_files
from site_builder.publishing.site_branch import SiteBranch, SiteInTree
from site_builder.shell.site_keys import PASSWORD_VARIABLE

_NAMED_BY_THE_USER = {"custom pattern", "environment value"}
_TELLING_LENGTH = 8
"""Outside the records, a shorter find comes of text that was cut or joined after masking, as in `/home/u…`."""


def check_shows_no_more(earlier: SiteInTree, live: SiteInTree, settings: Settings) -> None:
    if reason := next(_objections(earlier, live, settings), None):
        raise PublishError(
            f"Nothing was pushed, because the earlier site {reason}. To go back under today's settings, take the "
            "change back with `evalpress undo` or `evalpress remove`, and publish with --allow-broken-links."
        )


def uncovered_previews(branch: SiteBranch, password: str | None, masker: Masker | None = None) -> list[SiteInTree]:
    """Those that are not under the `password`, or show what the `masker` masks."""

    def is_uncovered(preview: SiteInTree) -> bool:
        if password and not preview.opens:
            return True
        return bool(masker and (password or not preview.recipe) and _secrets_shown(preview, masker))

    return list(filter(is_uncovered, branch.previews(password)))


def _objections(earlier: SiteInTree, live: SiteInTree, settings: Settings) -> Iterator[str]:
    if settings.site.encrypt and not earlier.recipe:
        yield "is not encrypted"
    if earlier.recipe:
        if not earlier.passwords:
            raise PublishError(f"A rollback reads the earlier site first. Put its password in {PASSWORD_VARIABLE}.")
        if not earlier.opens:
            yield "has another password than today's"
        if live.is_locked_against_us:
            yield "has another password than the live one"
    if settings.site.experiments or settings.site.keep_artifacts or set(ARTIFACT_KINDS) - set(settings.site.artifacts):
        yield from _left_out_today(earlier, settings.site)
    if reports := sorted(each for each in earlier.addresses if each.startswith("reports/")):
        today = {report_file(name) for name in report_files(settings.site)[0]} | live.addresses
        if gone := [each.split("/")[1] for each in reports if each not in today]:
            yield f"shows reports that are not published today ({some(gone)})"
    if (masker := masker_of(settings)) and (found := _secrets_shown(earlier, masker)):
        # Markup around masked text can look like a secret to a general rule, and then does so in the live site too.
        harmless: set[str] = set()
        with suppress(EvalpressError, OSError, ValueError, KeyError):
            harmless = _secrets_shown(live, masker).secrets
        if found.keys() & _NAMED_BY_THE_USER or found.secrets - harmless:
            yield f"shows what is masked today ({some(sorted(found))})"


def _secrets_shown(site: SiteInTree, masker: Masker) -> Sightings:
    every = Sightings()
    for content in site.contents():
        masker.mask(html.unescape(content) if isinstance(content, str) else content, found := Sightings())
        if (
            found.keys() & _NAMED_BY_THE_USER
            or _run_in(content)
            or any(len(it) >= _TELLING_LENGTH for it in found.secrets)
        ):
            every.update(found)
            every.secrets |= found.secrets
    return every


def _left_out_today(site: SiteInTree, settings: SiteSettings) -> Iterator[str]:
    experiments: set[str] = set()
    kinds_by_start: dict[str, set[str]] = {}
    for pack in site.contents():
        if run := _run_in(pack):
            experiments.add(run["experimentId"])
            kinds_by_start.setdefault(run["startedAt"], set()).update(*map(_kinds_shown, pack[1:]))
        elif isinstance(pack, dict) and "evalNames" in pack:  # The catalogue also has runs of totals alone.
            experiments.update(each["id"] for each in pack["experiments"])
    if names := sorted(name for name in experiments if not matches(name, settings.experiments)):
        yield f"shows experiments that are left out today ({some(names)})"
    newest = max(map(parse_time, kinds_by_start), default=None)
    for start, shown in kinds_by_start.items():
        age = settings.keep_artifacts
        kept = () if age and newest and newest - parse_time(start) > parse_age(age) else settings.artifacts
        if names := [kind for kind, key in ARTIFACT_KINDS.items() if key in shown and kind not in kept]:
            yield f"shows artifacts that are left out today ({some(names)})"


def _run_in(pack: Any) -> dict[str, Any] | None:
    """The header, if it is a pack of records."""
    first = pack[0] if isinstance(pack, list) and pack else None
    return first if isinstance(first, dict) and {"experimentId", "experimentKey", "startedAt"} <= first.keys() else None


def _kinds_shown(attempt: list[Any]) -> list[str]:
    return [key for key, reference in attempt[1]["artifacts"].items() if "leftOut" not in reference]
