from tests.converter.formats.benchmarks.benchmark_runs import editing, outcomes, transcript, write
from tests.converter.formats.suites.suite_runs import changed, flags_by_experiment, totals
from tests.converter.support import (
    FIXTURES,
    attempts_by_id,
    convert_and_open,
    copy_of,
    error_of,
)

RUN = "opencompass/20260301_080000"


def test_repeats_are_attempts_and_the_summary_adds_groups(tmp_path):
    results = convert_and_open(FIXTURES / RUN, tmp_path)
    assert [key for key, outcome in outcomes(results).items() if outcome != "passed"] == [
        ("birds/1", 1),
        ("ponds/1", 0),
    ]
    assert {key: total[0] for key, total in totals(results).items()} == {
        ("birds", "accuracy (2 runs average)"): 75,
        ("birds", "mG-Pass@2"): 50,
        ("ponds", "accuracy"): 50,
        ("nature", "naive_average"): 62.5,
    }
    completion, chat = (attempts_by_id(results)[name] for name in ("birds/1", "ponds/1"))
    assert transcript(completion) == [("user", "Legs of 2 * herons?"), ("assistant", "It is 4")]
    assert [each.events()[0].get("evalpress") for each in (completion, chat)] == [{"plain": True}, None]


def test_equality_is_not_trusted_where_it_gives_another_total(tmp_path):
    results = convert_and_open(changed(RUN, tmp_path, ('"accuracy": 50.0', '"accuracy": 100.0')), tmp_path / "root")
    assert outcomes(results)["ponds/0", 0] == outcomes(results)["ponds/1", 0] == "ungraded"


def test_shards_are_one_data_set(tmp_path):
    folder = copy_of(RUN, tmp_path) / "predictions/heron-1"
    with editing(folder / "ponds.json") as items:
        write(folder / "ponds_1.json", {"0": items.pop("1")})
    (folder / "ponds.json").rename(folder / "ponds_0.json")
    attempt = attempts_by_id(convert_and_open(folder, tmp_path / "root"))["ponds/1"]
    assert (attempt.verdict, transcript(attempt)[0]) == ("failed", ("user", "Is pond 1 deep?"))


def test_results_of_other_predictions_are_refused(tmp_path):
    run = copy_of(RUN, tmp_path)
    with editing(run / "predictions/heron-1/ponds.json") as items:
        items["2"] = items["1"]
    assert "ponds.json: it is not of the 3 predictions" in error_of(run, tmp_path / "root")


def test_another_version_of_a_data_set_is_another_experiment(tmp_path):
    flags = flags_by_experiment(
        [FIXTURES / RUN, changed(RUN, tmp_path, ("_08", "_09"), ("a1b2c3", "ffffff"))], tmp_path
    )
    assert list(map(str, sorted(flags))) == [
        f"opencompass/heron-1-birds-version={each}" for each in ("a1b2c3", "ffffff")
    ]


def test_perplexities_of_choices(tmp_path):
    item = {
        f"label: {name}": {"prompt": f"A heron is {name}", "PPL": ppl} for name, ppl in (("tall", 1.5), ("tiny", 4))
    }
    file = write(tmp_path / "birds.json", {"0": item | {"prediction": "tall", "gold": "tall"}})
    attempt = next(convert_and_open(file, tmp_path / "root").attempts())
    assert transcript(attempt)[:2] == [("user", "A heron is tall"), ("perplexity", "1.5  label: tall")]


def test_summary_that_a_spreadsheet_saved(tmp_path):
    file = tmp_path / "summary_20260301_080000.csv"
    file.write_text('"dataset";version;metric;mode;heron-1\n;;;;\nbirds;a1;accuracy;gen; 62.5\n', encoding="utf-8-sig")
    assert totals(convert_and_open(file, tmp_path / "root"))["birds", "accuracy"][0] == 62.5
    file.write_text("dataset;version;metric;mode;heron-1\nbirds;a1;accuracy;gen;soon\n", encoding="utf-8")
    assert 'line 2: "soon" is not a score' in error_of(file, tmp_path / "other")


def test_a_cascades_verdict_stands_over_its_rules(tmp_path):
    run = copy_of(RUN, tmp_path)
    with editing(run / "results/heron-1/ponds.json") as results:
        rule = [{"pred": "shallow", "answer": "no", "correct": False}]
        verdicts = enumerate([[False], [True]])
        results["details"] = [
            {"example_abbr": f"ponds_{at}", "rule_evaluation": rule, "cascade_correct": each} for at, each in verdicts
        ]
    attempts = attempts_by_id(convert_and_open(run, tmp_path / "root"))
    assert [attempts[f"ponds/{at}"].verdict for at in (0, 1)] == ["failed", "passed"]
    assert attempts["ponds/0"].extras["answer"] == "shallow"
