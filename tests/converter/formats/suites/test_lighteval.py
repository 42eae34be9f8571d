import shutil

from tests.converter.formats.benchmarks.benchmark_runs import outcomes, transcript
from tests.converter.formats.suites.suite_runs import changed, flags_by_experiment, totals
from tests.converter.support import (
    FIXTURES,
    attempts_by_id,
    convert_and_open,
    copy_of,
    warnings_of,
    write_parquet,
)

RUN = "lighteval/run"


def test_documents_rows_are_one_attempt_judged_by_the_tasks_first_metric(tmp_path):
    results = convert_and_open(FIXTURES / RUN, tmp_path)
    assert outcomes(results) == {
        ("birds:waders/1", 0): "passed",
        ("birds:waders/3", 0): "passed",
        ("echo/0", 0): "ungraded",
    }
    assert totals(results) == {
        ("birds:waders", "em"): (0.5, 0.5, 2, "higher"),
        ("birds:waders", "acc"): (1, 0, 2, "higher"),
        ("echo", "f1"): (1, None, None, "higher"),
        ("echo", "bleu"): (41.5, None, None, "higher"),
    }
    assert results.snapshots[0].started_at == "2026-03-01T08:00:00.000Z"
    assert not warnings_of(results)
    attempt = attempts_by_id(results)["birds:waders/3"]
    assert transcript(attempt)[-1] == ("log-likelihoods", "-0.25  heron  ← likeliest\n-3  wren")
    assert attempt.events()[0]["evalpress"]["plain"]
    assert (attempt.extras["target"], attempt.extras["answer"], attempt.extras["metadata"]["level"]) == (
        "heron",
        "heron",
        "easy",
    )


def test_shots_revision_and_a_tasks_arguments_give_other_experiments(tmp_path):
    changes = [("", ""), ("|0", "|5"), ('"main"', '"v2"'), ('"generation_size": 32', '"generation_size": 64')]
    inputs = [changed(RUN, tmp_path / str(at), ("T08", f"T1{at}"), change) for at, change in enumerate(changes)]
    for each in inputs:
        shutil.rmtree(each / "run/details")
    flags = flags_by_experiment(inputs, tmp_path)
    assert len(flags) == 4
    assert flags["lighteval/acme-heron-1-5shot"]["num_fewshot"] == 5
    assert sorted(each["birds:waders/generation_size"] for each in flags.values()) == [32, 32, 32, 64]


def test_runs_of_other_tasks_are_one_experiment(tmp_path):
    other = changed(RUN, tmp_path, ("T08", "T09"), ("birds:waders", "ponds"))
    shutil.rmtree(other / "run/details")
    assert list(flags_by_experiment([FIXTURES / RUN, other], tmp_path)) == ["lighteval/acme-heron-1"]


def test_flat_details_of_earlier_releases(tmp_path):
    run = copy_of(RUN, tmp_path)
    (file,) = run.rglob("details_echo*")
    write_parquet(
        file,
        [
            {
                "example": "Say: reeds",
                "full_prompt": "Q: Say: reeds",
                "predictions": ["weeds"],
                "gold": ["reeds"],
                "metrics": {"em": 0},
            }
        ],
    )
    (attempt,) = (each for each in convert_and_open(run, tmp_path / "root").attempts() if each.id.startswith("echo/"))
    assert transcript(attempt) == [("user", "Q: Say: reeds"), ("assistant", "weeds")]
    assert (attempt.verdict, attempt.extras["target"]) == ("failed", "reeds")


def test_the_answer_is_the_one_that_the_metric_extracted(tmp_path):
    run = copy_of(RUN, tmp_path)
    (file,) = run.rglob("details_echo*")
    shared = {"predictions": ["It is ###B###"], "gold": ["B"], "metrics": {"em": 0}}
    found = [["A"], []]
    write_parquet(
        file, [{"example": str(each), "specifics": {"extracted_predictions": each}, **shared} for each in found]
    )
    attempts = [each for each in convert_and_open(run, tmp_path / "root").attempts() if each.id.startswith("echo/")]
    assert {(each.extras["answer"], each.record["assertions"][0]["detail"]) for each in attempts} == {
        ("A", 'Answered "A"; expected "B".'),
        ("It is ###B###", 'No answer was found; expected "B".'),
    }


def test_missing_details_give_a_warning(tmp_path):
    run = copy_of(RUN, tmp_path)
    next(run.rglob("details_echo*")).unlink()
    assert "no details file for echo|0" in warnings_of(convert_and_open(run, tmp_path / "root"))[0]


def test_questions_that_share_an_id_are_apart(tmp_path):
    run = copy_of(RUN, tmp_path)
    (file,) = run.rglob("details_echo*")
    docs = [{"id": "0", "query": query} for query in ("Say: reeds", "Say: weeds", "Say: reeds")]
    write_parquet(file, [{"doc": doc, "metric": {"em": 1}, "model_response": {"text": ["reeds"]}} for doc in docs])
    attempts = [each for each in convert_and_open(run, tmp_path / "root").attempts() if each.id.startswith("echo/")]
    assert len({each.id for each in attempts}) == 2
    assert sorted((each.extras["input"], each.attempt) for each in attempts) == [
        ("Say: reeds", 0),
        ("Say: reeds", 1),
        ("Say: weeds", 0),
    ]
