import pytest

from tests.converter.formats.benchmarks.benchmark_runs import outcomes, reason, transcript
from tests.converter.formats.suites.suite_runs import changed, totals
from tests.converter.support import FIXTURES, attempts_by_id, convert_and_open, copy_of

RUN = "lmms-eval/acme__heron-vl"


def test_totals_keep_their_scale_and_rows_their_extracted_answer(tmp_path):
    results = convert_and_open(FIXTURES / RUN, tmp_path)
    assert list(results.experiments) == ["lmms-eval/acme-heron-vl"]
    assert [outcome for _, outcome in sorted(outcomes(results).items())] == ["passed", "failed"] * 2
    assert {key: total[0] for key, total in totals(results).items()} == {
        ("birds", "birds_score"): 150,
        ("ponds", "ponds_acc"): 0.5,
        ("all", "ponds_acc"): 0.5,
    }
    failure = attempts_by_id(results)["ponds/1"]
    assert reason(failure) == 'Answered "A"; expected "B".'
    assert transcript(failure) == [("user", "Which pond is deeper?"), ("assistant", "Either (A) or B.")]


def test_a_raw_prediction_is_not_graded_here(tmp_path):
    results = convert_and_open(changed(RUN, tmp_path, ("parsed_pred", "prediction")), tmp_path / "root")
    assert outcomes(results)["ponds/1", 0] == "ungraded"


@pytest.mark.parametrize(("options", "hour"), [({}, "08"), ({"timezone": "UTC"}, "16")])
def test_the_date_is_in_the_harnesss_default_zone(options, hour, tmp_path):
    (run,) = convert_and_open(FIXTURES / RUN, tmp_path, **options).snapshots
    assert f"{hour}:00:00" in str(run.started_at)


def test_samples_alone_are_named_by_their_folder(tmp_path):
    (copy_of(RUN, tmp_path) / "20260301_160000_results.json").unlink()
    results = convert_and_open(tmp_path / "input", tmp_path / "root")
    assert (list(results.experiments), len(outcomes(results))) == (["lmms-eval/acme-heron-vl"], 4)


def test_a_tasks_cluster_key_names_the_cluster(tmp_path):
    changes = ('"ponds": {}', '"ponds": {"cluster_key": "video"}'), ('"parsed_pred"', '"video": "v1", "parsed_pred"')
    attempts = attempts_by_id(convert_and_open(changed(RUN, tmp_path, *changes), tmp_path / "root"))
    clusters = {name: each.record["evalpress"].get("cluster") for name, each in attempts.items()}
    assert clusters == {"birds/0": None, "birds/1": None, "ponds/0": "v1", "ponds/1": "v1"}
