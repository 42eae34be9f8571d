import tempfile
from pathlib import Path
from xml.sax.saxutils import quoteattr

import pytest
from hypothesis import given
from hypothesis import strategies as st

from converter import convert
from evalpress import open_results
from tests.converter.support import FIXTURES, attempts_by_id, convert_and_open, error_of

JUNIT = FIXTURES / "junit"


def outcomes(results):
    by_id = {}
    for attempt in sorted(results.attempts(), key=lambda attempt: attempt.attempt):
        by_id.setdefault(attempt.id, []).append(attempt.verdict)
    return by_id


def converted(tmp_path, xml, encoding="utf-8"):
    (tmp_path / "report.xml").write_bytes(xml.encode(encoding))
    return convert_and_open(tmp_path / "report.xml", tmp_path / "root")


def test_pytest_reruns_are_attempts_and_a_teardown_error_is_not(tmp_path):
    results = convert_and_open(JUNIT / "pytest.xml", tmp_path / "root")
    assert outcomes(results) == {
        "test_broken": ["errored"],
        "test_quiz/test_answer[2+2-4]": ["passed"],
        "test_quiz/test_answer[km/h in m/s-0.28]": ["failed"],
        "test_quiz/test_second_time": ["failed", "passed"],
        "test_quiz/test_fails_then_teardown": ["failed"],
        "test_quiz/test_passes_then_teardown": ["errored"],
        "test_quiz/test_known_gap": ["skipped"],
        "test_quiz/test_live": ["skipped"],
    }
    attempts = attempts_by_id(results)
    assert "sandbox did not stop" in attempts["test_quiz/test_fails_then_teardown"].record["error"]
    assert attempts["test_quiz/test_known_gap"].row.reason == "Expected to fail. known gap"
    assert results.snapshots[0].stops_at_first_pass


def test_properties_give_the_question_the_answer_and_scores(tmp_path):
    results = convert_and_open(JUNIT / "pytest.xml", tmp_path / "root")
    attempt = attempts_by_id(results)["test_quiz/test_answer[km/h in m/s-0.28]"]
    assert [event["text"] for event in attempt.events()] == ["km/h in m/s", "4", "asking km/h in m/s"]
    assert (attempt.extras["target"], attempt.extras["metadata"]["topic"]) == ("0.28", "sums")
    test, similarity = attempt.record["assertions"]
    assert test["detail"].startswith("AssertionError: assert '4' == '0.28'")
    assert "assert answer == expected" in test["evidence"]
    assert (similarity["name"], similarity["score"], similarity["severity"]) == ("similarity", 0.25, "soft")


def test_a_surefire_folder_is_one_run_with_an_attempt_for_each_try(tmp_path):
    results = convert_and_open(JUNIT / "surefire-reports", tmp_path / "root")
    assert (len(results.snapshots), results.report.unrecognised) == (1, [])
    assert outcomes(results) == {
        "quiz.FlakyTest/answers": ["failed", "passed"],
        "quiz.WrongTest/answers": ["failed", "failed", "failed"],
    }
    first = attempts_by_id(results)["quiz.FlakyTest/answers"]
    assert first.row.reason == "test: expected: <2> but was: <1>"
    assert [event["text"] for event in first.events()] == ["try 1"]
    assert not any(b"os.name" in file.read_bytes() for file in (tmp_path / "root").rglob("*.json"))


def test_equal_names_in_vitest_are_different_tests(tmp_path):
    results = convert_and_open(JUNIT / "vitest.xml", tmp_path / "root")
    assert {name.removeprefix("router.test.js/"): each for name, each in outcomes(results).items()} == {
        "router > picks a tool": ["passed"],
        "router > picks a tool (2)": ["failed"],
        "router > later": ["skipped"],
        "server > answers": ["skipped"],
        "server": ["failed"],
    }
    assert len(attempts_by_id(results)["router.test.js/router > picks a tool (2)"].record["assertions"]) == 2


def test_equal_names_in_go_are_repeats(tmp_path):
    results = convert_and_open(JUNIT / "go.xml", tmp_path / "root")
    found, attempts = outcomes(results), attempts_by_id(results)
    assert sorted(found["example.com/quiz/TestSometimes"]) == ["failed", "passed"]
    assert found["example.com/quiz/TestCapitals"] == ["failed", "failed"]
    assert found["example.com/quiz/TestCapitals/Peru"] == ["passed", "passed"]
    assert attempts["example.com/quiz/TestCapitals/Chad"].row.reason.endswith("got Lima, want N'Djamena")
    assert attempts["example.com/quiz/TestLive"].row.reason.endswith("needs a key")
    assert not results.snapshots[0].stops_at_first_pass


