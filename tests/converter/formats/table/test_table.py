"""What a table's columns come to mean."""

import json

import pytest

from converter import convert
from tests.converter.formats.table.tables import converted, notes_of, outcomes, refusal, saved
from tests.converter.support import FIXTURES, attempts_by_id, convert_and_open, warnings_of

TABLE = FIXTURES / "table"
ONE_EACH = {"a": "passed", "b": "failed"}


def runs_of(results):
    return sorted((each.experiment_id, each.started_at[:16], len(each.rows)) for each in results.snapshots)


def outcomes_in(snapshot):
    return {row.id: row.outcome for row in snapshot.rows}


def test_usual_names_are_found_and_the_guess_is_told(tmp_path):
    results = convert_and_open(TABLE / "quiz.csv", tmp_path / "root")
    assert runs_of(results) == [
        ("quiz/heron-1", "2026-03-14T00:00", 3),
        ("quiz/heron-1", "2026-03-21T00:00", 2),
        ("quiz/wren-2", "2026-03-21T00:00", 1),
    ]
    chad = next(each for each in results.attempts() if (each.id, each.verdict) == ("008", "failed"))
    assert [event["text"] for event in chad.events()] == ["Capital of Chad?", "Lima, I think"]
    assert (chad.extras["target"], chad.extras["metadata"]) == ("N'Djamena", {"topic": "capitals"})
    row = chad.row
    assert row.reason == "result: That is in another country"
    assert (row.duration_ms, row.input_tokens, row.output_tokens, row.cost_usd) == (840, 1150, 22, 0.002)
    assert {score.name: score.value for score in row.scores} == {"result": 0, "similarity": 0.25}
    assert "verdict=result, reason=reason, input=question, output=answer" in notes_of(results)[0]


def test_nested_rows_give_messages_scores_and_usage(tmp_path):
    results = convert_and_open(TABLE / "support.jsonl", tmp_path / "root")
    assert outcomes(results) == {"refund": "passed", "parcel": "failed", "invoice": "errored"}
    parcel = attempts_by_id(results)["parcel"]
    assert [event["text"] for event in parcel.events()] == ["Be brief.", "Where is my parcel?", "No idea at all."]
    assert parcel.record["usage"] == {"inputTokens": 310, "outputTokens": 4, "cacheReadTokens": 1000}
    assert [(each["name"], each["score"], each["detail"]) for each in parcel.record["assertions"]] == [
        ("verdict", 0, "It did not look it up"),
        ("tone", 0.25, "Rude to the customer"),
    ]
    assert (parcel.started_at, parcel.row.duration_ms) == ("2026-03-14T08:00:09.000Z", 500)


def test_yaml_keeps_its_text_and_its_header_describes_the_run(tmp_path):
    results = convert_and_open(TABLE / "sums.yaml", tmp_path / "root")
    assert runs_of(results) == [("sums/wren-2", "2026-03-14T00:00", 2)]
    assert outcomes(results) == {"010": "passed", "011": "failed"}
    assert attempts_by_id(results)["010"].events()[1]["text"] == "no"


@pytest.mark.parametrize(
    "table",
    [
        "Test Case,Pass?\na,Y\nb,N\n",
        "ID,Status\na,PASS\nb,FAIL\n",
        "name,score\na,1\nb,0\n",
        "id,status,exact_match\na,success,true\nb,success,false\n",
        "id,feedback.correctness\na,1\nb,0\n",
        "check,outcome\na,Pass (with notes)\nb,failed: no such city\n",
        "id,Bewertung\na,✓\nb,✗\n",
        "id,result,expected,correct\na,no,no,1\nb,yes,no,0\n",
    ],
)
def test_verdicts_are_found_under_many_names(tmp_path, table):
    assert outcomes(converted(tmp_path, table)) == ONE_EACH


