"""What an attempt's page shows of its case above the tabs, besides its record."""

from collections.abc import Mapping, Sequence
from typing import Any

from evalpress.fields import Fields, mapping, present, text
from evalpress.format.turns import answer_event
from site_builder.packs.prose.maths import render_maths

_LONGEST_TYPESET = 8_000
_LONGEST_COMPARED = 4_000
_FIRST_SCREEN = 500
"""Characters of a transcript that show without scrolling."""
_ENDING = 300


def case_of(record: Mapping[str, Any], outcome: str, events: Sequence[Fields] | None) -> dict[str, Any]:
    """`maths` has the question, target, answer and reply as HTML, where they hold any. All that is given is masked."""
    extras = mapping(record.get("evalpress"))
    reply = _reply(extras, events) if outcome == "failed" and events and extras.get("answer") is None else None
    maths = {}
    for key in ("input", "target", "answer", "reply") if extras else ():
        value = reply if key == "reply" else extras.get(key)
        if type(value) is str and len(value) <= _LONGEST_TYPESET and (html := render_maths(value)):
            maths[key] = html
    return present(maths=maths or None, reply=reply)


def _reply(extras: Fields, events: Sequence[Fields]) -> str | None:
    """The last message, to set beside the target: whole if both are JSON, and its end if that is far down the page."""
    if (target := extras.get("target")) is None or (place := answer_event(events)) is None:
        return None
    reply = text(events[place].get("text")).strip()
    is_structured = isinstance(target, dict | list) or text(target).lstrip().startswith(("{", "["))
    if is_structured and reply.startswith(("{", "[", "```")) and len(reply) <= _LONGEST_COMPARED:
        return reply
    if place < 3 and sum(len(text(event.get("text"))) for event in events[: place + 1]) <= _FIRST_SCREEN:
        return None
    return (reply if len(reply) <= _ENDING else f"… {reply[-_ENDING:].split(maxsplit=1)[-1]}") or None
