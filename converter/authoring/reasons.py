"""A reason for a grade, where the harness gives none."""

from collections.abc import Iterable, Sequence

from converter.authoring.excerpts import last_words
from evalpress.fields import Fields, as_text

_QUOTED_LENGTH = 200
_ENDING_LENGTH = 120
_MOST_NAMED = 3


def answer_reason(answer: object, target: object) -> str | None:
    """The reason for a grade, as in `Answered "26"; expected "25".` What is too long for a sentence is left out."""
    expected = _quoted(target)
    sentence = "; ".join(filter(None, (_answered(answer), expected and f"expected {expected}")))
    return f"{sentence[0].upper()}{sentence[1:]}." if sentence else None


def instructions_reason(case: Fields, followed: object) -> str | None:
    """For IFEval and its kin. `followed` has a boolean for each of the case's instructions, or is only their share."""
    names = case.get("instruction_id_list") or case.get("instructions_id_list")
    if not isinstance(names, list) or not names:
        return None
    if isinstance(followed, list) and len(followed) == len(names):
        names = [name for name, is_followed in zip(names, followed, strict=True) if not is_followed]
    elif followed == 1:
        return None
    elif followed != 0 and len(names) > 1:
        return f"Not all of these instructions were followed: {quoted_names(names, len(names))}."
    return f"Not followed: {quoted_names(names, len(names))}." if names else None


def failed_tests_reason(names: Iterable[str]) -> str:
    """Empty if there are none."""
    distinct = list(dict.fromkeys(names))
    return f"Failed: {quoted_names(distinct)}." if distinct else ""


def quoted_names(names: Sequence[object], most: int = _MOST_NAMED) -> str:
    """In quotes, so that lists still group the reasons that differ only in them."""
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(f'"{name}"' for name in names[:most]) + more


def _answered(answer: object) -> str | None:
    """A long response is not called the answer: the harness may have taken another from it than its last words."""
    if isinstance(answer, str) and not answer.strip():
        return "no answer was found"
    if isinstance(answer, str) and len(answer.strip()) + 2 > _QUOTED_LENGTH:
        ending = last_words(answer.strip().rpartition("\n")[2], _ENDING_LENGTH).strip()
        return f'the response ends with "{ending}"' if ending else None
    return (shown := _quoted(answer)) and f"answered {shown}"


def _quoted(value: object) -> str | None:
    """A list of texts or numbers holds alternatives."""
    choices = [] if value is None else value if isinstance(value, list) else [value]
    if any(isinstance(choice, dict | list) for choice in choices):
        shown = as_text(value)
    else:
        shown = " or ".join(f'"{_ending(as_text(choice).strip())}"' for choice in choices)
    return shown if len(shown) <= _QUOTED_LENGTH else None


def _ending(text: str) -> str:
    """A worked solution has its result in its last line."""
    return "… " + text.rpartition("\n")[2] if len(text) + 2 > _QUOTED_LENGTH and "\n" in text else text
