"""What is paired, what may be a slice, and what is pooled."""

import json
import random

import pytest
from scipy import stats

from evalpress import ResultsWriter, compare, open_results
from evalpress.query.measures.difference import paired_difference
from evalpress.query.measures.headline import Metric
from tests.support import PRODUCER, day, write_run

TASKS = {"totals": [{"benchmark": task, "measure": "acc", "value": 0.5} for task in "xy"]}
FIELDS = ["level", "topics", "size", "error", "mood", "verdict", "duration_ms", "label.engine", "eval", "attempt"]
CONDITIONS = ["level=hard", "topics=a", "size<9", "error=slip", "error=", "mood=up", "verdict=failed", "engine=old"]


@pytest.fixture
def root(tmp_path):
    return tmp_path / "eval-results"


@pytest.fixture
def compared(run):
    return lambda *arguments: json.loads(run("compare", *arguments, "--json").stdout)


def answers(chance, skill, tries=1, count=40):
    """Each question's attempts. `error` is only on failures, and `mood` is drawn anew for each attempt."""

    def attempt(n):
        passed = chance.random() < skill
        facts = {"level": ["easy", "hard"][n % 2], "topics": ["a", "b"][: n % 3], "size": n}
        doings = {"mood": chance.choice(["up", "down"]), "error": None if passed else chance.choice(["slip", "gap"])}
        extras = {"input": f"Question {n}", "target": "ABCD"[n % 4], "metadata": facts | doings}
        return {"verdict": "passed" if passed else "failed", "durationMs": chance.randrange(999), "evalpress": extras}

    return {n: [attempt(n) for _ in range(tries)] for n in range(count) if chance.random() < 0.9}


def numbered(questions, order=range(99)):
    return {f"{'xy'[n < 20]}/{order[n]}": tries for n, tries in questions.items()}


def labelled(engine, **labels):
    return {"evalpress": TASKS, "labels": {"engine": engine, **labels}}


def mirrored(difference):
    size = difference["difference"]
    return difference | {
        "base": difference["new"],
        "new": difference["base"],
        "difference": {"mean": -size["mean"], "low": -size["high"], "high": -size["low"], "n": size["n"]},
        "judgement": {"better": "worse", "worse": "better"}.get(difference["judgement"], difference["judgement"]),
    }


def rounded(value):
    return json.loads(json.dumps(value), parse_float=lambda text: round(float(text), 9))


def results(summary):
    by = summary.get("by", {"slices": [], "counts": []})
    counts = [*by["counts"], *([summary["counts"]] if "counts" in summary else [])]
    return [*summary["differences"], *summary["pooled"], *by["slices"]], counts


@pytest.mark.parametrize("seed", range(3))
def test_swapping_the_sides_mirrors_every_slice(root, compared, seed):
    chance = random.Random(seed)
    order = chance.sample(range(40), 40) if seed else range(40)
    write_run(root, "g/a", numbered(answers(chance, 0.3)), **labelled("old"))
    write_run(root, "g/b", numbered(answers(chance, 0.8, 1 + seed % 2), order), **labelled("new"))
    asked = [("--by", field) for field in FIELDS] + [("--where", each) for each in CONDITIONS]
    asked += [("--where", chance.choice(CONDITIONS), "--by", chance.choice(FIELDS)) for _ in range(6)]
    for flags in asked:
        there, back = compared("g/a", "g/b", *flags), compared("g/b", "g/a", *flags)
        (differences, counts), (other_differences, other_counts) = results(there), results(back)
        assert differences or counts
        assert rounded(differences) == rounded(list(map(mirrored, other_differences))), flags
        assert counts == [each | {"base": each["new"], "new": each["base"]} for each in other_counts], flags
        assert (len(there["broke"]), len(there["added"])) == (len(back["fixed"]), len(back["missing"])), flags


@pytest.mark.parametrize("seed", range(4))
def test_renumbering_a_run_changes_no_judgement(root, compared, seed):
    chance = random.Random(seed)
    old, new = answers(chance, 0.4, 1 + seed % 2), answers(chance, 0.7)
    for name, order in (("same", range(40)), ("shuffled", chance.sample(range(60), 40))):
        write_run(root, f"g/{name}", numbered(old), evalpress=TASKS)
        write_run(root, f"g/{name}", numbered(new, order), evalpress=TASKS, started_at=day(2))
    for flags in [(), ("--by", "level"), ("--where", "size>9")]:
        for names in (["g/{}"], ["g/{}~1", "g/{}~0"]):
            same, shuffled = (compared(*(it.format(name) for it in names), *flags) for name in ("same", "shuffled"))
            assert rounded(results(same)) == rounded(results(shuffled))
            assert (same["judgement"], len(same["broke"])) == (shuffled["judgement"], len(shuffled["broke"]))
            assert same["renumbered"] == 0 < shuffled["renumbered"]


def test_other_questions_under_the_same_ids_are_compared_unpaired(root, run, compared):
    for name, passes in (("a", 80), ("b", 40)):
        with ResultsWriter(root, PRODUCER) as writer:
            snapshot = writer.snapshot(experiment_id=f"g/{name}", agent="bot", started_at=day(1))
            for n in range(100):
                record = {
                    "id": str(n),
                    "verdict": ["failed", "passed"][n < passes],
                    "evalpress": {"target": f"{name}{n}", "metadata": {"said": n % 2}},
                }
                snapshot.write_attempt(record, events=[{"type": "message", "role": "user", "text": f"{name} {n}?"}])
    found = compared("g/a", "g/b")
    assert (found["judgement"], found["differences"][0]["paired"], found["broke"]) == ("worse", False, [])
    assert "other questions under the same ids" in run("compare", "g/a", "g/b").stdout
    assert "other questions under the same ids" in run("compare", "g/a", "g/b", "--max-broken=99", exit_code=1).stderr
    assert compared("g/a", "g/b", "--by", "said")["by"]["slices"] == []
    rows = (each.snapshots[0].rows for each in open_results(root).experiments.values())
    assert compare(*rows).p_value == found["pValue"]


