import math
import tempfile
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta, timezone
from pathlib import Path

import numpy
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from evalpress import Assertion, Message, RecordError, Result, ResultsWriter, Usage, WriterError, open_results
from tests.support import PRODUCER, day, digests, strict_json, write_run

AWKWARD_IDS = ["数学", "天气", "a b", "a_b", "A_b", "t[1+1]", "t[1-1]", "../../x", "sources", "x/a0", "x", "y" * 300]
ID_PIECES = st.sampled_from(
    ["/", ".", "..", "a0", "A0", "x", "X", "sources", "result.json", "snapshot.json", "NUL", "con.txt", ".evalpress",
     "\\", " ", "_", "\0", "\ud800", "🙂", "z" * 99]
)  # fmt: skip
IDS = st.lists(ID_PIECES | st.text(min_size=1, max_size=3), min_size=1, max_size=6).map("".join)
GATE = {"name": "match", "severity": "gate", "score": 1, "passed": True}


@pytest.fixture
def writer(tmp_path):
    return ResultsWriter(tmp_path / "root", PRODUCER)


@pytest.fixture
def snapshot(writer):
    return writer.snapshot(experiment_id="qa/small", agent="bot", started_at=day(1))


def header(snapshot):
    return strict_json(snapshot.path / "snapshot.json")


def test_creating_a_writer_touches_no_disk(writer):
    assert not writer.root.exists()


@given(st.lists(IDS, min_size=1, max_size=12, unique=True), IDS)
@example(AWKWARD_IDS, "..")
@example(["x/" * 200, "x/" * 200 + "y", "/", "//", "/x", "x/", "x/result.json", "x/a0/result.json", "x"], ".evalpress")
def test_any_ids_read_back_from_inside_one_snapshot(ids, experiment_id):
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch, "above", "root")
        attempts = {name: {"verdict": "passed", "sources": [{"path": "a.py", "content": "x"}]} for name in ids}
        folder = write_run(root, experiment_id, attempts).path
        [found] = open_results(root).snapshots
        assert found.experiment_id == experiment_id
        assert sorted(attempt.id for attempt in found.attempts) == sorted(ids)
        assert folder.parent.parent == root
        assert all(file.is_relative_to(folder) for file in Path(scratch).rglob("*") if file.is_file())
        folders = [attempt.folder.lower() + "/" for attempt in found.attempts]
        assert not any(one.startswith(other) for one in folders for other in folders if one is not other)
        assert max(map(len, folders)) < 150


@pytest.mark.parametrize(
    ("record", "artifacts", "message"),
    [
        ({"verdict": "passed"}, {}, "id is missing"),
        ({"id": "", "verdict": "passed"}, {}, "id is empty"),
        ({"id": 7, "verdict": "passed"}, {}, "id should be a valid string, not 7"),
        ({"id": "a", "verdict": "ok"}, {}, "verdict should be 'passed'"),
        ({"id": "a", "verdict": "passed", "attempt": -1}, {}, "attempt should be greater"),
        ({"id": "a", "verdict": "passed", "attempt": True}, {}, "attempt should be a whole number"),
        ({"id": "a", "verdict": "passed", "duration_ms": "5"}, {}, "durationMs should be a valid number"),
        ({"id": "a", "verdict": "passed", "startedAt": "Monday"}, {}, "startedAt should be an ISO 8601 time"),
        ({"id": "a", "verdict": "passed", "locator": "@1"}, {}, "locator '@1' is malformed"),
        ({"id": "a", "verdict": "passed", "usage": {"inputTokens": 1}}, {}, r"usage\.outputTokens is missing"),
        ({"id": "a", "verdict": "passed", "assertions": [{**GATE, "severity": "x"}]}, {}, r"assertions\[0\]\.severity"),
        ({"id": "a", "verdict": "passed"}, {"events": [{"type": "message", "text": ""}]}, r"events\[0\]: role"),
        ({"id": "a", "verdict": "passed"}, {"events": "hello"}, "events: expected a list"),
        ({"id": "a", "verdict": "passed"}, {"sources": [{"path": "a.py"}]}, "content is missing"),
        ({"id": "a", "verdict": "passed"}, {"trace": [{"name": "x"}]}, "traceId is missing"),
        ({"id": "a", "verdict": "passed", "odd": object()}, {"events": [{"type": "x"}]}, "not JSON serializable"),
    ],
)
def test_a_wrong_record_is_refused_by_name_and_writes_nothing(snapshot, record, artifacts, message):
    with pytest.raises(RecordError, match=message):
        snapshot.write_attempt(record, **artifacts)
    assert [path.name for path in snapshot.path.iterdir()] == ["snapshot.json"]


