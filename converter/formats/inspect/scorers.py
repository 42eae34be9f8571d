"""Inspect's score values as numbers, the score that decides a verdict, and the log's own metrics."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from converter.authoring import (
    Json,
    Score,
    answer_reason,
    as_text,
    integer,
    is_likeness,
    is_number,
    mappings,
    present,
    some,
    text,
    totals_in_reported,
    unquoted,
)

_GRADES = {"C": (1, "Correct"), "P": (0.5, "Partly correct"), "I": (0, "Incorrect"), "N": (0, "No answer")}
_GRADE_VALUES = frozenset({0, 0.5, 1})
_OTHER_LETTER = re.compile("[A-Z][+-]?")


class ScorerRules(NamedTuple):
    decider: str | None
    """The first score, starting with the headline's, that tells right from wrong throughout the run."""
    lettered: set[str]
    """Scores that have other letters too, as school grades do. Their C does not mean correct."""
    counts_errors: bool
    """Whether a sample that raised was graded all the same."""
    doubts: list[str]
    cluster_key: str | None
    """The field of a sample's metadata by which the task clusters its errors."""


def grading_of(header: Json, samples: Iterable[Json]) -> ScorerRules:
    totals = _headline_first(header)
    values: dict[str, set[float]] = defaultdict(set, {_name(total): set() for total in totals})
    labels: dict[str, Counter[str]] = defaultdict(Counter)
    sizes: Counter[str] = Counter()
    for sample in samples:
        for scorer, score in (sample.get("scores") or {}).items():
            for name, value in _parts(scorer, score.get("value")):
                if is_number(number := _number(value)):
                    values[name].add(number)
                elif isinstance(value, str):
                    labels[name][value] += 1
                sizes[name] += 1
    lettered = {name for name, seen in labels.items() if any(map(_OTHER_LETTER.fullmatch, seen))}
    decider = _decider(totals, {name: seen for name, seen in values.items() if name not in lettered})
    doubts = [
        f"{name} gives letters other than C, P, I and N, so its grades are kept as labels and decide no verdict."
        for name in sorted(lettered)
        if values.get(name)
    ]
    doubts += [
        f"{seen.total():,} of {sizes[name]:,} grades of {name} were not understood ({some(sorted(seen))}), so they "
        "are kept as labels and neither pass nor fail. Inspect counts them as 0."
        for name, seen in labels.items()
        if name == decider or (name not in lettered and any(label.upper() in _GRADES for label in seen))
    ]
    counts_errors = bool((header["eval"].get("config") or {}).get("score_on_error"))
    return ScorerRules(decider, lettered, counts_errors, doubts, _cluster_key(header, totals))


def _cluster_key(header: Json, totals: list[Json]) -> str | None:
    """From the reported metrics, or else the declared ones, which are all that a run has if it stopped early."""
    owners = [header["eval"], *mappings(header["eval"].get("scorers"))]
    options = [metric.get("params") for total in totals for metric in total["metrics"].values()]
    options += [metric.get("options") for owner in owners for metric in mappings(owner.get("metrics"))]
    return next(filter(None, (text(each.get("cluster")) for each in mappings(options))), None)


def _decider(totals: list[Json], values: dict[str, set[float]]) -> str | None:
    accuracies = {_name(total) for total in totals if "accuracy" in total["metrics"]}
    for name, seen in values.items():
        is_graded = seen <= _GRADE_VALUES or (name in accuracies and all(0 <= value <= 1 for value in seen))
        if seen and is_graded and not is_likeness(name):
            return name
    return None


def scores_of(sample: Json, grading: ScorerRules) -> list[Score]:
    """The deciding one first."""
    scores = []
    for scorer, score in (sample.get("scores") or {}).items():
        # A grader's prompt and reply are in the transcript.
        metadata = {key: value for key, value in (score.get("metadata") or {}).items() if key != "grading"}
        for position, (name, value) in enumerate(_parts(scorer, score.get("value"))):
            decides, is_label = name == grading.decider, name in grading.lettered and isinstance(value, str)
            grade = _GRADES.get(value) if isinstance(value, str) and not is_label else None
            tells_why = decides or position == 0
            reasons = [
                grade and f"{grade[1]}.",
                answer_reason(score.get("answer"), sample.get("target") or None) if decides else None,
            ]
            scores.append(
                Score(
                    name,
                    value if is_label else _number(value),
                    detail=_detail(filter(None, reasons), score if tells_why else {}),
                    evidence=as_text(metadata) if metadata and tells_why else None,
                    group=None if name == scorer else scorer,
                    right_or_wrong=True
                    if decides or grade
                    else False
                    if is_likeness(name) or name in grading.lettered
                    else None,
                    gate=decides,
                )
            )
    return sorted(scores, key=lambda score: not score.gate)


