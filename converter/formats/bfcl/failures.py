"""Why a row failed: the checker's words, and the two values that it compared. A call is `{function: arguments}`."""

import re
from collections.abc import Iterator
from typing import Any

from converter.authoring import Fields, Json, Score, as_text, first, mapping, mappings, plural, quoted_names, text

_PLAINER = {
    "irrelevance_error:decoder_success": "It called a function, though none of those offered fits the request.",
    "relevance_error:decoder_failed": "No call could be read from the response, though a function fits the request.",
}
_REQUIRED = re.compile(r"Missing required parameter: '([^']+)'")
_IGNORED_IN_TEXT = re.compile(r"[ ,./\-_*^]")


def error_type(failure: Fields) -> Any:
    return first({**mapping(failure.get("error")), **failure}, "error_type")


def leaves(value: Any) -> Iterator[Any]:
    """A multi-turn row has lists by turn and step."""
    if isinstance(value, list):
        for item in value:
            yield from leaves(item)
    elif value is not None:
        yield value


def accuracy_of(failure: Fields) -> Score:
    """`failure` is empty for a row that passed."""
    if not failure:
        return Score("accuracy", True)
    kind, details = text(error_type(failure)), mapping(mapping(failure.get("error")).get("details"))
    said = [_PLAINER.get(kind, ""), *_messages(failure.get("error"))]
    made, possible = first(failure, "model_result_decoded", "decoded_result"), failure.get("possible_answer")
    compared: tuple[Any, Any] | None = None
    if differences := mapping(details.get("differences")):
        said.append(f"It differs in {quoted_names(list(differences))}.")
        compared = _sides(differences)
    elif kind.startswith("irrelevance") and made:
        compared = [], made
    elif isinstance(made, list) and isinstance(possible, list) and kind.startswith("multi_turn"):
        if missing := list(leaves(details.get("missing_items"))):
            said.append(f"No call returned {', '.join(map(as_text, missing))}")
        compared = _turns(possible, made, " ".join(said))
    elif isinstance(made, list) and isinstance(possible, list):
        if kind.endswith("wrong_count"):
            said.append(f"It made {plural(len(made), 'call')}; expected {len(possible):,}.")
        compared = _expected_calls(possible, made, _REQUIRED.findall(" ".join(said))), made
    return Score("accuracy", False, detail="\n".join(filter(None, said)) or None, compared=compared)


def _messages(error: Any) -> Iterator[str]:
    """Where parallel calls have no match, the checker says what is wrong with each."""
    for part in leaves(error):
        fields = mapping(part)
        inner = [each["sub_error"] for each in mappings(list(fields.values())) if "sub_error" in each]
        yield from map(as_text, leaves(inner or fields.get("error_message", part)))


def _sides(differences: Fields) -> tuple[Json, Json]:
    return (
        {name: mapping(sides).get("ground_truth") for name, sides in differences.items()},
        {name: mapping(sides).get("model") for name, sides in differences.items()},
    )


def _turns(possible: list[Any], made: list[Any], message: str) -> tuple[Json, Json]:
    """The turn that the checker names, counted from 0 as it counts them. Otherwise all."""
    named = re.search(r"\bturn (\d{1,4})\b", message)
    numbers = [int(named[1])] if named else range(max(len(possible), len(made)))
    return (
        {f"turn {at}": list(leaves(possible[at : at + 1])) for at in numbers},
        {f"turn {at}": list(leaves(made[at : at + 1])) for at in numbers},
    )


def _expected_calls(possible: list[Any], made: list[Any], required: list[str]) -> list[Json]:
    """Of all that is allowed, what is nearest to the calls made, and in their order, which does not count."""
    left = [(name, allowed) for call in mappings(possible) for name, allowed in call.items()]
    expected = []
    for name, given in (each for call in mappings(made) for each in call.items()):
        # A model that allows no dot in a function's name is given an underscore for it.
        alike = [each for each in left if name in (each[0], each[0].replace(".", "_"))]
        if alike:
            nearest = min(alike, key=lambda each: _distance(_nearest(each[1], given), given))
            left.remove(nearest)
            expected.append({name: _nearest(nearest[1], dict.fromkeys(required) | dict(mapping(given)))})
    return expected + [{name: _nearest(allowed, {})} for name, allowed in left]


def _nearest(allowed: Any, given: Any) -> Any:
    """Each key of an object has a list of the values that it may take, in which "" lets it be left out."""
    if isinstance(allowed, list):
        items = given if isinstance(given, list) else []
        return [_nearest(each, items[at] if at < len(items) else None) for at, each in enumerate(allowed)]
    if not isinstance(allowed, dict):
        is_alike = isinstance(allowed, str) and isinstance(given, str) and _plain(allowed) == _plain(given)
        return given if is_alike else allowed
    chosen, own = {}, mapping(given)
    for name, values in allowed.items():
        values = values if isinstance(values, list) else [values]
        options = [_nearest(each, own.get(name)) for each in values]
        if name in own and own[name] in options:
            chosen[name] = options[options.index(own[name])]
        elif (name in own or "" not in values) and (stated := [each for each in options if each != ""]):
            chosen[name] = stated[0]
    return chosen


def _plain(value: str) -> str:
    return _IGNORED_IN_TEXT.sub("", value).lower().replace("'", '"')


def _distance(expected: Any, given: Any) -> int:
    ours, theirs = mapping(expected), mapping(given)
    return sum(ours.get(name) != theirs.get(name) for name in {*ours, *theirs})
