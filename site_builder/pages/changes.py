"""What changed lately: the newest runs, each against the standing before it."""

from typing import NamedTuple

from evalpress import wording
from evalpress.format.origins import CommitRange
from evalpress.query.measure_names import label_of
from evalpress.query.measures.difference import Difference
from evalpress.query.pairs import Focus, Pair, newest_pairs
from evalpress.query.suites import with_suites
from site_builder.pages.frozen import PageRun
from site_builder.pages.site import SiteModel

_MOST_CHANGES = 8


class Change(NamedTuple):
    run: PageRun
    title: str
    benchmark: str
    label: str
    base: str
    new: str
    difference: str
    judgement: str | None
    basis: str
    broke: int
    fixed: int
    commits: CommitRange | None


def latest_changes(model: SiteModel) -> list[Change]:
    """The newest first. A run with nothing to pair is left out."""
    experiments = model.site.selection.experiments.values()
    rerun = sorted((each for each in experiments if each.newest.has_previous), key=lambda each: each.newest.start)
    names = [each.id for each in rerun[::-1][:_MOST_CHANGES]]
    found = newest_pairs(model.results, experiments=names, focus=Focus(groups=model.settings.groups)) if names else []
    found = with_suites(found, model.suites, ())
    pairs = {pair.new.id: pair for pair in found}
    for side in (side for pair in found for side in (pair.base, pair.new) if side):
        model.lend_figures(side)
    return [_change(model, pairs[name]) for name in names if pairs[name].differences]


def _change(model: SiteModel, pair: Pair) -> Change:
    """Of several benchmarks, the one that decides the run's judgement."""
    shown = min(pair.differences, key=lambda each: (each.judgement != pair.judgement, _chance(each)))
    (benchmark, name, _, unit), (difference, low, high, n) = shown.metric, shown.estimate
    places = wording.places_for(None if low is None or high is None else (high - low) / 2, unit)
    basis = f"on {wording.plural(n, 'eval')}" if shown.is_paired else "from totals"
    basis = "unpaired" if benchmark in pair.unpaired_benchmarks else basis
    if len(pair.differences) > 1:
        basis += f", {'the clearest of' if difference else 'like all'} {len(pair.differences):,} benchmarks"
    own = pair.tries(shown.metric)
    return Change(
        run=model.runs[pair.new.newest.path],
        title=model.leaderboards.contenders[pair.new.id].title,
        benchmark=model.leaderboards.title_of(benchmark),
        label=label_of(name),
        base=wording.figure(shown.base, unit, places),
        new=wording.figure(shown.new, unit, places),
        difference=wording.change(difference, unit, places) + " points" * (unit == "rate")
        if difference
        else "no change",
        judgement=shown.judgement,
        basis=basis,
        broke=sum(name in own for name in pair.comparison.broke),
        fixed=sum(name in own for name in pair.comparison.fixed),
        commits=pair.commits,
    )


def _chance(difference: Difference) -> tuple[float, bool, float]:
    """Holm's correction makes many p-values 1, so ties go by the change against its interval, or else its base."""
    change, low, high, _ = difference.estimate
    scale = abs(difference.base) if low is None or high is None else high - low
    return 1 if difference.p_value is None else difference.p_value, not change, -abs(change) / (scale or 1)
