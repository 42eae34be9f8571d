"""The fields `outputs.EVALUATOR.FIELD` as scores, and the file's `metrics` as totals."""

import math
import re
from collections.abc import Iterator
from statistics import fmean, stdev

from converter.authoring import Fields, Json, Score, first, is_number, present, text

_DETAIL = re.compile(r".*_(?:result|reason|threshold|passed|status|properties|details|tokens|model|sample_\w+put)")
_HARMS = re.compile(r"violence|sexual|self_harm|hate_unfairness|defect_rate")
_QUALITIES = re.compile(
    r"groundedness|relevance|coherence|fluency|similarity|retrieval|completeness|intent_resolution|task_adherence"
    r"|tool_call_accuracy|f1_score|bleu|gleu|meteor|rouge"
)
_RESULTS = {"pass": True, "fail": False}


class Evaluators:
    """Names are `EVALUATOR.METRIC`, as those of the totals are."""

    def __init__(self, rows: list[Json]) -> None:
        self._rows = [_outputs(row) for row in rows]
        self._names = dict.fromkeys(name for row in self._rows for name in row)
        self.judged = [
            name.removesuffix("_result")
            for name in self._names
            if name.endswith("_result") and any(_result(row.get(name)) is not None for row in self._rows)
        ]
        self._others = [name for name in self._names if not (_DETAIL.fullmatch(name) or self._is_copy(name))]
        self._directions = {name: self._higher_is_better(name) for name in (*self.judged, *self._others)}

    def _is_copy(self, name: str) -> bool:
        original = name.replace(".gpt_", ".")
        is_judged = name in self.judged or name.removesuffix("_score") in self.judged
        return is_judged or (original != name and original in self._names)

    def _higher_is_better(self, name: str) -> bool | None:
        """A pass above the threshold shows it, and so does a failure below.

        A conversation does not: its number is the mean of its turns, and its result is the last turn's.
        """
        signs, per_turn = set(), f"{name.partition('.')[0]}.evaluation_per_turn"
        for row in self._rows:
            value, threshold = _value(row, name), row.get(f"{name}_threshold")
            passed = None if per_turn in row else _result(row.get(f"{name}_result"))
            if is_number(value) and is_number(threshold) and value != threshold and passed is not None:
                signs.add(passed == (value > threshold))
        if len(signs) == 1:
            return signs.pop()
        metric = name.partition(".")[2]
        return False if _HARMS.search(metric) else True if _QUALITIES.search(metric) else None

    def missing_from(self, row: Json) -> list[str]:
        outputs = _outputs(row)
        return [
            name
            for name in self.judged
            if outputs.get(f"{name}_result", "error") == "error" and outputs.get(f"{name}_status") != "skipped"
        ]

    def scores(self, row: Json) -> list[Score]:
        outputs = _outputs(row)
        scores = (self._score(outputs, name) for name in self._directions)
        return [score for score in scores if score.value is not None or score.passed is not None]

    def _score(self, outputs: Json, name: str) -> Score:
        threshold, passed = outputs.get(f"{name}_threshold"), _result(outputs.get(f"{name}_result"))
        value = _value(outputs, name) if name in self.judged else outputs.get(name)
        is_rating = (is_number(threshold) and threshold > 1) or name.replace(".", ".gpt_", 1) in self._names
        return Score(
            name,
            None if isinstance(value, dict | list) else value,
            passed=passed,
            threshold=threshold if is_number(threshold) and passed is not None else None,
            detail=text(outputs.get(f"{name}_reason")) or None,
            right_or_wrong=None if passed is not None else False,
            higher_is_better=self._directions[name],
            is_fraction=False if is_rating else None,  # From 1 to 5, where 1 is the worst.
        )

    def totals(self, metrics: Fields) -> list[Json]:
        return [
            self._total(name, value) for name, value in metrics.items() if is_number(value) and math.isfinite(value)
        ]

    def _total(self, name: str, value: float) -> Json:
        if name.endswith(".binary_aggregate"):
            is_harm = _HARMS.search(name) is not None  # Releases differ in whether that one counts passes or defects.
            return present(measure=name, value=value, n=len(self._rows), direction=None if is_harm else "higher")
        values = list(self._numbers(name))
        original = name.replace(".gpt_", ".")
        higher = self._directions.get(original, self._directions.get(original.removesuffix("_score")))
        higher = True if name.endswith("_passed") else False if name.endswith("defect_rate") else higher
        is_mean = len(values) > 1 and math.isclose(fmean(values), value) and not name.endswith("_threshold")
        return present(
            measure=name,
            value=value,
            n=len(values) or None,
            stderr=stdev(values) / math.sqrt(len(values)) if is_mean else None,
            direction=None if higher is None else "higher" if higher else "lower",
        )

    def _numbers(self, name: str) -> Iterator[float]:
        return (float(row[name]) for row in self._rows if is_number(row.get(name)))


def _outputs(row: Json) -> Json:
    return {name[8:]: cell for name, cell in row.items() if name.startswith("outputs.") and name.count(".") > 1}


def _value(outputs: Json, name: str) -> object:
    """A safety evaluator has a label under the metric's name, and the number beside it."""
    return first(outputs, f"{name}_score", name)


def _result(cell: object) -> bool | None:
    return _RESULTS.get(text(cell).lower())