def test_ctest_gives_its_reasons_in_output_and_attributes(tmp_path):
    attempts = attempts_by_id(convert_and_open(JUNIT / "ctest.xml", tmp_path / "root"))
    assert {name: (each.verdict, each.row.reason) for name, each in attempts.items()} == {
        "right": ("passed", ""),
        "wrong": ("failed", "test: expected Lima, got Quito"),
        "slow": ("failed", "test: The report gives no reason."),
        "off": ("skipped", "disabled"),
        "missing": ("skipped", "Unable to find executable"),
    }


def test_nested_suites_keep_equal_names_apart_whatever_their_counters_say(tmp_path):
    xml = """<testsuite name="all" tests="99" time="2,503.1" timestamp="2026-03-01T09:00:00+01:00">
      <properties><property name="model" value="acme/heron-1"/></properties>
      <testcase classname="c" name="alone" time="0,5"/>
      <testsuite name="a"><testcase classname="c" name="same"/></testsuite>
      <testsuite name="b"><testcase classname="c" name="same"><skipped/><failure/><error/></testcase></testsuite>
    </testsuite>"""
    results = converted(tmp_path, xml)
    assert outcomes(results) == {"c/alone": ["passed"], "all/a/c/same": ["passed"], "all/b/c/same": ["errored"]}
    (snapshot,) = results.snapshots
    assert (snapshot.experiment_id, snapshot.model) == ("report/acme-heron-1", "acme/heron-1")
    assert (snapshot.started_at, snapshot.completed_at) == ("2026-03-01T08:00:00.000Z", "2026-03-01T08:41:43.100Z")
    assert {row.id: row.duration_ms for row in snapshot.rows if row.outcome == "passed"} == {
        "c/alone": 500,
        "all/a/c/same": None,
    }


@pytest.mark.parametrize(("second_test", "snapshots"), [("b", 1), ("a", 2)])
def test_shards_are_one_run_and_reports_of_the_same_tests_are_a_history(tmp_path, second_test, snapshots):
    (folder := tmp_path / "nightly").mkdir()
    for hour, name in enumerate(("a", second_test)):
        xml = f'<testsuite timestamp="2026-03-01T0{hour}:00:00"><testcase classname="c" name="{name}"/></testsuite>'
        (folder / f"{hour}.xml").write_text(xml)
    assert len(convert_and_open(folder, tmp_path / "root").snapshots) == snapshots


@pytest.mark.parametrize(
    ("declared", "saved_as", "name"),
    [("utf-8", "utf-16", "Güte"), ("utf-8", "utf-8-sig", "Güte"), ("windows-1251", "cp1251", "тест")],
)
def test_encodings_blank_lines_and_colour_codes_do_not_matter(tmp_path, declared, saved_as, name):
    xml = f"""<?xml version="1.0" encoding="{declared}"?>\r\n<!-- <html> -->
      <testsuite><testcase name="{name}"><failure message="&#27;[31mred\x1b[0m\x07"/></testcase></testsuite>"""
    (attempt,) = converted(tmp_path, xml, saved_as).attempts()
    assert (attempt.id, attempt.row.reason) == (name, "test: red")


ENTITIES = "".join(f'<!ENTITY e{level + 1} "{f"&e{level};" * 10}">' for level in range(12))


@pytest.mark.parametrize(
    ("xml", "message"),
    [
        ("", ": the file is empty"),
        ('<testsuite>\n<testcase name="a"/>\n<testcase na', ", line 3: the XML is cut off"),
        ("\n\n<testsuite>\n<testcase></testsuite>", ", line 4: this is not valid XML (mismatched tag)"),
        ("<html/>", ", line 1: it starts with <html>"),
        (f'<!DOCTYPE t [<!ENTITY e0 "ha">{ENTITIES}]>\n<testsuite name="&e12;"/>', ", line 1: its DOCTYPE declares"),
        ("<testsuite>" * 100_000, ", line 1: it is nested too deeply"),
    ],
    ids=["empty", "cut off", "malformed", "another format", "entity bomb", "deep"],
)
def test_bad_xml_is_refused_with_its_line(tmp_path, xml, message):
    (tmp_path / "report.xml").write_text(xml)
    assert f"report.xml{message}" in error_of(tmp_path / "report.xml", tmp_path / "root", format="junit")


RESULTS = {"passed": "", "failed": "<failure/>", "errored": "<error/>", "skipped": "<skipped/>"}
names = st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=1, max_size=12)