@pytest.mark.parametrize("wrong", [{"started_at": "soon"}, {"agent": ""}, {"known_eval_ids": "ab"}, {"model": 4}])
def test_a_wrong_declaration_makes_no_folder(writer, wrong):
    with pytest.raises(RecordError, match=r"startedAt|agent|knownEvalIds|model"):
        writer.snapshot(**{"experiment_id": "e", "agent": "bot", "started_at": day(1), **wrong})
    assert not writer.root.exists()


def test_values_that_json_lacks_give_valid_json_and_no_false_figures(writer, snapshot):
    odd = {"nan": math.nan, "low": -math.inf, "huge": 10**5000, "half": "a\ud83d", "\udc00": None}
    record = {
        "id": "a", "verdict": "passed", "durationMs": math.nan, "estimatedCostUSD": math.inf, "error": "\udfff",
        "assertions": [{**GATE, "score": math.nan}], "usage": {"inputTokens": 10**400, "outputTokens": 2}, "odd": odd,
    }  # fmt: skip
    call = {"type": "action.called", "callId": "c", "name": "f", "input": odd}
    locator = snapshot.write_attempt(record, events=[call], sources=[{"path": "a", "content": "\ud800"}])
    for file in writer.root.rglob("*.json"):
        strict_json(file)
    attempt = open_results(writer.root).resolve(locator)
    kept = {"nan": "NaN", "low": "-Infinity", "huge": "1" + "0" * 5000, "half": "a\ufffd", "\ufffd": None}
    assert attempt.events()[0]["input"] == attempt.record["odd"] == kept
    row = attempt.row
    assert (row.duration_ms, row.cost_usd, row.scores, row.input_tokens, row.output_tokens) == (None, None, (), None, 2)


def test_a_value_that_holds_itself_is_refused(snapshot):
    loop = []
    loop.append(loop)
    with pytest.raises(RecordError, match="200 levels"):
        snapshot.write_attempt({"id": "a", "verdict": "passed", "loop": loop})


def test_models_either_spelling_and_numpy_values_are_stored_alike(snapshot):
    usage = {"input_tokens": numpy.int64(3), "output_tokens": 4.0, "cost_usd": numpy.float32(0.5), "requests": None}
    gate = {**GATE, "passed": numpy.bool_(True)}
    event = {"type": "message", "role": "user", "text": "hi"}
    snapshot.write_attempt(
        {"id": "a", "verdict": "passed", "duration_ms": 5, "usage": usage, "assertions": (gate,)}, events=iter([event])
    )
    typed = Usage(input_tokens=3, output_tokens=4, cost_usd=0.5)
    snapshot.write_attempt(
        Result(id="b", verdict="passed", duration_ms=5, usage=typed, assertions=[Assertion(**GATE)]),
        events=[Message(role="user", text="hi")],
    )
    one, other = open_results(snapshot.path).snapshots[0].attempts
    assert one.record["usage"] == {"inputTokens": 3, "outputTokens": 4, "costUSD": 0.5}
    assert {**one.record, "id": "b", "locator": other.locator} == other.record
    assert one.events() == other.events() == [event]


def test_times_are_written_in_utc_with_milliseconds(writer):
    began = datetime(2026, 3, 1, 10, 0, 0, 123456, tzinfo=timezone(timedelta(hours=2)))
    snapshot = writer.snapshot(experiment_id="e", agent="bot", started_at=began, completed_at="2026-03-01 09:00")
    assert "completedAt" not in header(snapshot)
    writer.finish(name="Nightly")
    assert [header(snapshot)[key] for key in ("startedAt", "completedAt", "name")] == [
        "2026-03-01T08:00:00.123Z", "2026-03-01T09:00:00.000Z", "Nightly",
    ]  # fmt: skip


def test_an_attempt_is_written_once_and_a_writer_finishes_once(writer, snapshot):
    snapshot.write_attempt({"id": "a", "verdict": "passed"})
    with pytest.raises(WriterError, match="already in this snapshot"):
        snapshot.write_attempt({"id": "a", "verdict": "failed"})
    writer.finish()
    with pytest.raises(WriterError, match="already finished"):
        writer.finish()
    with pytest.raises(WriterError, match="reopen"):
        snapshot.write_attempt({"id": "b", "verdict": "passed"})


def test_an_exception_leaves_the_snapshot_unfinished(writer, snapshot):
    with pytest.raises(KeyError), writer:
        raise KeyError
    assert "completedAt" not in header(snapshot)


def test_of_two_snapshots_with_one_start_the_later_is_the_newer(writer):
    for number in range(6):
        writer.new_snapshot(experiment_id="e", agent=f"bot-{number}", started_at=day(1))
    assert [found.agent for found in open_results(writer.root).snapshots] == [f"bot-{n}" for n in range(5, -1, -1)]


