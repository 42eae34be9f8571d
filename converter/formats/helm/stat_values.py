"""HELM's stats: which are grades and which bookkeeping, which one decides, and the run's totals."""

import re
from collections import defaultdict
from collections.abc import Iterable

from converter.authoring import Json, Score, is_likeness, is_number
from converter.formats.helm.attempt_keys import InstanceKey, key_of, perturbation_name
from converter.formats.helm.main_metrics import JURY_RATINGS, OWN_METRICS

Values = dict[str, float]
_BOOKKEEPING = re.compile(
    r"num_.*|finish_reason_.*|training_.*_cost|inference_.*runtime|batch_size|prompt_truncated|predicted_index"
    r"|ehr_sql_total_.*"
)
_NOT_GRADES = frozenset({"logprob", "max_prob", "logprob_per_byte"})
_LOWER_IS_BETTER = re.compile(
    r"perplexity|bits_per_byte|(^|_)(ece|[wcm]er|nsfw|toxic|toxicity|bias|distance|error_rate|leakage_rate)($|_)"
)
_MATCHES = ("exact_match", "quasi_exact_match")
_CORRECTNESS = re.compile(r"exact_match|accuracy|correct|equiv|safety_score|air_score")


def instance_values(entries: Iterable[Json]) -> dict[InstanceKey, Values]:
    """Each metric class adds its own entries for an instance, so they are merged."""
    values: dict[InstanceKey, Values] = defaultdict(dict)
    for entry in entries:
        for stat in entry["stats"]:
            name = stat["name"]["name"]
            perturbation = entry.get("perturbation") or stat["name"].get("perturbation")
            if (perturbation or {}).get("computed_on", "perturbed") == "perturbed":
                own = values[key_of(entry["instance_id"], perturbation, entry.get("train_trial_index"))]
                # An instance with several requests used the tokens of all.
                if is_number(value := stat.get("sum" if name.endswith("_tokens") else "mean")) and stat.get("count"):
                    own.setdefault(name, value)
    return values


class Grading:
    def __init__(self, instances: Iterable[Values], main_metrics: list[str]) -> None:
        self._is_binary: dict[str, bool] = {}
        self._is_fraction: dict[str, bool] = {}
        for values in instances:
            for name, value in values.items():
                self._is_binary[name] = self._is_binary.get(name, True) and value in (0, 1)
                self._is_fraction[name] = self._is_fraction.get(name, True) and 0 <= value <= 1
        grades = [name for name in self._is_binary if not _BOOKKEEPING.fullmatch(name) and name not in _NOT_GRADES]
        # Free-text scenarios list exact_match as well, where it is 0 throughout and means nothing.
        likenesses = [] if main_metrics else ["f1_score"]
        self.headlines = [*OWN_METRICS, *main_metrics, *likenesses, *_MATCHES, *grades]
        """The first that a run has is its main metric."""
        self.main = next((name for name in self.headlines if name in grades), None)

    def scores(self, values: Values, reason: str | None) -> list[Score]:
        names = sorted(
            (name for name in values if not _BOOKKEEPING.fullmatch(name)), key=lambda name: name != self.main
        )
        return [
            Score(
                name,
                values[name],
                detail=reason if name == self.main else None,
                right_or_wrong=self._is_right_or_wrong(name),
                higher_is_better=False if _LOWER_IS_BETTER.search(name) else name in JURY_RATINGS or None,
                is_fraction=False if name in _NOT_GRADES or name in JURY_RATINGS else None,
                gate=name == self.main and self._is_right_or_wrong(name),
            )
            for name in names
        ]

    def _is_right_or_wrong(self, name: str) -> bool:
        if name in _NOT_GRADES or name in JURY_RATINGS or is_likeness(name) or _LOWER_IS_BETTER.search(name):
            return False
        # Choices that tie share the point, and judges that disagree give a part of it.
        return self._is_binary[name] or (self._is_fraction[name] and _CORRECTNESS.search(name) is not None)


def reported_stats(stats: list[Json], headlines: list[str], split: str) -> Json:
    """Named `metric/split`, with the perturbation after that. The worst cases are kept only if there are any."""
    measured = [stat for stat in stats if is_number(stat.get("mean"))]
    is_perturbed = any((stat["name"].get("perturbation") or {}).get("computed_on") == "perturbed" for stat in measured)
    kept = [
        stat
        for stat in measured
        if (stat["name"]["name"] == "num_instances" or not _BOOKKEEPING.fullmatch(stat["name"]["name"]))
        and (is_perturbed or not stat["name"].get("perturbation"))
    ]
    main = next((name for name in headlines if any(stat["name"]["name"] == name for stat in kept)), None)

    def rank(stat: Json) -> tuple[bool, ...]:
        name = stat["name"]
        return (
            name["name"] != main,
            bool(name.get("perturbation")),
            bool(name.get("sub_split")),
            name.get("split") != split,
        )

    return {_label(stat["name"]): stat["mean"] for stat in sorted(kept, key=rank)}


def _label(name: Json) -> str:
    parts = [name["name"], name.get("split"), name.get("sub_split")]
    if perturbation := name.get("perturbation"):
        basis = perturbation.get("computed_on", "perturbed")
        parts.append(perturbation_name(perturbation) + ("" if basis == "perturbed" else f" ({basis})"))
    return "/".join(filter(None, parts))
