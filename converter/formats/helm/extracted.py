"""What a metric takes from a completion before it compares. A run does not save that, so it is taken again."""

import re
from collections.abc import Callable

_NUMBER = re.compile(r"-?[\d,]+(?:.\d+)?")


def _final_number(text: str) -> str:
    return "".join(_NUMBER.findall(text)[-1:]).replace(",", "")


def _last_box(text: str) -> str:
    _, found, rest = text.rpartition("\\boxed{")
    depth = 1
    for at, character in enumerate(rest if found else ""):
        depth += (character == "{") - (character == "}")
        if not depth:
            return rest[:at]
    return ""


_RULES: dict[str | None, Callable[[str], str]] = {
    "final_number_exact_match": _final_number,
    "exact_match_indicator": lambda text: text.rpartition(" ")[2].strip(),
    "math_equiv_chain_of_thought": _last_box,
}


def extracted(metric: str | None, text: str) -> str:
    return _RULES[metric](text) if metric in _RULES else text