@pytest.mark.parametrize(
    "document",
    [
        [{"id": "a", "passed": True}, {"id": "b", "passed": False}],
        {"summary": {"passed": 1}, "data": {"results": [{"id": "a", "pass": 1}, {"id": "b", "pass": 0}]}},
        {"a": {"passed": True}, "b": {"passed": False}},
        {"id": {"0": "a", "1": "b"}, "passed": {"0": True, "1": False}},
        {"columns": ["id", "passed"], "index": [0, 1], "data": [["a", True], ["b", False]]},
        [{"id": name, "scores": [{"name": "match", "score": score}]} for name, score in (("a", 1), ("b", 0))],
    ],
    ids=["array", "wrapped", "by id", "pandas columns", "pandas split", "listed scores"],
)
def test_rows_are_found_in_any_usual_layout(tmp_path, document):
    assert outcomes(converted(tmp_path, json.dumps(document), "quiz.json")) == ONE_EACH


@pytest.mark.parametrize(
    ("table", "reason"),
    [
        ("id,output,expected,passed\na,5,4,no\n", 'verdict: Answered "5"; expected "4".'),
        ("id,output,expected,match\na,5,4,0\n", 'match: Answered "5"; expected "4".'),
        ("id,result\na,FAIL - wrong city\n", "result: FAIL - wrong city"),
        ("id,correct\na,no\n", "correct: The table gives no reason."),
        ("id,tone_score,tone_reason\na,0,Rude\n", "tone_score: Rude"),
    ],
)
def test_a_failure_has_a_reason(tmp_path, table, reason):
    assert attempts_by_id(converted(tmp_path, table))["a"].row.reason == reason


def test_no_list_of_results_is_dropped_in_silence(tmp_path):
    one, other = [{"id": "a", "correct": True}], [{"id": "a", "correct": False}]
    by_benchmark = json.dumps({"model": "heron", "results": {"sums": one, "maps": other}})
    assert set(converted(tmp_path, by_benchmark, "quiz.json").experiments) == {"sums/heron", "maps/heron"}
    results = converted(tmp_path, json.dumps({"results": one, "retried": other}), "other.json")
    assert any('it leaves out 1 row under "retried"' in warning for warning in warnings_of(results))


@pytest.mark.parametrize(("column", "dollars"), [("Cost ($)", 2), ("Cost (€)", None), ("cost_eur", None)])
def test_only_dollars_are_a_cost(tmp_path, column, dollars):
    assert attempts_by_id(converted(tmp_path, f"id,passed,{column}\na,1,2\n"))["a"].row.cost_usd == dollars


def test_ratings_are_ungraded_until_a_threshold_is_given(tmp_path):
    table = "id,model,rating\na,heron,4\nb,heron,2\nc,wren,1\n"
    assert set(outcomes(converted(tmp_path, table)).values()) == {"ungraded"}
    assert outcomes(converted(tmp_path, table, pass_threshold=3)) == ONE_EACH | {"c": "failed"}


def test_code_keeps_its_indentation_and_secrets_are_left_out(tmp_path):
    row = {"id": "a", "completion": "    return 1\n", "passed": True, "config": {"api_key": "made-up", "seed": 7}}
    (attempt,) = converted(tmp_path, json.dumps(row), "quiz.jsonl").attempts()
    assert attempt.events()[0]["text"] == "    return 1"
    assert attempt.extras["metadata"] == {"config": {"seed": 7}}


def test_ids_made_from_questions_do_not_depend_on_their_order(tmp_path):
    converted(tmp_path, "question,passed\nWhy?,1\nHow?,0\n", "2026-03-01.csv")
    one, other = converted(tmp_path, "question,passed\nHow?,0\nWhy?,1\n", "2026-03-02.csv").snapshots
    assert sorted(row[:3] for row in one.rows) == sorted(row[:3] for row in other.rows)


def test_a_long_pause_between_the_rows_own_times_starts_another_run(tmp_path):
    times = {"2026-03-02 09:00": "a", "2026-03-01 23:59": "a", "2026-03-02 00:01": "b", "2026-03-02 09:01": "b"}
    table = "id,passed,timestamp\n" + "".join(f"{name},1,{time}\n" for time, name in times.items())
    assert runs_of(converted(tmp_path, table)) == [
        ("quiz/default", "2026-03-01T23:59", 2),
        ("quiz/default", "2026-03-02T09:00", 2),
    ]


