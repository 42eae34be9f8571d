"""Attempts that are judged against another model's."""

from math import sqrt
from statistics import fmean, stdev

from converter.authoring.scores import Score
from evalpress.fields import Json, present
from evalpress.format.rows import WIN_RATE, contest_words


def contest_score(record: Json, share: float, opponent: str, explanation: str = "") -> Score:
    """Also puts the outcome into the record. `share` is the attempt's share of the win, from 0 to 1."""
    contest = "win" if share > 0.5 else "loss" if share < 0.5 else "tie"
    record |= {"opponent": opponent, "contest": contest}
    record["skipReason"] = f"{contest_words(contest, opponent)} {explanation}".strip()
    return Score(WIN_RATE, share, right_or_wrong=False, higher_is_better=True, is_fraction=False)


def win_rate_total(shares: list[float]) -> Json:
    stderr = stdev(shares) / sqrt(len(shares)) if len(shares) > 1 else None
    return present(measure=WIN_RATE, value=fmean(shares), stderr=stderr, n=len(shares), direction="higher", main=True)
