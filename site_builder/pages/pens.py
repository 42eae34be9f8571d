"""Each row's colour and dashes, which are the same in every chart."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from evalpress.query.ranking.contenders import Contender

_COLOURS = (
    "#2453bf", "#d9730d", "#0a8f7a", "#c2398a", "#6b8e12", "#7339b8", "#1b9bd1", "#c8372d", "#85573b", "#6b7480",
)  # fmt: skip
"""The style sheet has a lighter one of each for a dark page."""
_DASHES = ("", "7 4", "2 3", "9 3 2 3")


class Pen(NamedTuple):
    number: int

    @property
    def colour(self) -> str:
        return _COLOURS[self.number % len(_COLOURS)]

    @property
    def css_class(self) -> str:
        return f"pen-{self.number % len(_COLOURS) + 1}"

    @property
    def dashes(self) -> str:
        return _DASHES[self.number // len(_COLOURS) % len(_DASHES)]


def pens_of(contenders: Iterable[Contender]) -> dict[str, Pen]:
    """By experiment id. Given a whole root, a row has one pen in every chart. Series take the plain lines."""
    rows = list(contenders)
    order = sorted({(each.step is None, _numbers_in_order(each.title), each.key) for each in rows})
    numbers = {key: number for number, (_, _, key) in reversed(list(enumerate(order)))}
    return {each.experiment_id: Pen(numbers[each.key]) for each in rows}


def _numbers_in_order(title: str) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), title)
