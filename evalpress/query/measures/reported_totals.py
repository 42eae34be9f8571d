"""Which of the names in `evalpress.reported` are measures. Each format has its own way of naming them.

Stored runs hold these names, so a format's rule must go on reading all that it ever wrote.
"""

import re
from collections.abc import Callable, Iterator, Mapping

from evalpress.fields import Fields, Json, present
from evalpress.query.measure_names import PASS_RATE
from evalpress.query.stats import Z_95

Figures = Mapping[str, float]

_BOOKKEEPING = re.compile(
    r"(?:n|num|total|counts?|usage)[_/ .].*|.*[_/ .](?:count|tokens|instances)|n|count|total|tokens|samples"
    r"|cost_usd|judge cost \(USD\)",
    re.IGNORECASE,
)
_SPREAD = re.compile(r"(?:.*[_/ ])?(?:stderr|std|var)(?: \(.*\))?")
_PASS_RATES = ("passRate", "pass rate")


def totals_in_reported(reported: Fields, format: str = "") -> list[Json]:
    """As `evalpress.totals` stores them. Counts are left out, and a standard error goes with its measure."""
    figures = {
        name: value for name, value in reported.items() if type(value) is not bool and isinstance(value, int | float)
    }
    return list(_RULES.get(format, _plain)(figures))


def _total(
    measure: str, value: float, stderr: float | None = None, n: float | None = None, benchmark: str | None = None
) -> Json:
    return present(
        benchmark=benchmark,
        measure=PASS_RATE if measure in _PASS_RATES else measure,
        value=value,
        stderr=stderr,
        n=round(n) if n and 1 <= n < 1e15 else None,
    )


def _plain(figures: Figures, n: float | None = None) -> Iterator[Json]:
    for name, value in figures.items():
        if not (_BOOKKEEPING.fullmatch(name) or _SPREAD.fullmatch(name)):
            yield _total(name, value, figures.get(f"{name}_stderr"), n)


def _only(figures: Figures, name: str, n: float | None) -> Iterator[Json]:
    if name in figures:
        yield _total(name, figures[name], n=n)


def _lm_eval(figures: Figures) -> Iterator[Json]:
    """`TASK/METRIC,FILTER`, with no filter before 0.4."""
    for key, value in figures.items():
        head, comma, filter_name = key.partition(",")
        task, _, metric = head.rpartition("/")
        if not metric.endswith("_stderr"):
            name = metric if filter_name in ("", "none") else f"{metric},{filter_name}"
            yield _total(name, value, figures.get(f"{head}_stderr{comma}{filter_name}"), benchmark=task or None)


def _inspect(figures: Figures) -> Iterator[Json]:
    """`SCORER/METRIC (REDUCER)`. A scorer's standard error is that of its mean."""
    for key, value in figures.items():
        scorer, metric, reducer = re.split(r"/([^/]*?)(?= \([^/]*\)$|$)", key) if "/" in key else ("", "", "")
        if not scorer or _SPREAD.fullmatch(key) or re.fullmatch(r"ci_(?:lower|upper)\d*", metric):
            continue
        own, shared, bootstrapped, low, high = (
            figures.get(f"{scorer}/{name}{reducer}")
            for name in (f"{metric}_stderr", "stderr", "bootstrap_stderr", "ci_lower", "ci_upper")
        )
        of_interval = None if low is None or high is None else (high - low) / (2 * Z_95)
        errors = [own, shared, bootstrapped, of_interval] if metric in ("accuracy", "mean", "all") else [own]
        yield _total(key, value, next((each for each in errors if each is not None), None))


def _helm(figures: Figures) -> Iterator[Json]:
    """`METRIC/SPLIT/...`. The headline comes first, and the totals of its split are named as attempts' scores are."""
    main = next(iter(figures), "")
    main_split = main.partition("/")[2]
    for key, value in figures.items():
        metric, _, part = key.partition("/")
        if metric != "num_instances":
            total = _total(metric if part == main_split else key, value, n=figures.get(f"num_instances/{part}"))
            yield total | present(main=key == main or None)


def _harbor(figures: Figures) -> Iterator[Json]:
    """A task's only reward is averaged under the name `mean`."""
    return _plain({"reward" if name == "mean" else name: value for name, value in figures.items()})


def _openai_evals(figures: Figures) -> Iterator[Json]:
    spread = figures.get("boostrap_std", figures.get("bootstrap_std"))  # The harness spells it the first way.
    return _plain({**figures, **present(accuracy_stderr=spread)})


def _promptfoo(figures: Figures) -> Iterator[Json]:
    """Its scores are sums, which grow with the number of tests."""
    counts = (figures.get(f"test{outcome}Count", 0) for outcome in ("Pass", "Fail", "Error"))
    return _only(figures, "passRate", sum(counts))


def _swebench(figures: Figures) -> Iterator[Json]:
    rate = figures.get("resolved_rate")
    size = figures.get("resolved_instances", 0) / rate if rate else figures.get("total_instances")
    return _only(figures, "resolved_rate", size)


def _terminal_bench(figures: Figures) -> Iterator[Json]:
    trials = figures.get("n_resolved", 0) + figures.get("n_unresolved", 0)
    yield from _only(figures, "accuracy", trials)
    yield from _plain({name: value for name, value in figures.items() if name != "accuracy"})


_RULES: dict[str, Callable[[Figures], Iterator[Json]]] = {
    "agent-eval": lambda figures: _only(figures, "passRate", figures.get("totalRuns")),
    "harbor": _harbor,
    "helm": _helm,
    "inspect": _inspect,
    "lm-eval": _lm_eval,
    "openai-evals": _openai_evals,
    "promptfoo": _promptfoo,
    "swebench": _swebench,
    "terminal-bench": _terminal_bench,
}