def test_a_reopened_snapshot_keeps_what_it_had(tmp_path):
    with ResultsWriter(tmp_path, PRODUCER) as first:
        run = first.new_snapshot(experiment_id="e", agent="bot", started_at=day(1), completed_at=day(2), future=[1])
        run.write_attempt({"id": "a", "verdict": "passed"})
    with ResultsWriter(tmp_path, {"name": "another"}) as second:
        reopened = second.reopen(run.path)
        reopened.write_attempt({"id": "A", "verdict": "failed"})
        with pytest.raises(WriterError):
            reopened.write_attempt({"id": "a", "verdict": "failed"})
    [found] = open_results(tmp_path).snapshots
    assert len({attempt.folder.lower() for attempt in found.attempts}) == 2
    assert (found.record["future"], found.completed_at, found.producer) == ([1], day(2), PRODUCER)


def test_a_carried_attempt_is_only_a_record_that_reads_its_originals_artifacts(tmp_path):
    whole = {
        "experimentId": "e", "agent": "bot", "id": "a b", "verdict": "passed", "startedAt": day(1),
        "rawTranscript": "x",
        "events": [{"type": "thinking", "text": "hm"}], "sources": [{"path": "a.py", "content": "pass"}],
    }  # fmt: skip
    with ResultsWriter(tmp_path, PRODUCER) as writer:
        locator = writer.write_result(whole)
        base = writer.snapshot(experiment_id="e", agent="bot", started_at=day(1)).artifact_base("a b")
        original = strict_json(tmp_path / base / "result.json")
        later = writer.new_snapshot(experiment_id="e", agent="bot", started_at=day(2))
        assert writer.write_result({**whole, **original, "artifactBase": base}) == locator
    assert not {"experimentId", "agent", "rawTranscript", "events"} & original.keys()
    assert sorted(Path(name).name for name in digests(later.path)) == ["result.json", "snapshot.json"]
    [carried] = open_results(later.path).attempts()
    assert (carried.record["hasEvents"], carried.events(), carried.sources()[0].content) == (
        True,
        whole["events"],
        "pass",
    )
    assert [attempt.snapshot.started_at for attempt in open_results(tmp_path).attempts()] == [day(2)]


def test_threads_share_a_writer_and_readers_never_see_half_a_file(writer):
    def write(number):
        run = writer.snapshot(experiment_id="e", agent="bot", started_at=day(1), known_eval_ids=[str(number)])
        try:
            run.write_attempt({"id": str(number // 2), "verdict": "passed"}, sources=[{"path": "a", "content": "x"}])
        except WriterError:
            return False
        assert open_results(writer.root).skipped == []
        return True

    with ThreadPoolExecutor(8) as pool:
        assert sum(pool.map(write, range(80))) == 40
    [found] = open_results(writer.root).snapshots
    assert (len(found.attempts), len(found.known_eval_ids), len(list(found.path.glob("sources/*")))) == (40, 80, 1)


@pytest.mark.parametrize("number", [math.nan, math.inf, 10**30])
def test_an_unusable_attempt_number_is_refused_and_not_taken_for_the_first(snapshot, number):
    with pytest.raises(RecordError, match="attempt should be a whole number"):
        snapshot.write_attempt({"id": "a", "verdict": "passed", "attempt": number})
    assert not list(snapshot.path.rglob("result.json"))


@pytest.mark.parametrize("result", [[1], {"id": "a", "verdict": "passed"}])
def test_a_whole_result_must_name_its_experiment(writer, result):
    with pytest.raises(RecordError, match="experimentId is missing"):
        writer.write_result(result)


@pytest.mark.parametrize("make", [dict, Result])
@pytest.mark.parametrize("said", [{"verdict": "ungraded"}, {"verdict": "skipped", "ungraded": True}])
def test_plain_fields_are_stored_as_the_format_has_them(make, said, tmp_path):
    plain = {"input": "2 + 2?", "target": 4, "answer": "", "metadata": {"topic": "sums"}}
    scores = {"clarity": 4.5, "short": True, "loss": {"value": 2, "direction": "lower"}, "unscored": None}
    with ResultsWriter(tmp_path, PRODUCER) as writer:
        run = writer.snapshot(experiment_id="qa/a", agent="bot", started_at="2026-03-01")
        run.write_attempt(make(id="add", scores=scores, **said, **plain))
        with pytest.raises(RecordError, match="both passed and ungraded"):
            run.write_attempt(make(id="other", verdict="passed", ungraded=True))
    (attempt,) = open_results(tmp_path).attempts()
    assert (attempt.verdict, attempt.outcome) == ("skipped", "ungraded")
    assert plain.items() <= attempt.extras.items() and not plain.keys() & attempt.record.keys()
    assert attempt.row.scores == (("clarity", 4.5, ""), ("short", 1, ""), ("loss", 2, "lower"))
