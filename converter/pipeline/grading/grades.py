"""An attempt's verdict, assertions and named scores, from its scores and the one that decides."""

from collections.abc import Sequence
from itertools import count
from typing import Any

from converter.authoring.options import Options
from converter.authoring.scores import Scales, Score, amount_of
from converter.pipeline.grading.deciding_score import Decision, PassRule
from evalpress.wording import number, some


class Grader:
    def __init__(self, scales: Scales, options: Options) -> None:
        self.scales, self.options = scales, options
        self._rule = PassRule(scales, options)
        self._regraded_by: dict[str, bool] = {}
        """The scores that an option made decide, and whether each runs from 0 to 1."""

    def doubt(self) -> str | None:
        """After grading: what suggests that `--pass-threshold` did not do what the user meant."""
        threshold = self.options.pass_threshold
        if threshold is None:
            return None
        if not self._regraded_by:
            return "--pass-threshold is not used, since no attempt has a numeric score."
        if threshold > 1 and all(self._regraded_by.values()):
            return (
                f"nothing can reach --pass-threshold {number(threshold)}: "
                f"the values of {some(list(self._regraded_by))} run from 0 to 1."
            )
        return None

    def grade(self, record: dict[str, Any], scores: Sequence[Score]) -> None:
        """Fills in the record's verdict and grades."""
        if record.get("error"):
            record.setdefault("verdict", "errored")
        self._apply(self._rule.decide(record, scores), record, scores)

    def _apply(self, decision: Decision, record: dict[str, Any], scores: Sequence[Score]) -> None:
        decider, is_regraded = decision
        if is_regraded and decider:
            self._regraded_by[decider.name] = self.scales.is_fraction(decider)
        if is_regraded or "verdict" not in record:
            self._set_verdict(record, decider)
        if is_regraded and "assertions" in record:
            record["assertions"] = [
                {**assertion, "severity": "soft"}
                for assertion in map(dict, record["assertions"])
                if scores or decider is None or assertion.get("name") != decider.name
            ]
        if is_regraded and decider and not scores:
            scores = [decider]
            record["evalpress"].get("scores", {}).pop(decider.name, None)
        for score in scores:
            own_gate = (score.passed is not None) if score.gate is None else score.gate
            self._keep(record, score, decides=score is decider, is_gate=own_gate and not (is_regraded or decider))

    def _set_verdict(self, record: dict[str, Any], decider: Score | None) -> None:
        passes = self._rule.passes(decider, decides=True) if decider else None
        if record["evalpress"].pop("ungraded", None):
            record.pop("skipReason", None)
        if passes is not None:
            record["verdict"] = "passed" if passes else "failed"
            return
        record["verdict"] = "skipped"
        record["evalpress"]["ungraded"] = True
        missing = decider.name if decider else self.options.metric
        record.setdefault("skipReason", f"No {missing} score." if missing else "No right-or-wrong score to pass.")

    def _keep(self, record: dict[str, Any], score: Score, *, decides: bool, is_gate: bool) -> None:
        amount, passes = amount_of(score), self._rule.passes(score, decides=decides)
        threshold = self._rule.threshold(score, decides=decides)
        is_fraction = amount is not None and self.scales.is_fraction(score)
        if not is_fraction and (score.value is not None or (score.detail and passes is None)):
            _keep_by_name(record["evalpress"].setdefault("scores", {}), score)
        if not is_fraction and passes is None:
            return
        is_told = passes is not False or (is_fraction and score.detail)
        shortfall = None if is_told else _shortfall(score, amount, threshold)
        # A judged score on another scale keeps its number above; its assertion holds only the judgement.
        assertion: dict[str, Any] = {
            "name": score.name if is_fraction or score.value is None else f"{score.name} passes",
            "severity": "gate" if decides or is_gate else "soft",
            "score": amount if is_fraction else int(bool(passes)),
            "passed": passes is not False,
            "threshold": threshold if is_fraction else None,
            "detail": "\n".join(filter(None, (shortfall, score.detail))) or None,
            "evidence": score.evidence,
            "group": score.group,
        }
        if score.compared and passes is False:
            assertion["evalpress"] = {"compared": dict(zip(("expected", "actual"), score.compared, strict=True))}
        record.setdefault("assertions", []).append(assertion)


def _keep_by_name(named: dict[str, Any], score: Score) -> None:
    amount = amount_of(score)
    direction = {True: "higher", False: "lower", None: None}[score.higher_is_better]
    details = {"direction": direction, "detail": score.detail, "evidence": score.evidence}
    names = (score.name if repeat == 1 else f"{score.name} ({repeat})" for repeat in count(1))
    named[next(name for name in names if name not in named)] = {
        "value": score.value if amount is None else amount,
        **{key: text for key, text in details.items() if text},
    }


def _shortfall(score: Score, amount: float | None, threshold: float | None) -> str | None:
    if amount is None or threshold is None or score.value is None:
        return None
    bound = "at most" if score.higher_is_better is False else "at least"
    return f"scored {number(amount)}; {bound} {number(threshold)} passes"
