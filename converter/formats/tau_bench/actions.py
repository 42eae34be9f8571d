"""The calls that a task expects, beside those that were made. A call is `{tool: arguments}`."""

import ast
import json
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from converter.authoring import Fields, Json, as_text, decoded, first, mapping, mappings, quoted_names, text

_ONLY_READS = re.compile(
    r"(?:get|list|search|find|check|can)_.*|think|calculate|transfer_to_human_agents|run_speed_test"
)


def expected_changes(actions: object) -> list[Json]:
    return [_call(action) for action in mappings(actions) if not _ONLY_READS.fullmatch(text(action.get("name")))]


def changes_made(messages: Iterable[Fields]) -> list[Json]:
    """The agent's and the customer's. A call that its tool refused changed nothing. Ids can repeat."""
    made: list[tuple[object, Fields]] = []
    for message in messages:
        made += [
            (call.get("id"), mapping(call.get("function")) or call) for call in mappings(message.get("tool_calls"))
        ]
        is_refusal = message.get("error") or text(message.get("content")).startswith("Error")
        if message.get("role") == "tool" and is_refusal:
            places = [at for at, (call_id, _) in enumerate(made) if call_id == first(message, "tool_call_id", "id")]
            if places:
                del made[places[-1]]
    return expected_changes([call for _, call in made])


def difference(expected: list[Json], made: list[Json]) -> str:
    """In words. Empty if they are the same calls."""
    extra = list(made)
    missing = []
    for call in expected:
        if call in extra:
            extra.remove(call)
        else:
            missing.append(call)
    wanted, given = ([name for call in calls for name in call] for calls in (missing, extra))
    kinds = {
        "Called with other arguments": [name for name in wanted if name in given],
        "Not called": [name for name in wanted if name not in given],
        "Not expected": [name for name in given if name not in wanted],
    }
    return " ".join(f"{kind}: {quoted_names(list(dict.fromkeys(names)))}." for kind, names in kinds.items() if names)


def _call(call: Fields) -> Json:
    return {as_text(call.get("name")): _arguments(decoded(first(call, "kwargs", "arguments")))}


def _arguments(given: Any) -> Any:
    """Some agents write them as Python prints a dict."""
    with suppress(SyntaxError, ValueError, TypeError, MemoryError, RecursionError):
        return decoded(json.dumps(ast.literal_eval(given))) if isinstance(given, str) else given or {}
    return given