@given(st.dictionaries(names, st.sampled_from(sorted(RESULTS)), min_size=1, max_size=5), st.none() | st.floats(0, 0.99))
def test_any_report_is_read_whole_or_refused_when_cut(verdicts, kept):
    cases = (f"<testcase name={quoteattr(name)}>{RESULTS[verdict]}</testcase>\n" for name, verdict in verdicts.items())
    data = f"<testsuite>\n{''.join(cases)}</testsuite>".encode()
    with tempfile.TemporaryDirectory() as folder:
        file, root = Path(folder, "report.xml"), Path(folder, "root")
        file.write_bytes(data if kept is None else data[: int(len(data) * kept)])
        if kept is None:
            assert outcomes(convert_and_open(file, root)) == {name: [verdict] for name, verdict in verdicts.items()}
        else:
            assert error_of(file, root).startswith(str(file))


@given(st.sampled_from(["pytest.xml", "vitest.xml", "ctest.xml"]), st.floats(0.01, 1), st.binary(max_size=4))
def test_garbled_report_gets_a_located_error_or_converts(name, where, noise):
    data = (JUNIT / name).read_bytes()
    at = int(len(data) * where)
    with tempfile.TemporaryDirectory() as folder:
        file, root = Path(folder, name), Path(folder, "root")
        file.write_bytes(data[:at] + noise + data[at + 3 :])
        if errors := convert(file, root, format="junit").errors:
            assert errors[0].startswith(f"{file}, line ")
            assert any(cause in errors[0] for cause in ("XML", "starts with", "one encoding", "cut off"))
            assert not root.exists()
        else:
            assert open_results(root).snapshots[0].rows


def test_tests_that_do_not_count_are_skipped(tmp_path):
    results = converted(
        tmp_path,
        """<testsuite timestamp="2026-01-01T00:00:00"><testcase name="off"><ignored/></testcase>
        <testcase name="later"><skipped type="todo" message="soon"/><failure message="no"/></testcase></testsuite>""",
    )
    assert outcomes(results) == {"off": ["skipped"], "later": ["skipped"]}


def test_gradles_parameterised_tests_of_two_methods_are_not_repeats(tmp_path):
    case = '<testcase classname="Quiz" name="[1] true"/>'
    results = converted(tmp_path, f'<testsuite name="Quiz" timestamp="2026-01-01T00:00:00">{case * 2}</testsuite>')
    assert outcomes(results) == {"Quiz/[1] true": ["passed"], "Quiz/[1] true (2)": ["passed"]}


def test_playwrights_reason_is_not_the_tests_title(tmp_path):
    results = converted(
        tmp_path,
        """<testsuite timestamp="2026-01-01T00:00:00"><testcase name="greets" classname="chat.spec.ts">
        <failure message="chat.spec.ts:3:1 greets" type="FAILURE">  [firefox] chat.spec.ts:3:1 greets

        Error: no greeting</failure></testcase></testsuite>""",
    )
    (attempt,) = results.attempts()
    assert attempt.record["assertions"][0]["detail"] == "Error: no greeting"


@pytest.mark.parametrize(
    ("names", "sizes"),
    [
        (["TEST-A-20260101080000", "TEST-B-20260101080000", "TEST-A-20260102080000"], [1, 2]),
        (["TEST-A", "TEST-B", "TESTS-TestSuites"], [2]),
    ],
)
def test_class_reports_of_one_folder_are_counted_once_in_their_own_run(names, sizes, tmp_path):
    (folder := tmp_path / "reports").mkdir()
    for day, name in enumerate(names, 1):
        xml = f'<testsuite timestamp="2026-01-0{day}T08:00:00"><testcase classname="{name[5]}" name="t"/></testsuite>'
        (folder / f"{name}.xml").write_text(xml)
    results = convert_and_open(folder, tmp_path / "root")
    assert sorted(len(snapshot.rows) for snapshot in results.snapshots) == sizes


def test_settings_are_metadata_and_a_reason_and_messages_are_what_they_are(tmp_path):
    messages = [{"role": "user", "content": "Capital of Peru?"}, {"role": "assistant", "content": "Lima"}]
    values = {"temperature": 0.7, "seed": 1, "judge_score": 0.9, "judge_reason": "It is right.", "messages": messages}
    properties = "".join(f'<property name="{name}" value="{value}"/>' for name, value in values.items())
    xml = f'<testsuite><testcase name="peru"><properties>{properties}</properties></testcase></testsuite>'
    (attempt,) = converted(tmp_path, xml).attempts()
    details = {each["name"]: each.get("detail") for each in attempt.record["assertions"]}
    assert details == {"test": None, "judge_score": "It is right."}
    assert attempt.extras["metadata"] == {"temperature": "0.7", "seed": "1"}
    assert [(event["role"], event["text"]) for event in attempt.events()] == [tuple(m.values()) for m in messages]