def test_a_field_that_only_failures_have_gives_counts_and_no_rate(root, run, compared):
    def evals(errors):
        failed = ({"verdict": "failed", "evalpress": {"metadata": {"error": error}}} for error in errors)
        return {f"q{n}": each for n, each in enumerate([*failed, *["passed"] * 20])}

    write_run(root, "g/a", evals(["slip"] * 9 + ["gap"]))
    write_run(root, "g/b", evals(["gap"] * 3))
    by = compared("g/a", "g/b", "--by", "error")["by"]
    found = [(each["value"], each["base"]["failures"], each["new"]["failures"]) for each in by["counts"]]
    assert (by["slices"], found) == ([], [("slip", 9, 0), ("gap", 1, 3)])
    assert "| `slip` | 9 | 0 |" in run("compare", "g/a", "g/b", "--by", "error", "--format", "markdown").stdout
    kept = compared("g/a", "g/b", "--where", "error=gap")
    assert (kept["judgement"], kept["pValue"], kept["new"]["passRate"]) == ("not judged", None, None)
    assert kept["counts"] == {"base": {"attempts": 1, "failures": 1}, "new": {"attempts": 3, "failures": 3}}
    assert "cannot be judged" in run("compare", "g/a", "g/b", "--where=error=gap", "--max-broken=9", exit_code=1).stderr
    for flags in (("--by", "error"), ("--where", "error=slip"), ("--where", "verdict=failed", "--by", "eval")):
        assert "%" not in run("show", *flags).stdout
    counts = json.loads(run("show", "g/a", "--by", "error", "--json").stdout)["by"]["counts"]
    assert [(each["value"], each["failures"]) for each in counts] == [("slip", 9), ("gap", 1)]


def test_a_slice_is_also_tested_across_its_benchmarks(root, run, compared):
    for name, failing in (("a", 0), ("b", 4)):
        evals = {f"{task}/{n}": ["failed", "passed"][n >= failing] for task in "xy" for n in range(20)}
        write_run(root, f"g/{name}", evals, evalpress=TASKS)
    found = compared("g/a", "g/b", "--where", "eval~/")
    assert [each["judgement"] for each in found["differences"]] == ["within noise"] * 2
    assert (found["judgement"], found["pooled"][0]["pValue"]) == ("worse", pytest.approx(2 / 2**8))
    assert "pooled slice" in run("compare", "g/a", "g/b", "--where=eval~/", "--fail-on-regression", exit_code=1).stderr


def test_a_factor_is_pooled_over_its_pairs_with_each_question_once(root, run, compared):
    gains = {"small": range(4), "large": range(2, 8)}
    for model, gained in gains.items():
        for engine in ("main", "fixes"):
            evals = {f"q{n}": ["failed", "passed"][engine == "fixes" and n in gained] for n in range(30)}
            write_run(root, f"g/{model}-{engine}", evals, model=model, labels={"engine": engine})
    pairs = compared("engine=main", "engine=fixes")
    (effect,) = pairs[0]["pooledEffect"]
    interval = stats.ttest_1samp([sum(n in each for each in gains.values()) / 2 for n in range(30)], 0)
    assert (len(pairs), effect["difference"]["n"], effect["pValue"]) == (2, 30, pytest.approx(2 / 2**8))
    assert effect["difference"]["low"] == pytest.approx(interval.confidence_interval().low, abs=0.03)
    assert pairs[0]["settings"] == {"label.engine": {"base": "main", "new": "fixes"}}
    for style in ("table", "markdown"):
        assert "Pooled over 2 pairs" in run("compare", "engine=main", "engine=fixes", "--format", style).stdout


def test_new_failures_come_before_evals_that_flip_anyway(root, run, compared):
    write_run(root, "g/a", {"flips": "failed", "steady": "passed"})
    write_run(root, "g/a", dict.fromkeys(["flips", "recent", "steady"], "passed"), started_at=day(2))
    write_run(root, "g/a", dict.fromkeys(["flips", "recent", "steady"], "failed"), started_at=day(3))
    for names in (["g/a"], ["g/a~1", "g/a~0"]):
        found = compared(*names)
        assert (len(found["broke"]), found["newFailures"], found["flipping"]) == (3, ["steady"], ["flips"])
    report = run("compare", "g/a").stdout
    assert report.index("Always passed before") < report.index("Broke (1)") < report.index("flip anyway")


@pytest.mark.parametrize(("evals", "noise"), [(60, 0), (200, 0.05), (400, 0.15)])
def test_a_change_of_the_size_that_it_could_have_seen_is_mostly_seen(evals, noise):
    chance, metric = random.Random(5), Metric("", "pass_rate", "higher", "rate")

    def difference(change):
        draws = [chance.random() for _ in range(evals)]
        base = {str(n): [float(draw < noise)] for n, draw in enumerate(draws)}
        new = {str(n): [float(draw > 1 - noise - change)] for n, draw in enumerate(draws)}
        return paired_difference(metric, base, new)

    size = difference(0).detectable
    assert 0.6 < sum(difference(size).judgement == "better" for _ in range(200)) / 200 < 0.95
