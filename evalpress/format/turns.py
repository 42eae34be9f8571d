"""Where a transcript has its question and its answer."""

from collections.abc import Iterable, Sequence

from evalpress.fields import Fields, mapping


def question_event(events: Sequence[Fields]) -> int | None:
    """The user's first message."""
    return _first_said_by("user", events, range(len(events)))


def answer_event(events: Sequence[Fields]) -> int | None:
    """The model's last message."""
    return _first_said_by("assistant", events, reversed(range(len(events))))


def _first_said_by(role: str, events: Sequence[Fields], places: Iterable[int]) -> int | None:
    """Not a system prompt, a grader's turn or a sub-agent's."""
    for place in places:
        event = events[place]
        if event.get("role") == role and event.get("type") == "message":
            extras = mapping(event.get("evalpress"))
            if not (extras.get("role") or extras.get("label") or extras.get("parentCallId")):
                return place
    return None
