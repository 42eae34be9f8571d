"""Attempts that are judged against another model's."""

from math import sqrt
from statistics import fmean, stdev

from converter.authoring.scores import Score
from evalpress.fields import Json, present

_WIN_RATE = "win_rate"
_WORDS = {"win": "Won against", "tie": "Tied with", "loss": "Lost to"}


def contest_score(share: float, opponent: str, explanation: str = "") -> tuple[str, Score]:
    """`win`, `tie` or `loss`, and the score for it. `share` is the attempt's share of the win, from 0 to 1."""
    contest = "win" if share > 0.5 else "loss" if share < 0.5 else "tie"
    detail = f"{_WORDS[contest]} {opponent}. {explanation}".strip()
    return contest, Score(_WIN_RATE, share, detail=detail, right_or_wrong=False, higher_is_better=True)


def win_rate_total(shares: list[float]) -> Json:
    stderr = stdev(shares) / sqrt(len(shares)) if len(shares) > 1 else None
    return present(measure=_WIN_RATE, value=fmean(shares), stderr=stderr, n=len(shares), direction="higher", main=True)
