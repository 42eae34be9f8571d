"""Locators: the short, permanent names of attempts."""

import hashlib
import re
from urllib.parse import unquote

from evalpress.errors import MalformedLocatorError
from evalpress.jsonio import quote

_BASE36 = "0123456789abcdefghijklmnopqrstuvwxyz"
_LENGTH = 7
_PLACES = [36**place for place in reversed(range(_LENGTH))]
# The longer form is that of later niceeval versions, which we keep as aliases.
_LOCATOR = re.compile(r"@1(?:[0-9a-z]{7}|[0-9A-HJKMNP-TV-Z]{12})")
_STAMP = re.compile(r" #([0-9a-f]{6})$")
_IN_LINK = re.compile(r"(?:#/attempt/|(?:^|/)a/(?=@))([^/?&#.]*)")


def compute_locator(experiment_id: str, snapshot_started_at: str, eval_id: str, attempt: int) -> str:
    identity = f"[{quote(experiment_id)},{quote(snapshot_started_at)},{quote(eval_id)},{attempt}]"
    number = int.from_bytes(hashlib.sha256(b"niceeval.attempt-locator.v1\0" + identity.encode()).digest())
    number %= 36**_LENGTH
    return "@1" + "".join([_BASE36[number // place % 36] for place in _PLACES])


def is_locator(text: object) -> bool:
    return isinstance(text, str) and _LOCATOR.fullmatch(text) is not None


def parse_locator(text: str) -> str:
    """The locator in `text`, which may also be a pasted link to an attempt."""
    in_link = _IN_LINK.search(unquote(text))
    locator = (in_link[1] if in_link else text).strip().removeprefix("'")  # As `export` guards it.
    if is_locator(f"@{locator}"):  # PowerShell swallows a word that starts with @.
        return f"@{locator}"
    if not is_locator(locator):
        raise MalformedLocatorError(
            f'"{locator}" is not a locator. A locator is @1 and 7 lower-case letters or digits, as in @1x7f3q9k.'
        )
    return locator


def kept_apart(original_id: str, masked_id: str) -> str:
    """Ids that differ only in a secret must stay apart once it is masked, or their figures would merge."""
    if masked_id == original_id:
        return original_id
    return f"{_STAMP.sub('', masked_id)} #{stamp_of(original_id)}"


def stamp_of(name: str) -> str:
    """The same for a name and for what `kept_apart` makes of it."""
    stamped = _STAMP.search(name)
    return stamped[1] if stamped else hashlib.sha256(quote(name).encode()).hexdigest()[:6]


def is_same_but_for_masking(one: str, other: str) -> bool:
    return one == other or (any(map(_STAMP.search, (one, other))) and stamp_of(one) == stamp_of(other))