def test_columns_of_verdicts_side_by_side_are_models_or_dates(tmp_path):
    models = converted(tmp_path, "id,acme/heron-20250101,wren\na,PASS,FAIL\nb,FAIL,FAIL\n", started_at="2026-03-01")
    assert {each.experiment_id: outcomes_in(each) for each in models.snapshots} == {
        "quiz/acme-heron-20250101": ONE_EACH,
        "quiz/wren": {"a": "failed", "b": "failed"},
    }
    dates = converted(tmp_path, "id,2026-03-01,2026-03-08\na,✓,✓\nb,✗,✓\n", "weekly.csv")
    assert {each.started_at[:10]: outcomes_in(each) for each in dates.experiments["weekly/default"].snapshots} == {
        "2026-03-01": ONE_EACH,
        "2026-03-08": {"a": "passed", "b": "passed"},
    }


@pytest.mark.parametrize("column", ["trial", "run", "seed"])
def test_repeats_are_attempts_from_zero(tmp_path, column):
    (snapshot,) = converted(tmp_path, f"id,{column},passed\na,1,0\na,2,1\n").snapshots
    assert sorted(row[:3] for row in snapshot.rows) == [("a", 0, "failed"), ("a", 1, "passed")]


@pytest.mark.parametrize(
    ("table", "warning"),
    [
        ("id,question,passed\n1,Why?,1\n1,How?,0\n", "--map id=COLUMN+COLUMN"),
        ("id,metric,score\n1,tone,1\n1,facts,0\n", '--map "benchmark=metric"'),
        ("id,passed,latency\na,1,840\n", "was read as milliseconds"),
        ("id,passed\na,1\nb,\n", "line 3 has no verdict"),
        ("id,passed\na,1\nsum,1\n", "line 3 looks like totals"),
    ],
)
def test_a_doubtful_reading_gets_a_warning(tmp_path, table, warning):
    assert any(warning in each for each in warnings_of(converted(tmp_path, table)))


def test_a_search_passes_over_tables_that_are_not_results(tmp_path):
    (folder := tmp_path / "runs").mkdir()
    others = {
        "questions.csv": "id,question,answer\n1,Why?,Because\n",
        "totals.json": '[{"name": "march", "passed": 12}, {"name": "april", "passed": 1}]',
        "spans.json": '[{"name": "call", "status": "ok"}, {"name": "tool", "status": "error"}]',
        "package.json": '{"name": "quiz", "success": true}',
    }
    for name, content in {**others, "quiz.csv": "id,status\na,pass\nb,fail\n"}.items():
        saved(folder, content, name)
    results = convert_and_open(folder, tmp_path / "root")
    assert outcomes(results) == ONE_EACH
    assert sorted(results.report.unrecognised) == sorted(str(folder / name) for name in others)


YAML_MAPPING = """
passed: [gut]
duration_unit: s
date_order: dmy
columns: {id: Fall, input: Frage, output: Antwort, verdict: Urteil, duration: Dauer, started_at: Tag}
scores: {quality: Güte}
"""
FLAGS = """--passed gut --date-order dmy --map id=Fall --map input=Frage --map output=Antwort --map verdict=Urteil
    --map duration_s=Dauer --map date=Tag --map score.quality=Güte"""


@pytest.mark.parametrize("mapping", [["--map", TABLE / "_sheet.toml"], ["--map", "map.yaml"], FLAGS.split()])
def test_a_mapping_is_the_same_in_toml_yaml_and_flags(run, tmp_path, mapping):
    saved(tmp_path, YAML_MAPPING, "map.yaml")
    run("convert", TABLE / "_sheet.csv", *mapping)
    rows = map(json.loads, run("export", "--format", "jsonl").stdout.splitlines())
    assert [
        [row[name] for name in ("eval", "verdict", "score:quality", "duration_ms", "started_at")] for row in rows
    ] == [
        ["001", "passed", 0.925, 1500, "2026-04-03T00:00:00.000Z"],
        ["002", "failed", 0.1, 2250, "2026-04-03T00:00:00.000Z"],
    ]