def answer_of(sample: Json, decider: str | None) -> str | None:
    scores = sample.get("scores") or {}
    ordered = sorted(scores, key=lambda scorer: not (decider or "").startswith(scorer))
    return next(filter(None, (scores[scorer].get("answer") for scorer in ordered)), None)


def _detail(sentences: Iterable[str], score: Json) -> str | None:
    summary = " ".join([*sentences, *([f"Reason: {score['reason']}."] if score.get("reason") else [])])
    explanation = as_text(score.get("explanation") or "").strip()
    # The matching scorers explain by repeating the output.
    is_echo = summary and f'"{explanation}"'.lower() in summary.lower()
    return "\n\n".join(filter(None, [summary, None if is_echo else explanation])) or None


def _parts(scorer: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        yield from ((f"{scorer}.{key}", part) for key, part in value.items())
    elif isinstance(value, list):
        yield from ((f"{scorer}.{position}", part) for position, part in enumerate(value, 1))
    else:
        yield scorer, value


def _number(value: Any) -> Any:
    """As Inspect's `value_to_float`, but a label that it would count as 0 stays a label."""
    if not isinstance(value, str):
        return None if isinstance(value, float) and math.isnan(value) else value
    return _GRADES[value][0] if value in _GRADES else unquoted(value)


def reported_metrics(header: Json) -> Json:
    totals = _headline_first(header)
    has_reducers = len({total.get("reducer") for total in totals}) > 1
    headline = ((header.get("results") or {}).get("headline") or {}).get("metric")
    reported = {}
    for total in totals:
        is_named = total.get("reducer") and (has_reducers or total["reducer"] != "mean")
        reducer = f" ({total['reducer']})" if is_named else ""
        names = _metric_names(total, header)
        for metric in sorted(total["metrics"], key=lambda metric: metric != headline):
            if is_number(value := total["metrics"][metric].get("value")):
                reported[f"{_name(total)}/{names[metric]}{reducer}"] = value
    usages = ((header.get("stats") or {}).get("model_usage") or {}).values()
    if tokens := sum(usage.get("total_tokens") or 0 for usage in usages):
        reported["total_tokens"] = tokens
    return reported


def _metric_names(total: Json, header: Json) -> dict[str, str]:
    """Inspect names grouped metrics by their group alone, and numbers those that clash: `maths`, then `maths2`."""
    scorers = [each for each in header["eval"].get("scorers") or () if each.get("name") == total.get("scorer")]
    declared = header["eval"].get("metrics") or next((each.get("metrics") for each in scorers), None)
    grouped = [as_text(each) for each in mappings(declared) if text(each.get("name")).endswith("grouped")]
    errors = [place for place, each in enumerate(grouped, 1) if "stderr" in each] if grouped else [2]
    clashing = {each.get("name") for key, each in total["metrics"].items() if each.get("name", key) != key}
    names = {}
    for key, metric in total["metrics"].items():
        name, place = metric.get("name", key), key.removeprefix(metric.get("name", key)) or "1"
        if name in ("lower", "upper") and metric.get("group", "ci") != "grouped":
            names[key] = f"ci_{key}"
        elif name in clashing and place.isdecimal() and metric.get("group", "grouped") == "grouped":
            rank = int(place) - sum(each < int(place) for each in errors)
            names[key] = f"{name}_stderr" if int(place) in errors else name if rank == 1 else key
        else:
            names[key] = key
    return names


def reported_totals(header: Json) -> list[Json]:
    sizes = {_name(total): integer(total.get("scored_samples")) for total in _headline_first(header)}
    return [
        total | present(n=sizes.get(total["measure"].rpartition("/")[0]) or None)
        for total in totals_in_reported(reported_metrics(header), "inspect")
    ]


def _headline_first(header: Json) -> list[Json]:
    results = header.get("results") or {}
    headline = results.get("headline") or {}
    wanted = {"scorer": headline.get("scorer"), "name": headline.get("score"), "reducer": headline.get("reducer")}
    totals = [{**total, "metrics": total.get("metrics") or {}} for total in results.get("scores") or ()]
    return sorted(totals, key=lambda total: any(value and total.get(key) != value for key, value in wanted.items()))


def _name(total: Json) -> str:
    scorer, name = total.get("scorer") or total["name"], total["name"]
    return str(name if scorer == name else f"{scorer}.{name}")
