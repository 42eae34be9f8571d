from tests.converter.formats.benchmarks.benchmark_runs import editing, write
from tests.converter.formats.suites.suite_runs import totals
from tests.converter.support import FIXTURES, convert_and_open, copy_of, warnings_of

RUN = "mteb/acme__embed-1"


def values(results):
    return {name: total[0] for (name, _), total in totals(results).items()}


def test_a_folder_is_one_run_with_the_suites_that_it_completes(tmp_path):
    results = convert_and_open(FIXTURES / RUN / "r1/STS17.json", tmp_path)
    assert list(results.experiments) == ["mteb/acme-embed-1"]
    assert values(results) == {
        "AskUbuntuDupQuestions": 0.5,
        "MindSmallReranking": 0.25,
        "STS17": 0.5,
        "STS17.en": 0.75,
        "mteb-eng-v2-reranking": 0.375,
    }


def test_a_subset_without_a_score_does_not_lift_the_mean(tmp_path):
    with editing(copy_of(RUN, tmp_path) / "r1/STS17.json") as task:
        task["scores"]["test"][1]["main_score"] = None
    results = convert_and_open(tmp_path / "input", tmp_path / "root")
    assert "STS17" not in values(results)
    assert any("STS17 lacks a main score" in each for each in warnings_of(results))


def test_early_files_get_the_main_score_of_their_type(tmp_path):
    (folder := tmp_path / "acme__embed-0").mkdir()
    tasks = {
        "MSMARCO": {"dev": {"ndcg_at_10": 0.4, "map_at_10": 0.3}, "test": {"ndcg_at_10": 0.7}},
        "STS17": {"test": {"en-en": {"cos_sim": {"spearman": 0.8}}, "evaluation_time": 2}},
        "Pairs": {"test": {"cos_sim": {"ap": 0.5}, "max": {"ap": 0.6}}},
    }
    for name, splits in tasks.items():
        write(folder / f"{name}.json", {"mteb_dataset_name": name, **splits})
    assert values(convert_and_open(folder, tmp_path / "root")) == {
        "MSMARCO": 0.4,
        "STS17": 0.8,
        "STS17.en": 0.8,
        "Pairs": 0.6,
    }