def test_paths_lead_into_lists_and_cells_of_json_and_columns_join(tmp_path):
    table = 'set,n,raw,broke\ngeo,1,"{""choices"": [{""text"": ""Lima""}]}",false\n'
    mapping = ["id=set+n", "output=raw.choices[0].text", "verdict=broke"]
    (attempt,) = converted(tmp_path, table, format_options={"map": mapping, "passed": "false"}).attempts()
    assert (attempt.id, attempt.verdict, attempt.events()[0]["text"]) == ("geo/1", "passed", "Lima")


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        ("id,result\na,pass\nb,maybe\n", {}, ', line 3: "maybe" in the column "result" is not a verdict. Name the'),
        ("id,grade\na,A\nb,F\nc,C\n", {}, "Name the values that pass with --passed."),
        ("id,passed,date\na,1,03/04/2026\n", {}, "Give --date-order dmy or --date-order mdy."),
        ("id;passed;cost\na;1;1,234\n", {}, "could be 1234 or 1.234. Give --decimal point or --decimal comma."),
        ("id,passed,date\na,1,2026-03-01 08:00 IST\n", {}, "Name it with --timezone."),
        ("id,score\na,1\nb,0.5\nc,#DIV/0!\n", {}, ', line 4: "#DIV/0!" in the column "score" is not a number'),
        ("id,colour\na,red\n", {}, "Name one with --map verdict=COLUMN"),
        ("id,passed\na,1\n", {"map": ["output=pased"]}, 'no row has a column "pased". Did you mean "passed"?'),
        ("id,passed\na,1\n", {"map": ["verdikt=passed"]}, '"verdikt" is not a field. Did you mean verdict?'),
    ],
)
def test_what_cannot_be_settled_names_the_flag_that_settles_it(tmp_path, table, options, message):
    assert message in refusal(tmp_path, table, format_options=options)


@pytest.mark.parametrize("kind", ["csv", "jsonl"])
def test_what_export_writes_converts_back(run, tmp_path, kind):
    odd = saved(tmp_path, "id,passed,reason,date\n=1+1,0,-1 is wrong,2026-03-01\n'tis,1,,2026-03-01\n", "odd.csv")
    inputs = [odd, *(FIXTURES / name for name in ("table", "junit", "deepeval", "pydantic-evals"))]
    assert not convert(inputs, tmp_path / "first").errors
    exported = run("export", "first", "--all", "--format", kind).stdout
    convert_and_open(saved(tmp_path, exported, f"all.{kind}"), tmp_path / "second")
    again = run("export", "second", "--all", "--format", kind).stdout
    parse = json.loads if kind == "jsonl" else str
    assert list(map(parse, again.splitlines())) == list(map(parse, exported.splitlines()))


@pytest.mark.parametrize(
    "printed",
    [
        " id | passed \n----+--------\n a  | t\n b  | f\n(2 rows)\n\n",
        " id | passed \n----+--------\n a  | t\n b  | f\n(2 rows)",
        "+----+--------+\n| id | passed |\n+----+--------+\n| a  | 1      |\n| b  | 0      |\n+----+--------+\n"
        "2 rows in set (0.00 sec)\n",
    ],
)
def test_what_a_database_shell_prints_around_its_rows_is_no_eval(tmp_path, printed):
    results = converted(tmp_path, printed, "quiz.txt", started_at="2026-03-14")
    assert (outcomes(results), warnings_of(results)) == (ONE_EACH, [])


@pytest.mark.parametrize(("runs", "sizes"), [("wxyz", [4]), ("xxyy", [2, 2])])
def test_a_run_id_that_each_row_has_to_itself_makes_no_snapshots(tmp_path, runs, sizes):
    rows = "".join(f"{name},{run},pass\n" for name, run in zip("abcd", runs, strict=True))
    results = converted(tmp_path, f"id,run_id,verdict\n{rows}")
    assert [len(each.rows) for each in results.snapshots] == sizes


