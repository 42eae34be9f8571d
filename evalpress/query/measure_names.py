"""Our own measures, and what a harness's name for one usually means."""

import re
from functools import lru_cache
from typing import Literal

Direction = Literal["higher", "lower", ""]
"""Which is better. Empty for unknown, which never ranks or gates."""
Unit = Literal["rate", "fraction", "usd", "tokens", "ms", ""]
"""A rate and a fraction both run from 0 to 1, and a rate reads as a percentage."""

PASS_RATE, FIRST_TRY, WITHIN_TRIES = RATES = ("pass_rate", "first_try", "within_tries")
UNNAMED = "score"
"""The measure of a table's column that names only its benchmark."""
AMOUNT_UNITS: dict[str, Unit] = {"cost": "usd", "tokens": "tokens", "duration": "ms"}
_LABELS = {
    PASS_RATE: "Pass rate", FIRST_TRY: "First try", WITHIN_TRIES: "Within tries", "cost": "Cost", "tokens": "Tokens",
    "duration": "Time",
}  # fmt: skip

_RATE = (
    r"acc|accuracy|(?:exact|extractive) match|em|pass rate|pass \d+|resolved?(?: rate)?|success(?: rate)?|win ?rate"
    r"|mc[12]"
)
_HIGHER = (
    rf"{_RATE}|f1|mcc|precision|recall|auc|bleu\d?|sacrebleu|rouge\w*|chrf|meteor|bleurt|comet|reward|score|rating|elo"
    r"|correct(?:ness)?|quality|helpfulness|relevanc[ey]|faithfulness|groundedness|coherence|fluency|similarity|ndcg|mrr"
)
_LOWER = (
    r"ppl|perplexity|loss|nll|bpb|bits per byte|wer|cer|ter|mse|rmse|mae|ece|brier|errors?|distance|toxicity|bias"
    r"|hallucinations?|likelihood diff(?:erence)?|cost|latency|duration|attack success"
)
_UNDIRECTED = r"std|stddev|stderr|sd|var|variance|ci|count|num|n|length(?! controlled)|threshold|instances|risk|harm\w*"
_AMOUNT = r"tokens|len|length|words|chars|characters|seconds|secs|ms|time|latency|duration|cost|price|usd|count"
_COUNT = rf"(?:.* )?(?:{_AMOUNT})(?: (?:per .*|s|avg|mean|median|total|p\d+))?|(?:n|total) .*|(?:.* )?num .*"
# Aider ranks by pass_rate_2, which is after its second try.
_PREFERRED = ("pass rate", "acc", "accuracy", "exact match", "em", "acc norm", "score", "f1", "pass rate 2")


def label_of(measure: str) -> str:
    return _LABELS.get(measure, measure)


def score_measure(name: str) -> str:
    """A score that has the name of one of our measures keeps apart from it."""
    return f"score:{name}" if name in _LABELS else name


@lru_cache(maxsize=4096)
def usual_direction(measure: str) -> Direction:
    words = _words(measure)
    if _has(_UNDIRECTED, words):
        return ""
    if _has(_RATE, words) and not _has("attack", words):  # As in bias_accuracy.
        return "higher"
    return "lower" if _has(_LOWER, words) else "higher" if _has(_HIGHER, words) else ""


@lru_cache(maxsize=4096)
def is_usually_rate(measure: str) -> bool:
    return _has(_RATE, _words(measure))


@lru_cache(maxsize=4096)
def is_count(measure: str) -> bool:
    """Tokens, lengths, times, costs and tallies, which say how much was done and not how well."""
    words = _words(measure)
    is_grade = _has(_HIGHER, words) and not _has("n|num|count", words)
    return measure in AMOUNT_UNITS or (not is_grade and re.fullmatch(_COUNT, words) is not None)


def is_share_correct(measure: str) -> bool:
    """One of the plain names for the share of evals that were right at one try."""
    return _words(measure) in ("pass rate", "acc", "accuracy", "pass 1", "resolved rate", "success rate")


def usual_unit(measure: str) -> Unit:
    """Of a total whose value lies from 0 to 1."""
    if is_usually_rate(measure):
        return "rate"
    return "fraction" if _has("freq(?:uency)?|proportion|fraction|share|f1|precision|recall", _words(measure)) else ""


def is_pooled(measure: str) -> bool:
    """Whether the figure for a whole task is something other than the mean of its evals' figures."""
    return _has("ppl|perplexity|bits per byte", _words(measure))


def preference(measure: str) -> tuple[int, int, str]:
    """Sorts the likelier headline first, by its name alone."""
    words = _words(measure)
    if words in _PREFERRED:
        return _PREFERRED.index(words), 0, measure
    return len(_PREFERRED) + (not is_usually_rate(measure)), len(measure), measure


def _words(name: str) -> str:
    return " ".join(re.findall(r"[a-z0-9]+", re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", " ", name).lower()))


def _has(pattern: str, words: str) -> bool:
    return re.search(rf"\b(?:{pattern})\b", words) is not None