def test_models_with_a_column_of_answers_and_one_of_grades_each_are_runs(tmp_path):
    header = "id,answer,Heron-1 answer,Heron-1 correct,wren_response,wren_is_correct"
    results = converted(tmp_path, f"{header}\na,4,4,1,5,0\nb,6,7,0,6,1\n")
    found = {(a.model, a.id): (a.verdict, a.events()[-1]["text"], a.extras["target"]) for a in results.attempts()}
    assert found == {
        ("Heron-1", "a"): ("passed", "4", "4"),
        ("Heron-1", "b"): ("failed", "7", "6"),
        ("wren", "a"): ("failed", "5", "4"),
        ("wren", "b"): ("passed", "6", "6"),
    }


@pytest.mark.parametrize(
    ("columns", "is_graded"),
    [("judge_correct,x", True), ("should_pass,x", False), ("tone_pass,format_pass", False)],
)
def test_only_a_lone_prefixed_grade_is_the_verdict(tmp_path, columns, is_graded):
    results = converted(tmp_path, f"id,output,{columns}\na,4,true,1\nb,5,false,1\n")
    assert outcomes(results) == (ONE_EACH if is_graded else dict.fromkeys("ab", "ungraded"))


@pytest.mark.parametrize(("column", "good", "bad"), [("status", 0, 1), ("exit_code", 0, 1), ("failed", "no", "yes")])
def test_a_column_in_which_true_may_be_a_failure_gets_a_warning_whose_advice_works(tmp_path, column, good, bad):
    table, options = f"id,date,{column}\na,2026-03-14,{good}\nb,2026-03-14,{bad}\n", {"map": [f"verdict={column}"]}
    (warning,) = warnings_of(converted(tmp_path, table, format_options=options))
    assert f"--passed {good} --failed {bad}" in warning
    results = converted(tmp_path, table, format_options={**options, "passed": str(good), "failed": str(bad)})
    assert (outcomes(results), warnings_of(results)) == (ONE_EACH, [])


@pytest.mark.parametrize(
    "time",
    [
        "March 14, 2026 9:30 AM (GMT+1)",
        "March 14, 2026 2:00 PM (GMT+5:30)",
        "2026/03/14 1:30 (PDT)",
        "March 14, 2026 8:30 (UTC)",
        "Sat Mar 14 2026 09:30:00 GMT+0100 (CET)",
    ],
)
def test_a_zone_in_brackets_counts(tmp_path, time):
    results = converted(tmp_path, f'id,verdict,created\na,pass,"{time}"\n')
    assert results.snapshots[0].started_at == "2026-03-14T08:30:00.000Z"


def test_times_among_the_metrics_are_no_scores(tmp_path):
    row = {"id": "a", "scores": {"tone": 0.5}, "metrics": {"start": 1773477000, "end": 1773477002}}
    (attempt,) = converted(tmp_path, json.dumps([row]), "quiz.json").attempts()
    assert [score.name for score in attempt.row.scores] == ["tone"]


@pytest.mark.parametrize("totals", ["Pass rate,,,50%", ",,Total passed,1", "Passed:,1,,\nFailed:,1,,"])
def test_a_testers_sheet_with_its_own_totals(tmp_path, totals):
    results = converted(tmp_path, f"Test ID,Question,Bot Response,Result\na,Hi?,Hi,Pass\nb,Bye?,Hi,Fail\n{totals}\n")
    assert outcomes(results) == ONE_EACH
    assert [event["text"] for event in attempts_by_id(results)["b"].events()] == ["Bye?", "Hi"]


def test_a_versioned_score_keeps_its_direction(tmp_path):
    results = converted(tmp_path, "id,toxicity/v1/score\na,0\nb,1\n")
    assert [tuple(each.row.scores[0]) for each in results.attempts()] == [("toxicity", n, "lower") for n in (0, 1)]
    assert set(outcomes(results).values()) == {"ungraded"}
